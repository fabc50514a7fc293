//! How the cost of each line grows with the size of the input. `fit` finds the exponent of one line, `growth` does
//! that for all lines of a figure, and `report` words the result.

mod fit;
mod growth;
mod report;

pub use growth::Size;
pub use report::Report;
