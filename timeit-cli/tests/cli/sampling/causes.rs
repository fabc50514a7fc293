//! Each finding of sampling is raised by a program with its fault, and not once the advice is followed.

use timeit_profile::{Metric, Profile};

use crate::support::Sandbox;

fn findings(profile: &Profile) -> Vec<String> {
    profile.to_string().lines().filter(|line| line.starts_with("- ")).map(String::from).collect()
}

/// `parts` are those of the finding, and the first is what must go.
#[track_caller]
fn assert_cured(project: &Sandbox, flags: &str, mode: &str, parts: &[&str]) -> Profile {
    let [before, after] =
        ["", "fixed"].map(|fixed| project.profile(&format!("run {flags} -- {mode} {fixed}")).1);
    let is_expected =
        |finding: &String| parts.iter().chain(&["saves at most"]).all(|part| finding.contains(part));
    assert!(findings(&before).iter().any(is_expected), "{mode}: no {parts:?} in\n{before}");
    assert!(!findings(&after).iter().any(|finding| finding.contains(parts[0])), "{mode}:\n{after}");
    before
}

#[test]
fn each_usual_cause_is_named_until_its_advice_is_followed() {
    let project = Sandbox::of("causes");
    let cured = |mode, parts: &[&str]| assert_cured(&project, "--sample", mode, parts);
    let writes =
        cured("writes", &["small writes", "`writeln!(out", "`BufWriter`"]).table().brief(true).to_string();
    assert!(writes.contains(", in write)") && writes.contains("system calls"), "{writes}");
    cured("reads", &["small reads", "`input.read_exact", "`BufReader`"]);
    let exchanges = project.profile("run --sample -- exchanges").1;
    assert!(!findings(&exchanges).concat().contains("Buf"), "{exchanges}");
    cured("hashes", &["default hasher", "ranks.get"]);
    cured("allocates", &["allocator", "Vec::<u8>::with", "reuse a buffer"]);
    cured("grows", &["reallocates", "`list.push", "`with_capacity`"]);
    cured("formats", &["allocator", "page += ", "`write!`"]);
    cured("copies", &["large copies", "table.clone()", "borrow"]);
    cured("shifts", &["shift the rest", "list.remove(0)", "`VecDeque`"]);
    cured("locks", &["contended lock", "shared.lock()"]);

    let phases = cured("phases", &["one thread ran alone"]);
    let elapsed = |name| phases.find(name).filter_map(|row| row.total(Metric::Elapsed)).sum::<u64>();
    let time = |name| phases.find(name).filter_map(|row| row.total(Metric::Time)).sum::<u64>();
    assert!(
        elapsed("serial_part") > time("serial_part") / 10 * 9
            && elapsed("compute") < time("compute") / 10 * 9
    );
    assert!(phases.total(Metric::Elapsed) <= Some(phases.wall().as_nanos() as u64));
}

#[test]
fn with_counts_a_scan_is_named_until_it_has_an_index() {
    assert_cured(&Sandbox::of("causes"), "--counts", "scans", &["scans", "ids.iter().any", "`HashSet`"]);
}

#[test]
fn a_wait_has_a_kind_and_idling_is_neither_hot_nor_a_finding() {
    let (_, profile) = Sandbox::of("causes").profile("run --sample -- idles");
    for (text, kind) in [
        ("jobs.lock().unwrap().recv()", Metric::Idle),
        ("never.recv_timeout", Metric::Idle),
        ("(sleep(Duration::from_millis(40))", Metric::Sleep),
        ("reader.read_exact", Metric::Io),
    ] {
        let line = profile.rows().rfind(|row| row.text().contains(text)).expect(text);
        assert!(line.total(kind) > line.total(Metric::Blocked).map(|nanos| nanos / 2), "{text}\n{profile}");
    }
    let report = profile.table().brief(true).to_string();
    let hottest = report.lines().find(|line| line.starts_with("Hottest line")).unwrap();
    assert!(
        !hottest.contains("recv") && !hottest.contains("scope") && findings(&profile).is_empty(),
        "{report}"
    );
}
