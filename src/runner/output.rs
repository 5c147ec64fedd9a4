//! Output formats, part files, and the side files that tasks write themselves.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::settings::{known_class, number};
use crate::base::printable_path;
use crate::codec::{Codec, Encoder};
use crate::format::seqfile::{
    Compression, DEFAULT_INDEX_INTERVAL, Header, Kinds, MapWriter, Writable, Writer,
};
use crate::fs::{Staging, absolute};
use crate::streaming::{Conf, SUCCESS, part_name};

const WRITE_BYTES: usize = 256 << 10;

/// Which of Hadoop's output format classes a job uses, with that class's settings.
#[derive(Clone, Debug)]
enum Storage {
    Text { separator: Vec<u8>, codec: Option<Codec> },
    Sequence(Compression),
    Map { compression: Compression, index_interval: u64 },
    Nothing,
}

/// A job's `-outputformat`, with its settings.
#[derive(Clone, Debug)]
pub struct OutputFormat {
    /// The classes of the keys and values that are written.
    pub kinds: Kinds,
    storage: Storage,
    /// Whether a part is made only once it has a record.
    is_lazy: bool,
}

impl OutputFormat {
    /// The format that `conf` names, for records of `kinds`. `is_lazy` is `-lazyOutput`.
    pub fn new(conf: &dyn Conf, kinds: Kinds, is_lazy: bool) -> Result<Self> {
        const COMPRESS: &str = "mapreduce.output.fileoutputformat.compress";
        const KNOWN: [&str; 4] = [
            "TextOutputFormat",
            "SequenceFileOutputFormat",
            "MapFileOutputFormat",
            "lib.NullOutputFormat",
        ];
        let (codec_setting, type_setting) =
            (format!("{COMPRESS}.codec"), format!("{COMPRESS}.type"));
        let codec = conf
            .setting(&codec_setting)
            .map_or(Ok(Codec::Zlib), |class| Codec::of_class(&class).context(codec_setting));
        let codec = (conf.flag(COMPRESS) == Some(true)).then_some(codec).transpose()?;
        let compression = || match (codec, conf.setting(&type_setting).unwrap_or("RECORD".into())) {
            (None, _) => Ok(Compression::None),
            (Some(_), name) if name != name.to_uppercase() => {
                bail!("{type_setting} must be NONE, RECORD or BLOCK")
            }
            (Some(codec), name) => Compression::parse(&name, codec).context(type_setting.clone()),
        };
        let class = conf.setting("mapred.output.format.class").unwrap_or_default();
        let storage = match known_class("-outputformat", &class, &KNOWN)? {
            "TextOutputFormat" => {
                let separator = conf.setting("mapreduce.output.textoutputformat.separator");
                Storage::Text { separator: separator.unwrap_or("\t".into()).into(), codec }
            }
            "SequenceFileOutputFormat" => Storage::Sequence(compression()?),
            "MapFileOutputFormat" => Storage::Map {
                compression: compression()?,
                index_interval: number(conf, "io.map.index.interval")?
                    .unwrap_or(DEFAULT_INDEX_INTERVAL),
            },
            _ => Storage::Nothing,
        };
        Ok(Self { kinds, storage, is_lazy })
    }

    /// Whether the files record the classes of their keys and values, as SequenceFiles do.
    pub fn stores_classes(&self) -> bool {
        matches!(self.storage, Storage::Sequence(_) | Storage::Map { .. })
    }
}

enum PartWriter<'a> {
    Text { file: Box<Encoder<File>>, separator: &'a [u8], pending: Vec<u8> },
    Sequence(Box<Writer<File>>),
    Map(Box<MapWriter>),
    Nothing,
}

/// The writer of one task's `part-NNNNN`. It must be ended with [`Part::finish`].
pub struct Part<'a> {
    format: &'a OutputFormat,
    /// The part's path, without a codec's suffix.
    path: PathBuf,
    writer: Option<PartWriter<'a>>,
    /// How many records have been written.
    pub records: u64,
}

impl<'a> Part<'a> {
    /// Prepares part `number` in `folder`. The file is created with the first record.
    pub fn new(format: &'a OutputFormat, folder: &Path, number: usize) -> Self {
        Self { format, path: folder.join(part_name(number)), writer: None, records: 0 }
    }

    #[cold]
    fn create(&self) -> Result<PartWriter<'a>> {
        let header = |compression| Header::new(self.format.kinds, compression);
        Ok(match &self.format.storage {
            Storage::Text { separator, codec } => {
                let path = self.path.with_extension(codec.map_or("", |codec| &codec.suffix()[1..]));
                PartWriter::Text {
                    file: Encoder::new(*codec, File::create_new(path)?)?.into(),
                    separator,
                    pending: Vec::new(),
                }
            }
            &Storage::Sequence(compression) => PartWriter::Sequence(
                Writer::new(header(compression), File::create_new(&self.path)?).into(),
            ),
            &Storage::Map { compression, index_interval } => {
                fs::create_dir(&self.path)?;
                PartWriter::Map(
                    MapWriter::create(&self.path, header(compression), index_interval)?.into(),
                )
            }
            Storage::Nothing => PartWriter::Nothing,
        })
    }

    /// Appends a record, given as the contents of its key and value.
    #[inline]
    pub fn write(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        self.records += 1;
        if self.writer.is_none() {
            self.writer = Some(self.create().context(WRITE_FAILED)?);
        }
        match &mut self.writer {
            Some(PartWriter::Text { file, separator, pending }) => {
                write_line(self.format.kinds, key, separator, value, pending)?;
                if pending.len() >= WRITE_BYTES {
                    file.write_all(pending).context(WRITE_FAILED)?;
                    pending.clear();
                }
                Ok(())
            }
            Some(PartWriter::Sequence(writer)) => writer.append(key, value).context(WRITE_FAILED),
            Some(PartWriter::Map(writer)) => writer.append(key, value).context(WRITE_FAILED),
            Some(PartWriter::Nothing) | None => Ok(()),
        }
    }

    /// Completes the file. A part without records is created now, unless the output is lazy.
    pub fn finish(mut self) -> Result<()> {
        let mut finish = || match self
            .writer
            .take()
            .map(Ok)
            .or_else(|| (!self.format.is_lazy).then(|| self.create()))
            .transpose()?
        {
            Some(PartWriter::Text { mut file, pending, .. }) => {
                Ok(file.write_all(&pending).and_then(|()| file.finish()).map(drop)?)
            }
            Some(PartWriter::Sequence(writer)) => writer.finish().map(drop),
            Some(PartWriter::Map(writer)) => writer.finish(),
            Some(PartWriter::Nothing) | None => Ok(()),
        };
        finish().context(WRITE_FAILED)
    }
}

#[inline]
fn write_line(
    kinds: Kinds,
    key: &[u8],
    separator: &[u8],
    value: &[u8],
    out: &mut Vec<u8>,
) -> Result<()> {
    match kinds {
        [Writable::Null, Writable::Null] => return Ok(()),
        [Writable::Null, kind] => kind.display(value, out)?,
        [kind, Writable::Null] => kind.display(key, out)?,
        [key_kind, value_kind] => {
            key_kind.display(key, out)?;
            out.extend_from_slice(separator);
            value_kind.display(value, out)?;
        }
    }
    out.push(b'\n');
    Ok(())
}

const WRITE_FAILED: &str = "cannot write the task's part in -output";

/// The absolute path of `-output`, which must not exist yet.
pub fn destination(output: &str) -> Result<PathBuf> {
    let path = absolute(output).context("-output")?;
    Staging::require_free(&path)?;
    Ok(path)
}

/// The folder for the files that a task writes itself. They join the parts if the task succeeds.
pub fn side_folder(staged: &Path, attempt: &str) -> PathBuf {
    staged.join("_temporary").join(attempt)
}

/// Moves a task's side files into the staged output. Fails if a name is taken.
pub fn commit_side_files(from: &Path, to: &Path) -> std::io::Result<()> {
    if !from.exists() {
        return Ok(());
    }
    for entry in fs::read_dir(from)? {
        let (from, to) = entry.map(|entry| (entry.path(), to.join(entry.file_name())))?;
        if from.is_dir() {
            fs::create_dir_all(&to)?;
            commit_side_files(&from, &to)?;
        } else if to.exists() {
            let name = printable_path(to.file_name().unwrap_or_default().as_ref());
            return Err(std::io::Error::other(format!(
                "the side file {name} has the name of other output; give it one of its own"
            )));
        } else {
            fs::rename(from, to)?;
        }
    }
    Ok(())
}

/// Removes the side folders from the staged output, and writes `_SUCCESS` if `marks_success`.
pub fn mark_complete(staged: &Path, marks_success: bool) -> Result<()> {
    let temporary = staged.join("_temporary");
    if temporary.exists() {
        fs::remove_dir_all(temporary)?;
    }
    if marks_success {
        File::create(staged.join(SUCCESS)).context("cannot write _SUCCESS")?;
    }
    Ok(())
}
