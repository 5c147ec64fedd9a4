//! Closing lines for a join that ran, but perhaps not as its user meant.

mod keys;
mod text;

pub use keys::about_join;
pub use text::{about_empty_rows, about_stored_keys, about_text};
