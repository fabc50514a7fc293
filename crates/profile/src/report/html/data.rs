//! What the page's script reads, as `script/data.js` describes it.

use super::json::{Object, Text, list, or_none, texts};
use super::places::Places;
use super::{events, latency, natives, rows, rules, timeline};
use crate::data::{Header, Metric, ORIGINS, Profile};
use crate::report::causes::has_known_causes;
use crate::report::digest::Digest;
use crate::report::summary;

pub(super) fn of_profile(profile: &Profile, title: &str) -> Object {
    // The page opens on what a brief table would lead with.
    Digest::with(&profile.table().brief(true), |digest| of_digest(digest, title))
}

fn of_digest(digest: &Digest<'_>, title: &str) -> Object {
    let Digest { table, findings, .. } = digest;
    let profile = table.profile;
    let (header, nodes) = (&profile.header, &profile.nodes);
    let mut places = Places::default();
    let rows = rows::side(header, nodes.iter().map(Some))
        .with("parent", list(nodes.iter().map(|node| or_none(node.parent))))
        .with("place", list(nodes.iter().map(|node| places.number(&node.place))));
    let findings = list(findings.iter().map(|finding| {
        Object::default().with("place", places.number(&finding.place)).with("text", Text(&finding.text))
    }));
    let unknown = nodes.iter().filter(|node| !has_known_causes(node.place.line_key()));
    let unknown = unknown.map(|node| places.number(&node.place));
    let causes = (!digest.work.is_empty()).then(|| natives::causes(digest.work, unknown));
    let untimed = ORIGINS.into_iter().filter(|&metric| header.measured.has(metric));
    let untimed =
        untimed.fold(Object::default(), |all, metric| all.with(metric.word(), header.untimed[metric]));

    let data = common(header, title)
        .with("warnings", texts(summary::busy_machine(profile).into_iter().chain(summary::slowdown(profile))))
        .with("notes", texts(summary::caveats(profile)))
        .with_some("window", header.window.as_ref().map(|window| list([window.start, window.end])))
        .with("findings", findings)
        .with("weight", Text(first_weight(digest).word()))
        .with_some("causes", causes)
        .with_some("timeline", timeline::of(digest, &mut places))
        .with("untimed", untimed)
        .with("threads", texts(&header.threads))
        .with("rows", rows)
        .with_some("parts", rows::parts(profile))
        .with("latencies", latency::all(profile, &mut places))
        .with("drops", events::all(header, &header.drops, &mut places))
        .with("drop_limit", header.drop_limit)
        .with("stalls", events::all(header, &header.stalls, &mut places));
    places.add_to(data, profile)
}

/// The plain time, unless threads that idle or overlap would mislead in the flame graph.
fn first_weight(digest: &Digest<'_>) -> Metric {
    let profile = digest.table.profile;
    let is_often_idle = profile.total(Metric::Idle) > Some(profile.total[Metric::Time] / 20);
    match () {
        () if digest.is_parallel() => Metric::Elapsed,
        () if digest.has_waits_apart && profile.total[Metric::Blocked] / 2 > profile.header.wall_ns => {
            Metric::Cpu
        }
        () if is_often_idle => Metric::Active,
        () => Metric::Time,
    }
}

/// What a comparison has too.
pub(crate) fn common(header: &Header, title: &str) -> Object {
    Object::default()
        .with("title", Text(title))
        .with("wall_ns", header.wall_ns)
        .with_some("sampling", header.method.is_sampling().then(|| Text(header.method.word())))
        .with("rules", rules::all(header.method))
}
