//! Where in the source a row is, and what it is called.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::base::choice::choice;

choice! {
    /// What a row times.
    pub enum Kind as "kind" {
        /// A function or method.
        Function = "function",
        /// A statement or tail expression, `if` and `match` included.
        Statement = "statement",
        /// A `for`, `while` or `loop`.
        Loop = "loop",
        /// A branch of an `if`, or the `else` of a `let`.
        Branch = "branch",
        /// A match arm.
        Arm = "arm",
        /// A closure with a block for its body.
        Closure = "closure",
        /// An async block or async closure.
        Async = "async",
        /// The drops at a closing brace.
        Drop = "drop",
        /// A section labelled by hand.
        Section = "section",
        /// In a sampled profile: a function of code that was not selected, such as std's or C's.
        Native = "native",
        /// A kind from a later release. The row is saved again under the name that it came with.
        Other = "other",
    }
}

/// The name of the native top row with the processor time that no sample met.
pub const UNSAMPLED: &str = "[no sample]";

/// The name of the native top row with what the kernel and the runtime do around a thread's main function.
pub const START_AND_EXIT: &str = "[start and exit]";
/// The name of the native row below a system call that read less than 1 KiB.
pub const SMALL_READ: &str = "[read of under 1 KiB]";
/// The same for one that wrote.
pub const SMALL_WRITE: &str = "[write of under 1 KiB]";

/// Whether the row above one of this kind called it, instead of containing it in the source.
pub fn is_called(kind: Kind) -> bool {
    matches!(kind, Kind::Function | Kind::Closure | Kind::Async | Kind::Section | Kind::Native)
}

pub(crate) type LineKey<'a> = (&'a str, u32);

/// What a row is and where. Siblings with equal places merge. A section is known by its label and timer
/// alone, so one label used on two lines is one row.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the methods of `Row` describe them")]
pub struct Place {
    pub kind: Kind,
    /// The saved name of a kind that this release does not know.
    pub other_kind: Option<Arc<str>>,
    pub function: Arc<str>,
    pub file: Arc<str>,
    pub line: u32,
    pub column: u32,
    pub text: Arc<str>,
    /// The named timer that shows the row.
    pub timer: Option<Arc<str>>,
}

impl Place {
    /// A native function has its name as `function` and `text`, and an empty `file` if that is unknown.
    pub fn new(
        kind: Kind,
        function: Arc<str>,
        file: Arc<str>,
        (line, column): (u32, u32),
        text: Arc<str>,
    ) -> Self {
        Self { kind, other_kind: None, function, file, line, column, text, timer: None }
    }

    pub(crate) fn kind_name(&self) -> &str {
        self.other_kind.as_deref().unwrap_or(self.kind.word())
    }

    fn identity(&self) -> impl Eq + Hash {
        let position =
            (self.kind != Kind::Section).then_some((&*self.function, &*self.file, self.line, self.column));
        (self.kind, self.other_kind.as_deref(), &*self.text, self.timer.as_deref(), position)
    }

    pub(crate) fn is_named(&self, name: &str) -> bool {
        *self.text == *name || self.kind == Kind::Function && ends_with_segments(&self.function, name)
    }

    pub(crate) fn is_at(&self, location: &str) -> bool {
        location
            .rsplit_once(':')
            .is_some_and(|(file, line)| line.parse() == Ok(self.line) && ends_with_path(&self.file, file))
    }

    /// The text, with a method's type put before its name: `fn Parser::next(&mut self)`.
    pub(crate) fn title(&self) -> Cow<'_, str> {
        match (self.kind, self.text.strip_prefix("fn "), self.owner()) {
            (Kind::Function, Some(rest), Some(owner)) => format!("fn {owner}::{rest}").into(),
            _ => Cow::Borrowed(&self.text),
        }
    }

    /// The type or trait of a method, told from a module by its spelling.
    fn owner(&self) -> Option<&str> {
        let owner = self.function.rsplit("::").nth(1)?;
        let is_primitive = matches!(owner, "bool" | "char" | "usize" | "isize")
            || owner.strip_prefix(['u', 'i', 'f']).is_some_and(|bits| bits.parse::<u8>().is_ok());
        let is_module = owner.chars().all(|c| c.is_lowercase() || c.is_ascii_digit() || c == '_');
        (is_primitive || !is_module).then_some(owner)
    }

    /// Equal for the places on one source line. Native functions, which may have no line, stay apart.
    pub(crate) fn line_key(&self) -> LineKey<'_> {
        if self.kind == Kind::Native { (&self.text, 0) } else { (&self.file, self.line) }
    }

    pub(crate) fn location(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}

/// Either may be spelled as on Windows.
pub(super) fn ends_with_path(whole: &str, end: &str) -> bool {
    let parts = |path| str::rsplit(path, ['/', '\\']).filter(|part| *part != ".");
    let mut known = parts(whole);
    parts(end).all(|part| known.next() == Some(part))
}

fn ends_with_segments(whole: &str, end: &str) -> bool {
    whole.strip_suffix(end).is_some_and(|start| start.is_empty() || start.ends_with("::"))
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Place {}

impl Hash for Place {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// Where a source file was when it was compiled.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SourceFile {
    /// As rows spell it.
    pub path: Arc<str>,
    /// The folder that `path` is relative to.
    pub root: Option<String>,
    /// From [`source_text::hash`](crate::source_text::hash).
    pub hash: Option<String>,
}
