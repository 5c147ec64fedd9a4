//! The limit on decompressed sizes, which keeps damaged input from exhausting memory.

use std::io;

use crate::base::byte_size;

/// For anything that is unpacked in one piece.
pub const MAX_UNPACKED_BYTES: usize = 256 << 20;

pub fn too_large(limit: usize) -> io::Error {
    io::Error::other(format!("it unpacks to more than the limit of {}", byte_size(limit as u64)))
}
