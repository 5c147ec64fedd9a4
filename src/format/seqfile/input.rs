//! The buffered byte stream from which headers, records and blocks are parsed.

use std::io::Read;

use anyhow::{Error, Result, anyhow, ensure};

use super::writable::{take_vlong, vlong_size};
use crate::base::byte_size;
use crate::streaming::Lines;

/// The largest size of a record, or of a block's keys or values, stored or decompressed.
pub const MAX_RECORD_BYTES: usize = crate::codec::MAX_UNPACKED_BYTES;

/// The error for a length that is negative, inconsistent or past [`MAX_RECORD_BYTES`].
pub fn too_long() -> Error {
    anyhow!("a length is damaged, or past the limit of {}", byte_size(MAX_RECORD_BYTES as u64))
}

/// A stream that knows its offset. Its buffer grows only as bytes arrive, so a damaged length
/// allocates nothing.
pub struct Input<R> {
    /// The buffered bytes. Whoever moves it must also set `offset`.
    pub stream: Lines<R>,
    /// The file offset of the next unread byte.
    pub offset: u64,
}

impl<R: Read> Input<R> {
    /// The next `len` bytes without consuming them, or fewer at the end of the file.
    #[inline(always)]
    pub fn peek(&mut self, len: usize) -> Result<&[u8]> {
        self.stream.peek(len)
    }

    /// Like `peek`, but fails if the file ends first.
    #[inline(always)]
    pub fn peek_exactly(&mut self, len: usize) -> Result<&[u8]> {
        let bytes = self.stream.peek(len)?;
        ensure!(bytes.len() == len, "the file is cut short; copy it again");
        Ok(bytes)
    }

    /// Consumes `len` bytes, or fails if the file ends first.
    #[inline(always)]
    pub fn take(&mut self, len: usize) -> Result<&[u8]> {
        self.peek_exactly(len)?;
        self.offset += len as u64;
        Ok(self.stream.take(len))
    }

    /// Consumes `N` bytes as an array.
    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N)?.try_into()?)
    }

    /// Consumes a variable-length integer that is a count or a length.
    pub fn length(&mut self) -> Result<usize> {
        let size = vlong_size(self.peek_exactly(1)?[0]);
        let len = take_vlong(&mut self.take(size)?).and_then(|len| usize::try_from(len).ok());
        len.filter(|&len| len <= MAX_RECORD_BYTES).ok_or_else(too_long)
    }

    /// Consumes bytes that have such a length in front.
    pub fn sized(&mut self) -> Result<&[u8]> {
        let len = self.length()?;
        self.take(len)
    }
}
