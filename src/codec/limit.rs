//! The limit on decompressed sizes, which keeps damaged input from exhausting memory.

use std::io;

use crate::base::byte_size;

/// The largest size of anything that is decompressed in one piece.
pub const MAX_UNPACKED_BYTES: usize = 256 << 20;

/// The error for data that decompresses to more than `limit` bytes.
pub fn too_large(limit: usize) -> io::Error {
    io::Error::other(format!("it unpacks to more than the limit of {}", byte_size(limit as u64)))
}
