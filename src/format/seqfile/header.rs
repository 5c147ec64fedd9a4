//! The header of a SequenceFile, and the sync mark that it defines.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};

use super::input::Input;
use super::writable::{Kinds, Writable};
use crate::codec::Codec;

/// The first bytes of a SequenceFile. They end in the version, 6, which Hadoop has written since
/// 2007.
pub const MAGIC: &[u8; 4] = b"SEQ\x06";

/// The bytes that precede a sync mark, in place of a record's length.
pub const SYNC_ESCAPE: [u8; 4] = [0xff; 4];
/// The length of a sync mark, without its escape.
pub const SYNC_BYTES: usize = 16;

/// The largest size of the class names and the metadata together.
const MAX_HEADER_BYTES: u64 = 16 << 20;

/// Which parts of a SequenceFile are compressed, and with which codec.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// Nothing is compressed.
    None,
    /// Each value is compressed on its own.
    Record(Codec),
    /// The keys of many records are compressed together, and so are their values.
    Block(Codec),
}

impl Compression {
    /// The codec, unless nothing is compressed.
    pub fn codec(self) -> Option<Codec> {
        match self {
            Self::None => None,
            Self::Record(codec) | Self::Block(codec) => Some(codec),
        }
    }

    /// The word for it in options and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Record(_) => "record",
            Self::Block(_) => "block",
        }
    }

    /// The compression with this [`Compression::name`], in any case.
    pub fn parse(name: &str, codec: Codec) -> Result<Self> {
        let all = [Self::None, Self::Record(codec), Self::Block(codec)];
        all.into_iter()
            .find(|known| known.name().eq_ignore_ascii_case(name))
            .context("give none, record or block")
    }
}

/// What a SequenceFile says about itself before its first record.
#[derive(Clone, Debug)]
pub struct Header {
    /// The fully qualified Java classes of the keys and the values.
    pub classes: [String; 2],
    /// The same classes, as far as they are known here.
    pub kinds: Kinds,
    /// How the records are compressed.
    pub compression: Compression,
    /// Names and values, in file order.
    pub metadata: Vec<(Vec<u8>, Vec<u8>)>,
    /// The file's sync mark, by which a reader finds a record boundary from any offset.
    pub(super) sync: [u8; SYNC_BYTES],
}

impl Header {
    /// A header without metadata and with a new sync mark.
    pub fn new(kinds: Kinds, compression: Compression) -> Self {
        // The mark is random, so that it is not among the data even if that is other SequenceFiles.
        let random =
            || u128::from(ahash::RandomState::new().hash_one(std::time::SystemTime::now()));
        let sync = (random() << 64 | random()).to_le_bytes();
        Self { classes: kinds.map(Writable::class), kinds, compression, metadata: Vec::new(), sync }
    }

    /// The value of the first metadata entry with this name.
    pub fn metadata(&self, name: &str) -> Option<&[u8]> {
        self.metadata
            .iter()
            .find(|(own, _)| own == name.as_bytes())
            .map(|(_, value)| value.as_slice())
    }

    /// Parses the header at the start of `input`.
    pub(super) fn read(input: &mut Input<impl Read>) -> Result<Self> {
        match input.peek(MAGIC.len())? {
            magic if magic == MAGIC => drop(input.take(MAGIC.len())?),
            [b'S', b'E', b'Q', version @ ..32] => {
                bail!("this is a SequenceFile of version {version}, and only version 6 can be read")
            }
            _ => bail!("this is not a SequenceFile: it does not start with SEQ"),
        }
        let text = |input: &mut Input<_>| {
            let len = input.length()?;
            ensure!(
                input.offset + len as u64 <= MAX_HEADER_BYTES,
                "the header is damaged, or longer than the limit of 16 MiB"
            );
            Ok(input.take(len)?.to_vec())
        };
        let name = |input: &mut Input<_>| {
            text(input).map(|name| String::from_utf8_lossy(&name).into_owned())
        };
        let classes = [name(input)?, name(input)?];
        let compression = match input.array()? {
            [0, 0] => Compression::None,
            [1, 0] => Compression::Record(Codec::of_class(&name(input)?)?),
            [1, 1] => Compression::Block(Codec::of_class(&name(input)?)?),
            _ => bail!("the header is damaged where it names the compression"),
        };
        let pairs = u32::from_be_bytes(input.array()?);
        ensure!(
            pairs <= 100_000,
            "the header is damaged, or has more than the limit of 100000 metadata entries"
        );
        let metadata =
            (0..pairs).map(|_| Ok((text(input)?, text(input)?))).collect::<Result<_>>()?;
        Ok(Self {
            kinds: classes.each_ref().map(|class| Writable::of_class(class)),
            classes,
            compression,
            metadata,
            sync: input.array()?,
        })
    }

    /// Appends the header's stored form.
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.extend(MAGIC);
        self.classes.iter().for_each(|class| Writable::Text.serialise(class.as_bytes(), out));
        out.extend(
            [
                self.compression != Compression::None,
                matches!(self.compression, Compression::Block(_)),
            ]
            .map(u8::from),
        );
        self.compression
            .codec()
            .into_iter()
            .for_each(|codec| Writable::Text.serialise(codec.class().as_bytes(), out));
        out.extend((self.metadata.len() as u32).to_be_bytes());
        self.metadata
            .iter()
            .flat_map(|(name, value)| [name, value])
            .for_each(|text| Writable::Text.serialise(text, out));
        out.extend(self.sync);
    }
}
