//! Advice that repeats the user's own flags, which only the command line has.

use anyhow::anyhow;

use super::flags::Given;
use super::options::{key_flags, table_flags};
use crate::base::{Error, NotMergeable, Side, shell_word};
use crate::fs::Location;
use crate::join::JoinSpec;

/// Adds to the error of a merge the `mrjoin prepare` command that puts its side right.
///
/// `sides` gives the flags and the join of a step, and the path of one of its sides if it has one.
pub fn with_prepare_command<'a>(
    error: anyhow::Error,
    sides: impl FnOnce(usize, Side) -> Option<(&'a Given, &'a JoinSpec, Location)>,
) -> anyhow::Error {
    let Some(&Error::NotMergeable(NotMergeable { step, side, .. })) = Error::of(&error) else {
        return error;
    };
    let Some((given, join, path)) = sides(step, side) else { return error };

    let engine = if path.system().is_some() { " --engine hadoop" } else { "" };
    anyhow!(
        "{error:#} This puts it right, with the same --parts for both sides: mrjoin prepare {}{engine} \
         --output {side}-prepared",
        input_words(&path, given, join, side)
    )
}

/// The command that prints the Bloom filter of `right`, for a step with these flags.
pub fn bloom_command(program: &str, given: &Given, join: &JoinSpec, right: &Location) -> String {
    format!("{program} bloom {}", input_words(right, given, join, Side::Right))
}

/// The path and the flags by which a command with one input reads `side` as `join` does.
fn input_words(path: &Location, given: &Given, join: &JoinSpec, side: Side) -> String {
    let path = match path {
        Location::Hadoop(uri) => shell_word(uri.as_bytes()),
        _ => shell_word(path.path().as_os_str().as_encoded_bytes()),
    };
    let flags = given.shell_words(&[table_flags(&Side::BOTH), key_flags()].concat(), side);
    // A name in `--select` implies a header too.
    let is_implied = join.sides[side].table.header && !given.has(&format!("{side}-header"));
    format!("{path}{flags}{}", if is_implied { " --header" } else { "" })
}
