//! Where a span is, whether the compiler made it or it was parsed from a text.

use proc_macro2::Span;

/// A line and a column, in characters. Both count from 1.
pub type Point = (usize, usize);

/// Of the first character, and of the one after the last.
pub fn bounds(span: Span) -> (Point, Point) {
    #[cfg(feature = "outline")]
    if !proc_macro::is_available() {
        let point = |at: proc_macro2::LineColumn| (at.line, at.column + 1);
        return (point(span.start()), point(span.end()));
    }
    let (start, end) = (span.unwrap(), span.unwrap().end());
    ((start.line(), start.column()), (end.line(), end.column()))
}

/// Empty outside the compiler.
pub fn file(span: Span) -> String {
    if proc_macro::is_available() { span.unwrap().file() } else { String::new() }
}

/// The source from the end of one span to the end of a later one. The compiler cannot join spans.
pub fn text_after(earlier: Span, later: Span) -> Option<String> {
    if proc_macro::is_available() {
        return None;
    }
    Some(earlier.join(later)?.source_text()?.strip_prefix(&earlier.source_text()?)?.to_owned())
}
