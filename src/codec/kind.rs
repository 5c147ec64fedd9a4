//! The supported codecs, with their names, file suffixes and Hadoop classes.

use std::path::Path;

use anyhow::{Context, Result};

use crate::base::excerpt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    /// Hadoop's DefaultCodec.
    Zlib,
    Gzip,
    Bzip2,
    Zstd,
    Snappy,
    Lz4,
}

impl Codec {
    pub const ALL: [Self; 6] =
        [Self::Zlib, Self::Gzip, Self::Bzip2, Self::Zstd, Self::Snappy, Self::Lz4];

    pub fn of_file(name: &[u8]) -> Option<Self> {
        Self::ALL.into_iter().find(|codec| name.ends_with(codec.suffix().as_bytes()))
    }

    pub fn of_path(path: &Path) -> Option<Self> {
        Self::of_file(path.as_os_str().as_encoded_bytes())
    }

    pub fn of_class(class: &str) -> Result<Self> {
        let known = Self::ALL
            .into_iter()
            .find(|codec| codec.class() == class.trim().replace(".DeflateCodec", ".DefaultCodec"));
        known.with_context(|| format!("the codec {} is not supported", excerpt(class.as_bytes())))
    }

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
