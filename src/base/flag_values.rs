//! Flags as they were given.

use std::collections::BTreeMap;

/// The values of a command's flags, by their names.
///
/// Only `cli` reads them. A hand-written mapper passes them on unread, so that the reducer's
/// command line need not repeat them.
pub type FlagValues = BTreeMap<String, Vec<Vec<u8>>>;
