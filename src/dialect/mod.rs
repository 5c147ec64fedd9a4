//! The syntax of delimited text: what separates fields, what quotes them, and where they are.

mod delimiter;
mod quoting;
mod scan;
mod split;

pub use delimiter::Delimiter;
pub use quoting::{Dialect, closing_quote};
pub use scan::{MAX_FIELDS, Marks, ScanSummary, Scanner};
pub use split::SPACED_QUOTE;
