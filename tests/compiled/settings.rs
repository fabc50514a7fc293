//! The report at exit, and the variables that steer it.

use std::sync::LazyLock;

use timeit_core::{Profile, Row};

use crate::toolchain::{DEFAULT, Program, WITHOUT_ALLOCATOR, calls, fixture, is_for_windows};

static HOST: LazyLock<Program> = LazyLock::new(|| DEFAULT.compile(&fixture("hosts/small.rs")));

#[test]
fn one_attribute_is_enough_for_a_table() {
    let run = HOST.run(&[]);
    assert_eq!((run.code, run.stdout.as_str()), (Some(0), ""));
    // Windows does not tell that the line is blocked.
    let worst = if is_for_windows() { "Hottest line: main.rs:10 " } else { "Most waiting: main.rs:10 " };
    for part in [worst, "fn work()  main.rs:7", "8: for step in (0..3).rev()", "97.7KiB"] {
        assert!(run.stderr.contains(part), "{part}\n{}", run.stderr);
    }
    assert!(!run.stderr.contains('\u{1b}'), "a pipe gets no colour");
}

#[test]
fn printing_or_asking_replaces_the_table_at_exit() {
    let printed = HOST.run(&[("THEN", "print")]);
    assert!(printed.stdout.contains("fn work()") && printed.stderr.is_empty(), "{printed:?}");
    assert_eq!(HOST.run(&[("THEN", "silence")]).stderr, "");
    assert_eq!(calls(&HOST.profile(&[("THEN", "silence")]).1, "work"), 1);
}

#[test]
fn the_sort_decides_which_arm_comes_first() {
    for (sort, first) in [("time", 10), ("line", 10), ("alloc", 11), ("alloc-count", 12), ("firstexec", 12)] {
        let table = HOST.run(&[("TIMEIT_SORT", sort)]).stderr;
        let position = |line| table.find(&format!("─ {line}: ")).unwrap();
        assert_eq!(
            [10, 11, 12].into_iter().min_by_key(|&line| position(line)),
            Some(first),
            "{sort}\n{table}"
        );
    }
}

#[test]
fn each_view_can_be_asked_for() {
    for (view, sign) in [
        ("tree", "└─ "),
        ("source", "fn main() {"),
        ("hot", "main::work"),
        ("flat", "%self"),
        ("callers", "main.rs:10"),
        ("threads", "Thread main"),
        ("allocs", "temporaries"),
        ("drops", "on thread main"),
    ] {
        let table = HOST.run(&[("TIMEIT_VIEW", view)]).stderr;
        assert!(table.contains(sign), "{view}\n{table}");
    }
}

#[test]
fn the_exact_clock_samples_nothing() {
    for (clock, is_sampled) in [("auto", true), ("exact", false)] {
        let (_, profile) = HOST.profile(&[("TIMEIT_CLOCK", clock)]);
        assert_eq!(profile.rows().any(Row::is_sampled), is_sampled, "{clock}");
        assert_eq!(calls(&profile, "black_box(turn);"), 100_000);
    }
}

#[test]
fn files_replace_stderr_and_stay_where_the_program_started() {
    let list = "all.json, all.csv,all.txt,all.md,all.folded,all.html,id-%p.json";
    let child = HOST
        .command(&[("TIMEIT_OUTPUT", list), ("THEN", "move")])
        .stderr(std::process::Stdio::piped())
        .spawn();
    let child = child.unwrap();
    let id = child.id().to_string();
    assert_eq!(child.wait_with_output().unwrap().stderr, b"");
    // Wine numbers its processes itself.
    let mut files =
        HOST.path("").read_dir().unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    let given =
        files.find_map(|name| Some(name.strip_prefix("id-")?.strip_suffix(".json")?.to_owned())).unwrap();
    assert!(given == id || is_for_windows() && given.parse::<u32>().is_ok(), "{given}");
    let names = list.replace("%p", &given);
    for name in names.split(',').map(str::trim) {
        assert!(std::fs::read_to_string(HOST.path(name)).unwrap().contains("Duration"), "{name}");
    }
    assert_eq!(calls(&Profile::load(HOST.path("all.json")).unwrap(), "work"), 1);
}

#[test]
fn a_bad_value_gets_one_line_and_loses_nothing() {
    for (name, value, help) in [
        ("TIMEIT", "never", "off"),
        ("TIMEIT_SORT", "fast\n", "firstexec"),
        ("TIMEIT_VIEW", "\u{1b}[2J", "callers"),
        ("TIMEIT_CLOCK", "atomic", "exact"),
        ("TIMEIT_MEMORY", "all", "origins"),
        ("TIMEIT_DROPS", "-1", "whole number"),
        ("TIMEIT_EVERY", "often", "5s"),
        ("TIMEIT_EVERY", "5s", "TIMEIT_OUTPUT"),
        ("TIMEIT_OUTPUT", "profile.xml", ".folded"),
        ("TIMEIT_OUTPUT", "main.rs/profile.json", "cannot write"),
    ] {
        let run = HOST.run(&[(name, value)]);
        let [complaint, header] = std::array::from_fn(|index| run.stderr.lines().nth(index).unwrap());
        assert!(
            complaint.contains(help) && (complaint.contains(name) || complaint.contains(value)),
            "{run:?}"
        );
        assert!(header.contains("wall time") && run.stderr.contains("fn work()"), "{run:?}");
        assert!(run.code == Some(0) && !run.stderr.contains('\u{1b}'), "{run:?}");
    }
}

#[test]
fn a_bad_value_costs_no_more_than_its_line() {
    let source = r#"fn main() { (0..3000).for_each(|n| drop(timeit_core::section(format!("batch {n}")))) }"#;
    let host = DEFAULT.compile(source);
    let lines = |settings: &[(&str, &str)]| host.run(settings).stderr.lines().count();
    assert!(lines(&[("TIMEIT_SORT", "bogus")]) <= 61 && lines(&[("TIMEIT_OUTPUT", "all.jsno")]) <= 61);
    assert_eq!(Profile::load(host.path("all.jsno.json")).unwrap().rows().len(), 3000);
    assert_eq!(lines(&[("TIMEIT_SORT", "bogus"), ("TIMEIT_OUTPUT", "all.json")]), 1);
    assert!(lines(&[("TIMEIT_OUTPUT", "main.rs/all.json")]) > 3000, "the table stands in for the file");
}

#[test]
fn on_and_off_are_spelled_as_for_other_tools() {
    let host = DEFAULT.compile(r#"fn main() { timeit_core::timeit!("work", ()) }"#);
    for word in ["0", "false", "No", "OFF", " off\r"] {
        assert_eq!(host.run(&[("TIMEIT", word), ("TIMEIT_MEMORY", "origins")]).stderr, "", "{word}");
    }
    for word in ["1", "TRUE", "yes", "On", ""] {
        let table = host.run(&[("TIMEIT", word)]).stderr;
        assert!(table.contains("work") && !table.contains("unknown"), "{word}\n{table}");
    }
}

#[test]
fn settings_and_paths_mean_what_they_did_at_the_start() {
    let source = r#"fn main() {
        std::env::set_current_dir("..").unwrap();
        std::env::remove_var("TIMEIT_OUTPUT");
        std::env::set_var("TIMEIT", "off");
        timeit_core::timeit!("work", ());
    }"#;
    let host = DEFAULT.compile(source);
    assert_eq!(host.run(&[("TIMEIT_OUTPUT", "here.json")]).stderr, "");
    assert_eq!(calls(&Profile::load(host.path("here.json")).unwrap(), "work"), 1);
}

#[test]
fn colour_is_forced_or_refused_as_for_other_tools() {
    let has_colour = |settings: &[(&str, &str)]| HOST.run(settings).stderr.contains('\u{1b}');
    assert!(has_colour(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "")]));
    assert!(!has_colour(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn without_a_counting_allocator_there_are_no_false_zeros() {
    let host = WITHOUT_ALLOCATOR.compile(&fixture("hosts/small.rs"));
    let table = host.run(&[]).stderr;
    assert!(!table.contains("allocs") && table.contains("wrap your allocator"), "{table}");
    assert!(host.profile(&[]).1.rows().all(|row| row.allocs().is_none() && row.net_bytes().is_none()));
    let assertion = host.run(&[("THEN", "assert")]);
    assert!(assertion.code == Some(101) && assertion.stderr.contains("cannot check allocations"));
    assert_eq!(HOST.run(&[("THEN", "assert")]).code, Some(0));
}

#[cfg(unix)]
fn on_a_terminal(columns: u16, settings: &[(&str, &str)]) -> String {
    use std::io::Read;

    use rustix::{pty, termios};

    let screen = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&screen).and_then(|()| pty::unlockpt(&screen)).unwrap();
    let name = pty::ptsname(&screen, []).unwrap().into_string().unwrap();
    let terminal = std::fs::File::options().write(true).open(name).unwrap();
    let size = termios::Winsize { ws_row: 24, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
    termios::tcsetwinsize(&terminal, size).unwrap();
    let mut host = HOST.command(settings).env("TERM", "xterm").stderr(terminal).spawn().unwrap();
    let mut shown = Vec::new();
    // On Linux the end of a terminal's output is an error.
    let _ = std::fs::File::from(screen).read_to_end(&mut shown);
    assert!(host.wait().unwrap().success());
    String::from_utf8(shown).unwrap()
}

#[test]
#[cfg(unix)]
fn a_terminal_gets_colour_unless_that_is_refused() {
    assert!(on_a_terminal(70, &[("NO_COLOR", "")]).contains("\u{1b}["));
    assert!(!on_a_terminal(70, &[("NO_COLOR", "1")]).contains('\u{1b}'));
    assert!(!on_a_terminal(70, &[("NO_COLOR", ""), ("CLICOLOR", "0")]).contains('\u{1b}'));
}

#[test]
#[cfg(unix)]
fn a_terminal_gets_its_width_and_every_character() {
    let shown = on_a_terminal(70, &[("NO_COLOR", "1")]);
    assert!(["…", "├─ 8: ", "main.rs:7"].iter().all(|part| shown.contains(part)), "{shown}");
    // Wine's console moves the cursor with codes of its own.
    let mut lines = shown.lines().filter(|line| !line.contains('\u{1b}'));
    assert!(lines.all(|line| line.trim_end().chars().count() <= 70), "{shown}");
}
