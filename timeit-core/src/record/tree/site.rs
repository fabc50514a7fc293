//! The static description of a body or a label, which generated code hands to the recorder.

/// The site of an annotated body whose rows take `N` slots.
pub struct CodeSite<const N: usize>(Site);

impl<const N: usize> CodeSite<N> {
    /// `drops` has a non-zero byte for each slot whose runs go in the history of drops.
    pub(crate) const fn new(
        drops: &'static [u8; N],
        timer: Option<&'static str>,
        source: Source,
        load: fn(),
    ) -> Self {
        assert!(N > 0);
        Self(Site { drops, timer, hint: source.hint(), is_plain_label: false, source, load })
    }

    #[inline(always)]
    pub(crate) const fn site(&self) -> &Site {
        &self.0
    }
}

/// A body or a label. Its address is its identity.
pub struct Site {
    /// One for each slot, and never empty.
    pub(super) drops: &'static [u8],
    pub(super) timer: Option<&'static str>,
    hint: u8,
    is_plain_label: bool,
    pub(super) source: Source,
    /// Hands the recorder its settings, in case a probe runs before the program's constructors have.
    load: fn(),
}

#[derive(Clone, Copy)]
pub enum Source {
    /// `layout` lists the rows, as `snapshot::layout` reads them. `here` names a type declared in the body.
    Code {
        layout: &'static str,
        module: &'static str,
        here: fn() -> &'static str,
    },
    Label {
        text: &'static str,
        file: &'static str,
        line: u32,
        column: u32,
        usage: Usage,
        overflow: bool,
    },
}

impl Source {
    /// An annotated body brings the same number to its probe. The labels of one macro call share a line.
    const fn hint(&self) -> u8 {
        match self {
            Self::Code { layout, .. } => layout.len() as u8,
            Self::Label { text, line, .. } => match text.as_bytes() {
                [.., last] => last.wrapping_add(*line as u8),
                [] => *line as u8,
            },
        }
    }
}

/// How a label is timed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Usage {
    /// By `timeit!` or `measure`: no statement of the enclosing body runs while it is open.
    Expression,
    /// By a guard, which takes the statements after it under its label.
    Guard,
    Future,
    /// By the user, in nanoseconds instead of ticks.
    Measurement,
}

impl Site {
    pub(crate) const fn label(timer: Option<&'static str>, source: Source, load: fn()) -> Self {
        let is_plain_label =
            timer.is_none() && matches!(source, Source::Label { usage: Usage::Expression, .. });
        Self { drops: &[0], timer, hint: source.hint(), is_plain_label, source, load }
    }

    pub(crate) fn slots(&self) -> usize {
        self.drops.len()
    }

    #[inline]
    pub(crate) fn timer(&self) -> Option<&'static str> {
        self.timer
    }

    pub(crate) fn source(&self) -> Source {
        self.source
    }

    pub(crate) fn load(&self) {
        (self.load)();
    }

    #[inline]
    pub(crate) fn usage(&self) -> Option<Usage> {
        match self.source {
            Source::Code { .. } => None,
            Source::Label { usage, .. } => Some(usage),
        }
    }

    /// Whether it is that of a `timeit!` for the default timer.
    #[inline]
    pub(crate) fn is_plain_label(&self) -> bool {
        self.is_plain_label
    }

    /// Which of a row's cached callees to try first.
    #[inline]
    pub(crate) fn hint(&self) -> usize {
        self.hint.into()
    }

    #[inline(always)]
    pub(crate) fn address(&self) -> usize {
        self as *const Self as usize
    }
}

/// The site of a record's root, and of rows that stand in for none.
pub(super) static NO_SITE: Site =
    Site::label(None, Source::Code { layout: "", module: "", here: || "" }, || ());
