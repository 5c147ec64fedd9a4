//! Compressed streams, chosen by a file's name as Hadoop chooses them.

mod encoder;
mod framed;
mod packer;

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result};
use flate2::bufread::{MultiGzDecoder, ZlibDecoder};

use crate::base::{byte_size, excerpt};
pub use encoder::Encoder;
pub use packer::{Packer, Unpacker};

/// For anything that is unpacked in one piece.
pub const MAX_UNPACKED_BYTES: usize = 256 << 20;

fn too_large(limit: usize) -> io::Error {
    io::Error::other(format!("it unpacks to more than the limit of {}", byte_size(limit as u64)))
}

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

    /// Decompresses all the streams that follow each other in `input`.
    pub fn decoder<'a>(
        self,
        input: impl Read + Send + 'a,
    ) -> io::Result<Box<dyn Read + Send + 'a>> {
        let decoder = self.bare_decoder(BufReader::with_capacity(64 << 10, input))?;
        Ok(Box::new(Explained { codec: self, decoder }))
    }

    fn bare_decoder<'a>(
        self,
        input: impl BufRead + Send + 'a,
    ) -> io::Result<Box<dyn Read + Send + 'a>> {
        Ok(match self {
            Self::Zlib => Box::new(MultiZlibDecoder(Some(ZlibDecoder::new(input)))),
            Self::Gzip => Box::new(MultiGzDecoder::new(input)),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(input)?),
            Self::Snappy | Self::Lz4 => Box::new(framed::Decoder::new(self, input)),
        })
    }
}

/// flate2 stops after one zlib stream, where Hadoop goes on.
struct MultiZlibDecoder<R>(Option<ZlibDecoder<R>>);

impl<R: BufRead> Read for MultiZlibDecoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.0 {
            let read = decoder.read(buffer)?;
            if read > 0 || buffer.is_empty() || decoder.get_mut().fill_buf()?.is_empty() {
                return Ok(read);
            }
            self.0 = self.0.take().map(|ended| ZlibDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
}

/// Says what a decoder's terse errors mean for the user.
struct Explained<'a> {
    codec: Codec,
    decoder: Box<dyn Read + Send + 'a>,
}

impl Read for Explained<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(buffer).map_err(|error| {
            if error.raw_os_error().is_some() {
                return error;
            }
            let name = self.codec.name();
            io::Error::other(format!(
                "the {name} data is cut short or damaged ({error}). Copy the file again, or \
                 rename it if it is not {name}."
            ))
        })
    }
}
