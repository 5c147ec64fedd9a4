//! Input formats: from a split to keys and values.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use anyhow::{Context, Result, bail, ensure};

use super::plan::{known_class, number};
use super::splits::{FileSplit, Split, sequence_files};
use super::{Collect, composite};
use crate::base::{printable, printable_path};
use crate::codec::Codec;
use crate::format::seqfile::{Kinds, Reader, Writable};
use crate::format::text::BOM;
use crate::streaming::{Conf, JobConf, JoinExpression, Lines, java_string};

#[derive(Clone, Debug)]
pub enum Reading {
    Text { delimiter: Option<Vec<u8>> },
    KeyValue,
    NLine { lines: usize },
    Composite(JoinExpression),
    Sequence { kinds: Kinds },
    SequenceAsText,
}

#[derive(Clone, Debug)]
pub struct InputFormat {
    pub reading: Reading,
    separator: u8,
    /// A line of this length or more, its ending included, is skipped.
    too_long: usize,
}

impl InputFormat {
    /// Also writes the class's whole name into `conf`, as Hadoop does.
    pub fn new(conf: &mut JobConf, inputs: &[String]) -> Result<Self> {
        const SETTING: &str = "mapred.input.format.class";
        const KNOWN: [&str; 6] = [
            "SequenceFileInputFormat",
            "SequenceFileAsTextInputFormat",
            "TextInputFormat",
            "KeyValueTextInputFormat",
            "lib.NLineInputFormat",
            "join.CompositeInputFormat",
        ];
        let given = conf.setting(SETTING).unwrap_or_default();
        if KNOWN.contains(&given.as_str()) && !given.contains('.') {
            conf.set(SETTING, format!("org.apache.hadoop.mapred.{given}"));
        }
        let reading = match known_class(
            "-inputformat",
            &conf.setting(SETTING).unwrap_or_default(),
            &KNOWN,
        )? {
            "TextInputFormat" => Reading::Text {
                delimiter: conf
                    .setting("textinputformat.record.delimiter")
                    .filter(|text| !text.is_empty())
                    .map(Vec::from),
            },
            "KeyValueTextInputFormat" => Reading::KeyValue,
            "SequenceFileAsTextInputFormat" => Reading::SequenceAsText,
            "SequenceFileInputFormat" => match sequence_files(inputs, conf)?.first() {
                Some(first) => Reading::Sequence { kinds: Reader::open(&first.path)?.header.kinds },
                None => Reading::SequenceAsText,
            },
            "lib.NLineInputFormat" => Reading::NLine {
                lines: number(conf, "mapreduce.input.lineinputformat.linespermap")?.unwrap_or(1),
            },
            _ => Reading::Composite(JoinExpression::of(conf)?),
        };
        let separator =
            conf.setting("mapreduce.input.keyvaluelinerecordreader.key.value.separator");
        Ok(Self {
            reading,
            // Java casts the first character to a byte.
            separator: separator
                .and_then(|text| text.encode_utf16().next())
                .map_or(b'\t', |unit| unit as u8),
            too_long: number(conf, "mapreduce.input.linerecordreader.line.maxlength")?
                .unwrap_or(usize::MAX),
        })
    }

    pub fn kinds(&self) -> Kinds {
        match self.reading {
            Reading::Text { .. } | Reading::NLine { .. } => [Writable::Long, Writable::Text],
            Reading::KeyValue | Reading::Composite(_) | Reading::SequenceAsText => {
                [Writable::Text; 2]
            }
            Reading::Sequence { kinds } => kinds,
        }
    }

    /// Gives `collect` the split's records.
    pub fn read(&self, split: &Split, collect: &mut Collect) -> Result<()> {
        if let Reading::Composite(expression) = &self.reading {
            let tables = split.files.iter().map(|file| LineRecords::open(file, self));
            return composite::join(expression, tables.collect::<Result<_>>()?, collect);
        }
        if matches!(self.reading, Reading::Sequence { .. } | Reading::SequenceAsText) {
            return self.read_sequence(&split.files[0], collect);
        }
        let mut records = LineRecords::open(&split.files[0], self)?;
        match self.reading {
            Reading::KeyValue => while records.next_pair(|key, value| collect(key, value))? {},
            _ => {
                while records
                    .next(|offset, line| collect(&Writable::content_of(offset as i64), line))?
                {
                }
            }
        }
        Ok(())
    }

    /// A split owns the records from its first sync mark to the first one past its end.
    fn read_sequence(&self, split: &FileSplit, collect: &mut Collect) -> Result<()> {
        let mut reader = Reader::open(&split.path)?;
        let (kinds, as_text) =
            (reader.header.kinds, matches!(self.reading, Reading::SequenceAsText));
        ensure!(
            !kinds.contains(&Writable::Other) && (as_text || kinds == self.kinds()),
            "-inputformat: the classes of this file, {}, are not supported or not those of the first file",
            printable(reader.header.classes.join(" and ").as_bytes())
        );
        let end = split.start + split.length;
        reader.seek_sync(split.start)?;
        let (mut is_first, mut texts) = (true, [Vec::new(), Vec::new()]);
        while reader.advance()?
            && !(reader.position() >= end && (is_first || reader.follows_sync()))
        {
            is_first = false;
            let (key, value) = reader.record()?;
            if as_text {
                for (text, (kind, content)) in
                    texts.iter_mut().zip(kinds.into_iter().zip([key, value]))
                {
                    text.clear();
                    kind.display(content, text)?;
                }
                collect(java_string(&texts[0]).as_bytes(), java_string(&texts[1]).as_bytes())?;
            } else {
                collect(key, value)?;
            }
        }
        Ok(())
    }
}

/// The lines that a split owns: those that start after its start and up to its end.
pub struct LineRecords<'a> {
    lines: Lines<Box<dyn Read + Send>>,
    split: &'a FileSplit,
    format: &'a InputFormat,
    position: u64,
    /// The last offset at which one of its lines can start.
    last_start: u64,
}

impl<'a> LineRecords<'a> {
    pub fn open(split: &'a FileSplit, format: &'a InputFormat) -> Result<Self> {
        let delimiter = match &format.reading {
            Reading::Text { delimiter } => delimiter.as_deref(),
            _ => None,
        };
        let open = || -> Result<Self> {
            let mut file = File::open(&split.path)?;
            file.seek(SeekFrom::Start(split.start))?;
            // A delimiter that straddles the end is invisible to the next split.
            let last_start = split.start
                + split.length
                + delimiter.map_or(0, |delimiter| delimiter.len() as u64 - 1);
            let (stream, last_start): (Box<dyn Read + Send>, _) = match Codec::of_path(&split.path)
            {
                Some(codec) if split.start > 0 => bail!("a {} file cannot be split", codec.name()),
                Some(codec) => (codec.decoder(file)?, u64::MAX),
                None => (Box::new(file), last_start),
            };
            let mut records = Self {
                lines: Lines::new(stream, delimiter),
                split,
                format,
                position: split.start,
                last_start,
            };
            if split.start > 0 {
                records.position += records.lines.next_line()?.map_or(0, |(_, len)| len as u64);
            }
            Ok(records)
        };
        open().with_context(|| format!("cannot read {}", printable_path(&split.path)))
    }

    /// Gives `take` the next line and its offset. Returns false at the split's end.
    #[inline]
    fn next(&mut self, take: impl FnOnce(u64, &[u8]) -> Result<()>) -> Result<bool> {
        while self.position <= self.last_start {
            let offset = self.position;
            let place = || format!("{}, at byte {offset}", printable_path(&self.split.path));
            let Some((mut line, mut len)) = self.lines.next_line().with_context(place)? else {
                break;
            };
            self.position += len as u64;
            if let Some(rest) = line.strip_prefix(BOM).filter(|_| offset == 0) {
                (line, len) = (rest, len - BOM.len());
            }
            if (1..self.format.too_long).contains(&len) {
                return take(offset, line).map(|()| true);
            }
        }
        Ok(false)
    }

    /// Gives `take` the next line, cut at its first separator.
    #[inline]
    pub fn next_pair(&mut self, take: impl FnOnce(&[u8], &[u8]) -> Result<()>) -> Result<bool> {
        let separator = self.format.separator;
        self.next(|_, line| match memchr::memchr(separator, line) {
            Some(at) => take(&line[..at], &line[at + 1..]),
            None => take(line, b""),
        })
    }
}
