//! Hints: the lines that are printed after a join which succeeded, but perhaps not as its user
//! meant.

mod keys;
mod text;

pub use keys::about_join;
pub use text::{about_empty_rows, about_stored_keys, about_text};
