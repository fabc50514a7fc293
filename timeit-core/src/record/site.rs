//! The static description of a body or a label, which generated code hands to the recorder.

use crate::Timer;

/// An annotated body whose rows take `N` slots.
pub struct Site<const N: usize>(pub(super) Head);

impl<const N: usize> Site<N> {
    /// `layout` lists the rows, as `gather::layout` reads them. `drops` has a non-zero byte for each
    /// slot whose runs go in the history of drops. `here` names a type declared in the body.
    pub const fn new(
        layout: &'static str,
        drops: &'static [u8; N],
        module: &'static str,
        here: fn() -> &'static str,
        timer: Option<&'static Timer>,
    ) -> Self {
        assert!(N > 0);
        let timer = match timer {
            Some(timer) => Some(timer.name()),
            None => None,
        };
        Self(Head { drops, timer, source: Source::Code { layout, module, here } })
    }
}

/// A site, whatever its size. Its address is its identity.
pub struct Head {
    /// One for each slot, and never empty.
    pub(super) drops: &'static [u8],
    pub(super) timer: Option<&'static str>,
    pub(super) source: Source,
}

pub(super) enum Source {
    Code { layout: &'static str, module: &'static str, here: fn() -> &'static str },
    Label { text: &'static str, file: &'static str, line: u32, column: u32, usage: Usage, overflow: bool },
}

/// How a label is timed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Usage {
    /// By `timeit!` or `measure`: no statement of the enclosing body runs while it is open.
    Expression,
    /// By a guard, which takes the statements after it under its label.
    Guard,
    Future,
    /// By the user, in nanoseconds instead of ticks.
    Measurement,
}

impl Head {
    /// The site of a `timeit!` whose label is known when compiling.
    pub const fn label(text: &'static str, file: &'static str, line: u32, column: u32) -> Self {
        let source = Source::Label { text, file, line, column, usage: Usage::Expression, overflow: false };
        Self { drops: &[0], timer: None, source }
    }

    pub(super) fn usage(&self) -> Option<Usage> {
        match self.source {
            Source::Code { .. } => None,
            Source::Label { usage, .. } => Some(usage),
        }
    }

    /// Which of a row's cached callees to try first. Annotated bodies bring their own number.
    pub(super) fn hint(&self) -> usize {
        match self.source {
            Source::Code { layout, .. } => layout.len(),
            Source::Label { line, .. } => line as usize,
        }
    }

    pub(super) fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

/// The site of a thread's root, and of rows that stand in for none.
pub(super) static NO_SITE: Head = Head::label("", "", 0, 0);
