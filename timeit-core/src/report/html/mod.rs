//! A profile as one HTML file that needs nothing else.

use std::io::{self, Write};

use super::Table;

pub(super) fn write(table: &Table<'_>, out: &mut impl Write) -> io::Result<()> {
    let text = table.clone().color(false).text().replace('&', "&amp;").replace('<', "&lt;");
    writeln!(out, "<!doctype html>\n<meta charset=\"utf-8\">\n<title>timeit</title>\n<pre>{text}</pre>")
}
