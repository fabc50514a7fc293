//! The options of a table.

use insta::assert_snapshot;
use timeit_core::{Column, View};
use unicode_width::UnicodeWidthStr;

use crate::{four_callers, saved, sketch};

#[test]
fn title_columns_and_ascii() {
    let profile = four_callers();
    let table =
        profile.table().title("Run 7").columns([Column::Alloc, Column::Bar, Column::Average]).ascii(true);
    assert!(table.to_string().is_ascii() && saved().table().ascii(true).to_string().is_ascii());
    assert_snapshot!(table);
}

#[test]
fn compact_with_a_maximum_depth() {
    assert_snapshot!(four_callers().table().compact(true).max_depth(2));
}

#[test]
fn rows_under_a_minimum_share_are_folded() {
    assert_snapshot!(four_callers().table().compact(true).min_share(0.2));
}

#[test]
fn shares_of_the_parent_and_untimed_rows() {
    assert_snapshot!(four_callers().table().compact(true).share_of_parent(true).untimed(true));
}

#[test]
fn a_table_fits_its_width_in_cells_and_keeps_the_location() {
    let wide =
        "fn 計算する_with_a_long_name(値: 漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字, more: Arguments)";
    let profile = sketch(&[(0, wide, 1, 5, 1), (1, "e\u{301} 🦀", 1, 1, 1)]);
    assert!(profile.to_string().contains(wide));
    for view in [View::Tree, View::Hot, View::Source, View::Allocs] {
        for width in [50, 61, 80, 120] {
            let table = profile.table().view(view).width(width).to_string();
            assert!(table.lines().all(|line| line.width() <= width) && table.contains("app.rs"), "{table}");
        }
    }
}

#[test]
fn colour_adds_nothing_but_escapes() {
    let profile = saved();
    let coloured = profile.table().color(true).to_string();
    let mut parts = coloured.split("\u{1b}[");
    let plain = parts.next().into_iter().chain(parts.map(|part| part.split_once('m').unwrap().1));
    assert_eq!(plain.collect::<String>(), profile.to_string());
    assert_ne!(coloured, profile.to_string());
}
