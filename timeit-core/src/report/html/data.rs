//! What the page's script reads, as `script/data.js` describes it.

use std::collections::{BTreeMap, BTreeSet};

use super::comparison::{Comparison, Edit, Joined};
use super::json::{Object, Text, list, or_none, texts};
use super::places::Places;
use super::{events, latency, rows, rules};
use crate::profile::{Header, Metric, NOISE_SIGMAS, Profile, Row, time_variance};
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
    let untimed = Metric::ORIGINS.into_iter().filter(|&metric| header.measured.has(metric));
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
        .with("drops", events::drops(header, &mut places))
        .with("drop_limit", header.drop_limit)
        .with("stalls", events::stalls(header, &mut places));
    places.add_to(data, profile)
}

pub(super) fn of_comparison(comparison: &Comparison<'_>) -> Object {
    let Comparison { profiles, names: [old_name, new_name], per, warnings, .. } = comparison;
    let joined = comparison.joined();
    let mut places = Places::default();
    let (mut added, mut removed) = (BTreeSet::new(), BTreeMap::new());
    let numbers = list(joined.iter().map(|row| {
        let number = places.number_at(row.place, row.line, matches!(row.edit, Some(Edit::Removed { .. })));
        match row.edit {
            Some(Edit::Added) => _ = added.insert(number),
            Some(Edit::Removed { after }) => _ = removed.insert(number, after),
            None => {}
        }
        number
    }));
    let [old, new] = [0, 1].map(|side| {
        let variance = |row: &Joined<'_>| row.rows[side].map_or(0.0, time_variance);
        rows::side(&profiles[side].header, joined.iter().map(|row| row.rows[side].map(Row::node)))
            .with("variances", list(joined.iter().map(|row| format!("{:e}", variance(row) as f32))))
    });
    let parents = list(joined.iter().map(|row| or_none(row.parent.map(|parent| parent as u64))));
    let compared = Object::default()
        .with("per", list(per))
        .with("noise_sigmas", NOISE_SIGMAS)
        .with("old", old)
        .with("added", list(added))
        .with("removed", list(removed.iter().map(|(place, after)| format!("[{place},{after}]"))));
    let data = common(&profiles[1].header, &format!("{old_name} → {new_name}"))
        .with("warnings", texts(warnings))
        .with("rows", new.with("parent", parents).with("place", numbers))
        .with("comparison", compared);
    places.add_to(data, profiles[1])
}

fn common(header: &Header, title: &str) -> Object {
    Object::default()
        .with("title", Text(title))
        .with("wall_ns", header.wall_ns)
        .with_some("sampling", header.method.is_sampling().then(|| Text(header.method.word())))
        .with("rules", rules::all(header.method))
}
