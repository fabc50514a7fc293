//! Shares the rows of a screen among the parts of an overview.

use timeit_profile::live::{Item, Overview, Panel};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    Plain,
    Heading,
    Finding,
    Selected,
    Keys,
}

/// One row of the screen. Its text is safe to show.
#[derive(Default)]
pub struct Row {
    pub text: String,
    pub role: Role,
    /// The `file:line` that it is about.
    pub location: Option<String>,
}

impl Row {
    pub fn new(text: impl Into<String>, role: Role) -> Self {
        Self { text: text.into(), role, location: None }
    }

    pub fn of(item: &Item, role: Role) -> Self {
        Self { text: item.text.clone(), role, location: item.location.clone() }
    }
}

/// At most `height` rows. The lists of lines come first, since they are what changes.
pub fn arrange(overview: &Overview, height: usize) -> Vec<Row> {
    let mut rows: Vec<_> =
        overview.header.iter().take(1 + height / 4).map(|text| Row::new(text, Role::Plain)).collect();
    let legend = if height >= 20 { &overview.legend[..] } else { &[] };
    let height = height.saturating_sub(legend.len());
    let mut findings = Vec::new();
    for finding in &overview.findings {
        if findings.len() + finding.len() <= height / 4 {
            findings.extend(finding.iter().map(|item| Row::of(item, Role::Finding)));
        }
    }
    let panels = overview.lines.iter().chain([&overview.threads, &overview.awaits]);
    let panels: Vec<&Panel> = panels.filter(|panel| !panel.items.is_empty()).collect();
    // A tall screen has a blank row before each part.
    let gap = usize::from(height >= 30);
    let taken = rows.len() + findings.len() + gap * usize::from(!findings.is_empty());
    let counts = share(&panels, height.saturating_sub(taken), 1 + gap);
    for (index, (panel, count)) in panels.iter().zip(counts).enumerate().filter(|(_, (_, count))| *count > 0)
    {
        if index >= overview.lines.len() && !findings.is_empty() {
            rows.extend((0..gap).map(|_| Row::default()).chain(findings.drain(..)));
        }
        rows.extend((0..gap).map(|_| Row::default()).chain([Row::new(&panel.heading, Role::Heading)]));
        rows.extend(panel.items[..count].iter().map(|item| Row::of(item, Role::Plain)));
    }
    rows.extend((0..gap * usize::from(!findings.is_empty())).map(|_| Row::default()).chain(findings));
    rows.truncate(height);
    rows.extend(legend.iter().map(|text| Row::new(text, Role::Keys)));
    rows
}

/// How many lines each panel gets of `room`, where one that has any takes `overhead` more. The first gets two for
/// each that another does.
fn share(panels: &[&Panel], mut room: usize, overhead: usize) -> Vec<usize> {
    let mut counts = vec![0; panels.len()];
    loop {
        let before = room;
        for index in (0..panels.len().min(1)).chain(0..panels.len()) {
            let cost = if counts[index] == 0 { 1 + overhead } else { 1 };
            if counts[index] < panels[index].items.len() && cost <= room {
                (counts[index], room) = (counts[index] + 1, room - cost);
            }
        }
        if room == before {
            return counts;
        }
    }
}
