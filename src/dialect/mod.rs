//! The syntax of delimited text: what separates fields, what quotes or escapes them, and where
//! they are.

mod boundaries;
mod delimiter;
mod detect;
mod field;
mod scan;
mod split;
mod syntax;

pub use boundaries::ends_in_escape;
pub use delimiter::Delimiter;
pub use detect::{SPACED_QUOTE, without_line_end};
pub use scan::{MAX_FIELDS, Marks, ScanSummary, Scanner};
pub use syntax::{Dialect, DialectName};
