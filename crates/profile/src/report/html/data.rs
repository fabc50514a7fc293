//! What the page's script reads, as `script/data.js` describes it.

use super::json::{Object, Text, list, or_none, texts};
use super::places::Places;
use super::{events, latency, rows, rules};
use crate::data::{Header, ORIGINS, Profile};
use crate::report::digest::Digest;
use crate::report::{summary, waits};

pub(super) fn of_profile(profile: &Profile, title: &str) -> Object {
    // The page opens on what a brief table would lead with.
    Digest::with(&profile.table().brief(true), |digest| of_digest(digest, title))
}

fn of_digest(digest: &Digest<'_>, title: &str) -> Object {
    let Digest { table, lines, left_out, findings, .. } = digest;
    let profile = table.profile;
    let (header, nodes) = (&profile.header, &profile.nodes);
    let mut places = Places::default();
    let rows = rows::side(header, nodes.iter().map(Some))
        .with("parent", list(nodes.iter().map(|node| or_none(node.parent))))
        .with("place", list(nodes.iter().map(|node| places.number(&node.place))));
    let findings = list(findings.iter().map(|finding| {
        Object::default().with("place", places.number(&finding.place)).with("text", Text(&finding.text))
    }));
    let idle = lines.iter().filter(|line| waits::is_idle(line)).chain(left_out.iter().copied());
    let inside = list(lines.iter().filter_map(|line| {
        let name = digest.inside(line.place, &line.own.costs)?;
        Some(format!("[{},{}]", places.number(line.place), Text(&name)))
    }));
    let untimed = ORIGINS.into_iter().filter(|&metric| header.measured.has(metric));
    let untimed =
        untimed.fold(Object::default(), |all, metric| all.with(metric.word(), header.untimed[metric]));

    let data = common(header, title)
        .with("warnings", texts(summary::slowdown(profile)))
        .with("notes", texts(summary::caveats(profile)))
        .with("findings", findings)
        .with("idle", list(idle.map(|line| places.number(line.place))))
        .with("is_mostly_idle", !left_out.is_empty())
        .with("inside", inside)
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

/// What a comparison has too.
pub(crate) fn common(header: &Header, title: &str) -> Object {
    Object::default()
        .with("title", Text(title))
        .with("wall_ns", header.wall_ns)
        .with_some("sampling", header.method.is_sampling().then(|| Text(header.method.word())))
        .with("rules", rules::all(header.method))
}
