//! A profile as one HTML file that needs nothing else: the data, and the script that shows it.

pub(crate) mod data;
mod events;
pub(crate) mod json;
mod latency;
mod natives;
mod paths;
pub(crate) mod places;
pub(crate) mod rows;
mod rules;
mod timeline;

use std::io::{self, Write};

use super::table::Table;
use json::Object;

const PAGE: &str = include_str!("page.html");

const STYLES: &[&str] = &[
    include_str!("style/theme.css"),
    include_str!("style/layout.css"),
    include_str!("style/controls.css"),
    include_str!("style/grid.css"),
    include_str!("style/bars.css"),
    include_str!("style/source.css"),
    include_str!("style/details.css"),
    include_str!("style/stalls.css"),
    include_str!("style/timeline.css"),
    include_str!("style/tree.css"),
    include_str!("style/flame.css"),
];

/// They become one module, so each follows those it imports, and their top-level names must differ.
const SCRIPTS: &[&str] = &[
    include_str!("script/data.js"),
    include_str!("script/dom.js"),
    include_str!("script/units.js"),
    include_str!("script/scope.js"),
    include_str!("script/figures.js"),
    include_str!("script/marks.js"),
    include_str!("script/changes.js"),
    include_str!("script/ranking.js"),
    include_str!("script/profile.js"),
    include_str!("script/inside.js"),
    include_str!("script/paths.js"),
    include_str!("script/weights.js"),
    include_str!("script/highlight.js"),
    include_str!("script/labels.js"),
    include_str!("script/search.js"),
    include_str!("script/store.js"),
    include_str!("script/address.js"),
    include_str!("script/controls.js"),
    include_str!("script/keys.js"),
    include_str!("script/bars.js"),
    include_str!("script/axis.js"),
    include_str!("script/columns.js"),
    include_str!("script/grid.js"),
    include_str!("script/sheet.js"),
    include_str!("script/hot.js"),
    include_str!("script/folds.js"),
    include_str!("script/tree.js"),
    include_str!("script/frames.js"),
    include_str!("script/flame-layout.js"),
    include_str!("script/flame-canvas.js"),
    include_str!("script/flame-tooltip.js"),
    include_str!("script/flame.js"),
    include_str!("script/events.js"),
    include_str!("script/drops.js"),
    include_str!("script/stalls.js"),
    include_str!("script/lanes.js"),
    include_str!("script/timeline.js"),
    include_str!("script/files.js"),
    include_str!("script/details.js"),
    include_str!("script/links.js"),
    include_str!("script/calls.js"),
    include_str!("script/source.js"),
    include_str!("script/header.js"),
    include_str!("script/summary.js"),
    include_str!("script/division.js"),
    include_str!("script/panes.js"),
    include_str!("script/main.js"),
];

pub(super) fn write(table: &Table<'_>, out: &mut impl Write) -> io::Result<()> {
    let profile = table.profile;
    let slices = profile.header.timeline.as_ref().map(|timeline| timeline::slices(profile, timeline));
    page(
        &data::of_profile(profile, table.title.as_deref().unwrap_or("timeit")),
        &slices.unwrap_or_default(),
        out,
    )
}

pub(crate) fn page(data: &Object, slices: &Object, out: &mut dyn Write) -> io::Result<()> {
    for line in PAGE.lines() {
        match line.trim() {
            "<!-- styles -->" => writeln!(out, "<style>\n{}</style>", STYLES.concat())?,
            "<!-- data -->" => {
                writeln!(out, "<script id=\"data\" type=\"application/json\">{data}</script>")?
            }
            // The script reads them only for a range, and a browser gets past a comment fastest.
            "<!-- slices -->" => writeln!(out, "<template id=\"slices\"><!--{slices}--></template>")?,
            "<!-- scripts -->" => {
                writeln!(out, "<script type=\"module\">")?;
                let mut lines = SCRIPTS.iter().flat_map(|script| without_imports(script));
                lines.try_for_each(|line| writeln!(out, "{line}"))?;
                writeln!(out, "</script>")?;
            }
            _ => writeln!(out, "{line}")?,
        }
    }
    Ok(())
}

fn without_imports(script: &str) -> impl Iterator<Item = &str> {
    let mut is_in_import = false;
    script.lines().filter(move |line| {
        let is_import = is_in_import || line.starts_with("import ");
        is_in_import = is_import && !line.ends_with(';');
        !is_import
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Profile;

    fn page(title: &str) -> String {
        let mut page = Vec::new();
        write(&Profile::default().table().title(title), &mut page).unwrap();
        String::from_utf8(page).unwrap()
    }

    #[test]
    fn imports_are_dropped_however_they_wrap() {
        let script =
            "import { a } from \"./a.js\";\nimport {\n  b,\n} from \"./b.js\";\nexport const c = a;\n";
        assert_eq!(without_imports(script).collect::<Vec<_>>(), ["export const c = a;"]);
    }

    #[test]
    fn nothing_inside_a_script_element_can_end_or_extend_it() {
        let page = page("</script><!-- <script>");
        let elements: Vec<_> = page.split("<script").skip(1).collect();
        assert_eq!(elements.len(), 2);
        for element in elements {
            let (inside, after) = element.split_once("</script>").unwrap();
            assert!(!inside.contains("<!--") && !after.contains("</script"));
        }
        assert!(page.contains(r#""title":"\u003c/script>\u003c!-- \u003cscript>""#));
    }
}
