//! An owned snapshot as plain data. It knows nothing of recording or printing.

mod builder;
mod events;
mod figures;
mod header;
mod histogram;
mod history;
mod merge;
mod place;
mod rank;
mod row;
mod sampled;
mod transform;
mod tree;

pub(crate) use builder::Builder;
pub(crate) use events::{DropEvent, Freed, Stall, keep_largest};
pub use figures::Metric;
pub(crate) use figures::{Costs, Figures, Flags, Measured, Spread, fraction};
pub(crate) use header::Header;
pub use header::Method;
pub(crate) use histogram::Histogram;
pub use history::{LargeDrop, Location, Origin};
pub use merge::merge_side_by_side;
pub use place::Kind;
pub(crate) use place::{LineKey, Place, SourceFile};
pub(crate) use rank::Ranked;
pub use row::Row;
pub use sampled::{
    NOISE_SIGMAS, SampledPlace, SampledProfile, SampledRow, Samples, time_variance, with_counts,
};
pub use tree::Profile;
pub(crate) use tree::{Node, NodeId, thread_entry};
