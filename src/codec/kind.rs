//! The supported codecs, with their names, file suffixes and Hadoop classes.

use std::path::Path;

use anyhow::{Context, Result};

use crate::base::excerpt;

/// A compression format, in the form that Hadoop's codec class reads and writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    /// A zlib stream, which is Hadoop's DefaultCodec.
    Zlib,
    /// One or more gzip members.
    Gzip,
    /// One or more bzip2 streams.
    Bzip2,
    /// One or more Zstandard frames.
    Zstd,
    /// Raw Snappy in Hadoop's block framing, which the snappy tools do not write.
    Snappy,
    /// LZ4 blocks in Hadoop's block framing, which the lz4 tool does not write.
    Lz4,
}

impl Codec {
    /// Every codec, for searches by name or suffix.
    pub const ALL: [Self; 6] =
        [Self::Zlib, Self::Gzip, Self::Bzip2, Self::Zstd, Self::Snappy, Self::Lz4];

    /// The codec that a file name's suffix stands for. `None` means uncompressed.
    pub fn of_file(name: &[u8]) -> Option<Self> {
        Self::ALL.into_iter().find(|codec| name.ends_with(codec.suffix().as_bytes()))
    }

    /// [`Codec::of_file`] for a local path.
    pub fn of_path(path: &Path) -> Option<Self> {
        Self::of_file(path.as_os_str().as_encoded_bytes())
    }

    /// The codec with this fully qualified Java class. DeflateCodec is an alias of DefaultCodec.
    pub fn of_class(class: &str) -> Result<Self> {
        let known = Self::ALL
            .into_iter()
            .find(|codec| codec.class() == class.trim().replace(".DeflateCodec", ".DefaultCodec"));
        known.with_context(|| format!("the codec {} is not supported", excerpt(class.as_bytes())))
    }

    /// The fully qualified name of Hadoop's class.
    pub fn class(self) -> String {
        let name = match self {
            Self::Zlib => "Default",
            Self::Gzip => "Gzip",
            Self::Bzip2 => "BZip2",
            Self::Zstd => "ZStandard",
            Self::Snappy => "Snappy",
            Self::Lz4 => "Lz4",
        };
        format!("org.apache.hadoop.io.compress.{name}Codec")
    }

    /// The file suffix, with its dot.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Zlib => ".deflate",
            Self::Gzip => ".gz",
            Self::Bzip2 => ".bz2",
            Self::Zstd => ".zst",
            Self::Snappy => ".snappy",
            Self::Lz4 => ".lz4",
        }
    }

    /// The name that messages use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Zlib => "zlib",
            Self::Gzip => "gzip",
            Self::Bzip2 => "bzip2",
            Self::Zstd => "zstd",
            Self::Snappy => "Snappy",
            Self::Lz4 => "LZ4",
        }
    }
}
