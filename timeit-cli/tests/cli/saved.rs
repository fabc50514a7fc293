//! `show` and `merge`.

use timeit_profile::{Column, Metric, Profile, SortBy, Table, View};

use crate::support::{Sandbox, calls, row, sample, saved, with_sample};

#[test]
fn each_flag_is_the_table_option_of_its_name() {
    let sandbox = with_sample();
    let profile = Profile::load(sandbox.path("app.json")).unwrap();
    let table = || profile.table();
    let cases: [(&str, Table<'_>); 13] = [
        ("--view hot", table().view(View::Hot)),
        ("--sort line", table().sort_by(SortBy::Line)),
        ("--columns self,calls", table().columns([Column::SelfTime, Column::Calls])),
        ("--compact", table().compact(true)),
        ("--brief", table().brief(true)),
        ("--max-depth 2", table().max_depth(2)),
        ("--min-share 40%", table().min_share(0.4)),
        ("--share-of-parent", table().share_of_parent(true)),
        ("--untimed", table().untimed(true)),
        ("--title Night", table().title("Night")),
        ("--ascii", table().ascii(true)),
        ("--width 50", table().width(50)),
        ("--color always", table().color(true)),
    ];
    for (flags, expected) in cases {
        assert_ne!(expected.to_string(), table().to_string(), "{flags} changes nothing");
        assert_eq!(sandbox.timeit(&format!("show app.json {flags}")).stdout, expected.to_string(), "{flags}");
    }
}

#[test]
fn search_focus_and_hide() {
    let sandbox = with_sample();
    let texts = |flags: &str| {
        sandbox.timeit(&format!("show app.json -o out.json {flags}")).ended_with(0);
        let profile = Profile::load(sandbox.path("out.json")).unwrap();
        (profile.rows().map(|row| row.text()).collect::<Vec<_>>().join(" "), profile.time().as_millis())
    };
    assert_eq!(texts("--focus app::solve"), ("fn solve() step();".into(), 70));
    assert_eq!(texts("--hide solve --hide app.rs:2"), ("fn main() step();".into(), 100));
    assert_eq!(texts("--search LOAD"), ("fn main() load();".into(), 100));
    assert_eq!(texts("--search load --view flat"), ("fn main() load();".into(), 30));
    sandbox.timeit("show app.json --search solve").says("\"solve\" matches 70% of the time");
    sandbox.timeit("show app.json --hide '('").ended_with(0).says("no rows to show");
    sandbox.timeit("show app.json --search absent").ended_with(2).says("no row matches --search");
    sandbox.timeit("show app.json --focus absent").ended_with(2).says("no row matches --focus");
}

#[test]
fn merge_adds_up_rows() {
    let sandbox = with_sample();
    sandbox.write("other.json", sample(0, 20));
    sandbox.timeit("merge app.json other.json app.json -o sum.json").ended_with(0);
    let sum = Profile::load(sandbox.path("sum.json")).unwrap();
    assert_eq!((sum.rows().len(), calls(&sum, "step();"), sum.total(Metric::Allocs)), (5, 3, Some(250)));
    sandbox.write("bare.json", sample(0, 20).replace("alloc", "unknown"));
    sandbox.timeit("merge app.json bare.json").says("bare.json counted no memory").shows("150ms measured");
}

#[test]
fn a_bad_file_is_named_with_its_cause_and_nothing_is_overwritten() {
    let (sandbox, good) = (with_sample(), sample(0, 70));
    for (contents, cause) in [
        (String::new(), "empty"),
        (good[..good.len() / 2].into(), "cut short"),
        ("{\"name\": \"package\"}".into(), "not a timeit profile"),
        (good.replace("\"version\":1", "\"version\":9"), "format version 9"),
        (good.replace("\"parent\":2", "\"parent\":4"), "parent 4"),
        (good.replace("\"calls\":1", "\"calls\":100000000000000000000"), "calls"),
    ] {
        sandbox.write("bad.json", contents);
        for command in ["show bad.json", "merge app.json bad.json -o app.json", "diff app.json bad.json"] {
            sandbox.timeit(command).ended_with(2).says("cannot read bad.json").says(cause);
        }
    }
    assert_eq!(sandbox.read("app.json"), good);
}

#[test]
fn a_bom_crlf_and_indentation_read_the_same() {
    let sandbox = with_sample();
    let value: serde_json::Value = serde_json::from_str(&sandbox.read("app.json")).unwrap();
    sandbox.write("edited.json", format!("\u{feff}{value:#}\n").replace('\n', "\r\n"));
    assert_eq!(
        sandbox.timeit("show edited.json").shows("step();").stdout,
        sandbox.timeit("show app.json").stdout
    );
}

#[test]
fn a_deep_tree_overflows_no_stack() {
    let sandbox = Sandbox::new();
    let rows = (0..20_000usize).map(|index| row(index.checked_sub(1), &format!("f{index}"), 1, "fn f()", 1));
    sandbox.write("deep.json", saved(rows.collect()));
    sandbox.timeit("show deep.json --view hot --search f19999").ended_with(0).shows("1.00ms measured");
    sandbox.timeit("merge deep.json deep.json -o a.svg -o a.pprof -o a.json").ended_with(0);
    sandbox.timeit("diff deep.json a.json").ended_with(0).shows("+1.00ms");
}

#[cfg(unix)]
#[test]
fn open_hands_a_page_to_the_browser() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = with_sample();
    sandbox.write("browser", "#!/bin/sh\ncp \"$1\" opened\n");
    std::fs::set_permissions(sandbox.path("browser"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = sandbox.command("show app.json --open");
    assert!(
        command
            .env("BROWSER", sandbox.path("browser"))
            .env("TMPDIR", &sandbox.root)
            .output()
            .unwrap()
            .status
            .success()
    );
    let is_opened =
        || std::fs::read_to_string(sandbox.path("opened")).is_ok_and(|page| page.contains("step();"));
    assert!((0..600).any(|_| is_opened() || {
        std::thread::sleep(std::time::Duration::from_millis(100));
        false
    }));
}

#[test]
fn a_ranked_view_is_short_and_its_hint_shows_the_rest() {
    let sandbox = Sandbox::new();
    let text = |line| format!("line_{line}({});", "argument, ".repeat(20));
    sandbox.write(
        "long.json",
        saved((1..=200).map(|line| row(None, "f", line, &text(line), line.into())).collect()),
    );
    let shown = |flags: &str| sandbox.timeit(&format!("show long.json {flags}")).ended_with(0).stdout;
    for flags in
        ["--view hot", "--view allocs --sort allocs --columns allocs,%tot", "--brief", "--view flat --top 5"]
    {
        let short = shown(flags);
        assert!(
            short.lines().count() <= 60 && short.lines().all(|line| line.chars().count() <= 140),
            "{short}"
        );
        let hint = short.trim_end().rsplit_once("To see all, add ").unwrap().1;
        assert_eq!(shown(&format!("{flags} {hint}")).matches("line_").count(), 200, "{flags}");
    }
    assert_eq!(["", "--view hot --top 5"].map(|flags| shown(flags).matches("line_").count()), [200, 5]);
    shown("--view hot -o all.txt");
    assert_eq!(sandbox.read("all.txt").matches("line_").count(), 200);
    sandbox.timeit("show long.json --top 0").ended_with(2).says("or `all`");
}

#[test]
fn colour_can_be_forced_on_a_pipe_unless_it_is_refused() {
    let sandbox = with_sample();
    for (flags, force, no_color, expected) in
        [("", "1", "", true), ("", "0", "", false), ("", "1", "1", false), ("--color never", "1", "", false)]
    {
        let mut command = sandbox.command(&format!("show app.json {flags}"));
        let output = command.env("CLICOLOR_FORCE", force).env("NO_COLOR", no_color).output().unwrap();
        assert_eq!(output.stdout.contains(&0x1b), expected, "{flags} {force} {no_color}");
    }
}

#[test]
fn blocked_time_that_includes_preemption_gets_a_warning_beside_a_newer_file() {
    let sandbox = Sandbox::new();
    let older = crate::support::sample(0, 70).replace(r#""calls":1"#, r#""calls":1,"blocked_ns":0"#);
    sandbox.write("new.json", older.replace(r#""calls":1"#, r#""calls":1,"preempted_ns":0"#));
    sandbox.write("old.json", older);
    for command in ["diff", "merge"] {
        sandbox
            .timeit(&format!("{command} new.json old.json"))
            .ended_with(0)
            .says("old.json counts preemption as blocked");
        sandbox.timeit(&format!("{command} new.json new.json")).ended_with(0).never_says("preemption");
    }
}
