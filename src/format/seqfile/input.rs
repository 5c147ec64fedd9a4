//! The buffered byte stream from which headers, records and blocks are parsed.

use std::io::Read;

use anyhow::{Error, Result, anyhow, ensure};

use super::writable::{take_vlong, vlong_size};
use crate::base::byte_size;
use crate::streaming::Lines;

/// For a record, and for the keys or the values of a block, stored or unpacked.
pub const MAX_RECORD_BYTES: usize = crate::codec::MAX_UNPACKED_BYTES;

pub fn too_long() -> Error {
    anyhow!("a length is damaged, or past the limit of {}", byte_size(MAX_RECORD_BYTES as u64))
}

/// A stream and the offset in it. Memory grows only with bytes that are really there.
pub struct Input<R> {
    pub stream: Lines<R>,
    pub offset: u64,
}

impl<R: Read> Input<R> {
    #[inline(always)]
    pub fn peek(&mut self, len: usize) -> Result<&[u8]> {
        self.stream.peek(len)
    }

    #[inline(always)]
    pub fn peek_exactly(&mut self, len: usize) -> Result<&[u8]> {
        let bytes = self.stream.peek(len)?;
        ensure!(bytes.len() == len, "the file is cut short; copy it again");
        Ok(bytes)
    }

    #[inline(always)]
    pub fn take(&mut self, len: usize) -> Result<&[u8]> {
        self.peek_exactly(len)?;
        self.offset += len as u64;
        Ok(self.stream.take(len))
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N)?.try_into()?)
    }

    /// A variable-length count.
    pub fn length(&mut self) -> Result<usize> {
        let size = vlong_size(self.peek_exactly(1)?[0]);
        let len = take_vlong(&mut self.take(size)?).and_then(|len| usize::try_from(len).ok());
        len.filter(|&len| len <= MAX_RECORD_BYTES).ok_or_else(too_long)
    }

    /// Bytes with such a count in front.
    pub fn sized(&mut self) -> Result<&[u8]> {
        let len = self.length()?;
        self.take(len)
    }
}
