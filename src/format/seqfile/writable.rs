//! The Writable classes that keys and values can have, and Hadoop's variable-length integers.
//!
//! In memory, an object is held as its *content*: bytes that compare as Hadoop compares the
//! objects. For text and bytes, that is the bytes themselves. For numbers, it is eight big-endian
//! bytes with the sign bit flipped.

use std::io::Write;

use anyhow::{Result, bail};

use crate::streaming::java_string;
use crate::streaming::partitioner::java_hash;

/// The Java class of a key or a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writable {
    /// `Text`: bytes behind a variable-length count.
    Text,
    /// `BytesWritable`: bytes behind a 32-bit count.
    Bytes,
    /// `IntWritable`: four big-endian bytes.
    Int,
    /// `LongWritable`: eight big-endian bytes.
    Long,
    /// `VIntWritable`: a 32-bit number, stored in variable length.
    VInt,
    /// `VLongWritable`: a 64-bit number, stored in variable length.
    VLong,
    /// `NullWritable`: no bytes.
    Null,
    /// `TypedBytesWritable`: one object in Streaming's typed bytes, with its type code.
    Typed,
    /// Any other class. Its content is its serialised form, and its order is unknown.
    Other,
}

/// The classes of a stream's keys and values.
pub type Kinds = [Writable; 2];

impl Writable {
    const KNOWN: [Self; 8] = [
        Self::Text,
        Self::Bytes,
        Self::Int,
        Self::Long,
        Self::VInt,
        Self::VLong,
        Self::Null,
        Self::Typed,
    ];

    /// The class's name without its package.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "Text",
            Self::Bytes => "BytesWritable",
            Self::Int => "IntWritable",
            Self::Long => "LongWritable",
            Self::VInt => "VIntWritable",
            Self::VLong => "VLongWritable",
            Self::Null => "NullWritable",
            Self::Typed => "TypedBytesWritable",
            Self::Other => "another class",
        }
    }

    /// The fully qualified name. It is meaningless for [`Writable::Other`].
    pub fn class(self) -> String {
        format!(
            "org.apache.hadoop.{}.{}",
            if self == Self::Typed { "typedbytes" } else { "io" },
            self.name()
        )
    }

    /// The class with this fully qualified name, or [`Writable::Other`].
    pub fn of_class(class: &str) -> Self {
        Self::KNOWN.into_iter().find(|known| known.class() == class).unwrap_or(Self::Other)
    }

    /// Whether this is one of the four integer classes.
    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Long | Self::VInt | Self::VLong)
    }

    /// The content of a number, in any of the integer classes.
    #[inline]
    pub fn content_of(number: i64) -> [u8; 8] {
        (number ^ i64::MIN).to_be_bytes()
    }

    /// The inverse of [`Writable::content_of`]. Panics unless `content` has eight bytes.
    #[inline]
    pub fn number(content: &[u8]) -> i64 {
        i64::from_be_bytes(content.try_into().expect("a number's content")) ^ i64::MIN
    }

    /// The content that `text` spells, if this class can hold it. A number's is put in `scratch`.
    #[inline]
    pub fn parse<'a>(self, text: &'a [u8], scratch: &'a mut [u8; 8]) -> Option<&'a [u8]> {
        if !self.is_number() {
            return Some(if self == Self::Null { b"" } else { text });
        }
        let number: i64 = str::from_utf8(text).ok()?.parse().ok()?;
        *scratch = Self::content_of(number);
        (matches!(self, Self::Long | Self::VLong) || i32::try_from(number).is_ok())
            .then_some(scratch)
    }

    /// Appends the serialised form, as Java's `write` produces it.
    #[inline]
    pub fn serialise(self, content: &[u8], out: &mut Vec<u8>) {
        match self {
            Self::Text => write_vlong(content.len() as i64, out),
            Self::Bytes | Self::Typed => out.extend((content.len() as u32).to_be_bytes()),
            Self::Int => return out.extend((Self::number(content) as i32).to_be_bytes()),
            Self::Long => return out.extend(Self::number(content).to_be_bytes()),
            Self::VInt | Self::VLong => return write_vlong(Self::number(content), out),
            Self::Null | Self::Other => {}
        }
        out.extend_from_slice(content);
    }

    /// The inverse of [`Writable::serialise`], or `None` if `stored` is not one whole object. A
    /// number's content is put in `scratch`.
    #[inline(always)]
    pub fn content<'a>(self, mut stored: &'a [u8], scratch: &'a mut [u8; 8]) -> Option<&'a [u8]> {
        let number = match self {
            Self::Text => {
                return (take_vlong(&mut stored)? == stored.len() as i64).then_some(stored);
            }
            Self::Bytes | Self::Typed => {
                let (len, content) = stored.split_first_chunk()?;
                return (u32::from_be_bytes(*len) as usize == content.len()).then_some(content);
            }
            Self::Null => return stored.is_empty().then_some(stored),
            Self::Other => return Some(stored),
            Self::Int => i32::from_be_bytes(stored.try_into().ok()?).into(),
            Self::Long => i64::from_be_bytes(stored.try_into().ok()?),
            Self::VInt | Self::VLong => take_vlong(&mut stored).filter(|_| stored.is_empty())?,
        };
        *scratch = Self::content_of(number);
        Some(scratch)
    }

    /// How many bytes [`Writable::serialise`] appends.
    #[inline]
    pub fn serialised_len(self, content: &[u8]) -> usize {
        match self {
            Self::Text => vlong_len(content.len() as i64) + content.len(),
            Self::Bytes | Self::Typed => 4 + content.len(),
            Self::Int => 4,
            Self::VInt | Self::VLong => vlong_len(Self::number(content)),
            Self::Long | Self::Null | Self::Other => content.len(),
        }
    }

    /// Like [`Writable::display`], but appends bytes and typed bytes unchanged, as Streaming does.
    #[inline]
    pub fn display_raw(self, content: &[u8], out: &mut Vec<u8>) -> Result<()> {
        if matches!(self, Self::Bytes | Self::Typed) { Self::Text } else { self }
            .display(content, out)
    }

    /// Appends what Java's `toString` gives, but text as its own bytes.
    #[inline]
    pub fn display(self, content: &[u8], out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Text => out.extend(content),
            Self::Bytes | Self::Other => {
                for (index, byte) in content.iter().enumerate() {
                    let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
                    out.extend(
                        &[b' ', digit(byte >> 4), digit(byte & 0xf)][usize::from(index == 0)..],
                    );
                }
            }
            Self::Int | Self::Long | Self::VInt | Self::VLong => {
                write!(out, "{}", Self::number(content))?
            }
            Self::Null => out.extend(b"(null)"),
            Self::Typed => match *content {
                [1, byte] => write!(out, "{}", byte as i8)?,
                [2, flag] => write!(out, "{}", flag != 0)?,
                [3, a, b, c, d] => write!(out, "{}", i32::from_be_bytes([a, b, c, d]))?,
                [4, a, b, c, d, e, f, g, h] => {
                    write!(out, "{}", i64::from_be_bytes([a, b, c, d, e, f, g, h]))?
                }
                [7, _, _, _, _, ref text @ ..] => out.extend(java_string(text).as_bytes()),
                _ => bail!(
                    "typedbytes: an object of type {} cannot be written as text here; use strings or integers",
                    content.first().unwrap_or(&0)
                ),
            },
        }
        Ok(())
    }

    /// A short, quoted and printable form of `content` for a message.
    pub fn show(self, content: &[u8]) -> String {
        let mut text = Vec::new();
        let _ = self.display_raw(content, &mut text);
        crate::base::excerpt(&text)
    }

    /// Java's `hashCode`, by which HashPartitioner picks a reducer.
    #[inline]
    pub fn hash(self, content: &[u8]) -> i32 {
        match self {
            Self::Text | Self::Bytes | Self::Typed | Self::Other => java_hash(1, content),
            Self::Int | Self::Long | Self::VInt | Self::VLong => Self::number(content) as i32,
            Self::Null => 0,
        }
    }
}

#[inline]
fn vlong_len(number: i64) -> usize {
    let magnitude = if number < 0 { !number } else { number };
    if (-112..=127).contains(&number) { 1 } else { 9 - magnitude.leading_zeros() as usize / 8 }
}

/// Appends Hadoop's variable-length integer. A small number is one byte; for any other, the first
/// byte gives the sign and the length.
#[inline]
pub fn write_vlong(number: i64, out: &mut Vec<u8>) {
    match vlong_len(number) - 1 {
        0 => out.push(number as u8),
        len => {
            let (base, magnitude) = if number < 0 { (-120, !number) } else { (-112, number) };
            out.push((base - len as i32) as u8);
            out.extend(&magnitude.to_be_bytes()[8 - len..]);
        }
    }
}

/// The length in bytes of the variable-length integer that starts with `first`.
#[inline(always)]
pub fn vlong_size(first: u8) -> usize {
    match first as i8 {
        -112.. => 1,
        first @ -120.. => (-111 - first) as usize,
        first => (-119 - first) as usize,
    }
}

/// Removes a variable-length integer from the front of `bytes`. `None` if it is cut short.
#[inline(always)]
pub fn take_vlong(bytes: &mut &[u8]) -> Option<i64> {
    let first = *bytes.first()?;
    let magnitude = match bytes.split_off(..vlong_size(first))? {
        [_] => return Some((first as i8).into()),
        whole => whole[1..].iter().fold(0, |number, &byte| number << 8 | i64::from(byte)),
    };
    Some(if (first as i8) < -120 { !magnitude } else { magnitude })
}
