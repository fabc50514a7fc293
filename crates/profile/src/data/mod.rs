//! A profile as plain data. It knows nothing of recording or printing.

mod align;
mod builder;
mod closures;
#[cfg(feature = "command")]
mod counts;
mod definitions;
mod events;
mod figures;
mod fit;
mod functions;
mod header;
mod histogram;
mod history;
mod journal;
mod merge;
mod names;
mod place;
mod rank;
mod row;
mod search;
mod timeline;
mod transform;
mod tree;
mod window;

pub use builder::Builder;
#[cfg(feature = "command")]
pub use counts::{relocated, with_counts};
pub use definitions::{Column, KINDS_OF_WAIT, Metric, ORIGINS, SortBy, column_of, needs_probes};
pub(crate) use definitions::{DEFINITIONS, Rank, Value, Weight, lists};
pub use events::{Event, Freed, keep_largest};
pub(crate) use figures::fraction;
pub use figures::{Costs, Figures, Flags, Measured, Spread, Waiting};
pub(crate) use functions::Functions;
pub use header::{Header, Method};
pub use histogram::Histogram;
pub use history::{LargeDrop, Location, Origin};
pub use journal::{Cadence, JournalEntry, compact_journal};
pub use merge::merge_side_by_side;
pub use names::plain_name;
pub(crate) use place::LineKey;
pub use place::{Kind, Place, SMALL_READ, SMALL_WRITE, START_AND_EXIT, SourceFile, UNSAMPLED, is_called};
pub(crate) use rank::Ranked;
pub use row::{Row, place_of, slices_of};
pub use timeline::{Interval, Portion, Slice, Timeline, overlaps};
pub(crate) use tree::thread_entry;
pub use tree::{Node, NodeId, Profile, header_of, uncounted_memory};
pub use window::{NO_TIMELINE, window};
