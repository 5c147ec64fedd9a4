//! Writes a stream in a codec, at Hadoop's default level.

use std::io::{self, Write};

use super::framed;
use super::kind::Codec;

pub enum Encoder<W: Write> {
    Plain(W),
    Zlib(flate2::write::ZlibEncoder<W>),
    Gzip(flate2::write::GzEncoder<W>),
    Bzip2(bzip2::write::BzEncoder<W>),
    Zstd(zstd::Encoder<'static, W>),
    /// Each write becomes blocks of its own.
    Framed(Codec, W),
}

impl<W: Write> Encoder<W> {
    pub fn new(codec: Option<Codec>, out: W) -> io::Result<Self> {
        Ok(match codec {
            None => Self::Plain(out),
            Some(codec @ (Codec::Snappy | Codec::Lz4)) => Self::Framed(codec, out),
            Some(Codec::Zlib) => {
                Self::Zlib(flate2::write::ZlibEncoder::new(out, Default::default()))
            }
            Some(Codec::Gzip) => Self::Gzip(flate2::write::GzEncoder::new(out, Default::default())),
            Some(Codec::Bzip2) => {
                Self::Bzip2(bzip2::write::BzEncoder::new(out, bzip2::Compression::best()))
            }
            Some(Codec::Zstd) => {
                Self::Zstd(zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?)
            }
        })
    }

    pub fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Plain(out) => out.write_all(bytes),
            Self::Framed(codec, out) => framed::write(*codec, bytes, out),
            Self::Zlib(out) => out.write_all(bytes),
            Self::Gzip(out) => out.write_all(bytes),
            Self::Bzip2(out) => out.write_all(bytes),
            Self::Zstd(out) => out.write_all(bytes),
        }
    }

    /// Ends the stream. Dropping an encoder would lose any error.
    pub fn finish(self) -> io::Result<W> {
        match self {
            Self::Plain(out) | Self::Framed(_, out) => Ok(out),
            Self::Zlib(out) => out.finish(),
            Self::Gzip(out) => out.finish(),
            Self::Bzip2(out) => out.finish(),
            Self::Zstd(out) => out.finish(),
        }
    }
}
