//! Input formats: from a split to keys and values.

use anyhow::{Result, ensure};

use super::collect::Collect;
use super::composite;
use super::line_records::{LineFormat, LineRecords};
use super::settings::{known_class, number};
use super::split::{FileSplit, Split, sequence_files};
use crate::base::printable;
use crate::format::seqfile::{Kinds, Reader, Writable};
use crate::streaming::{Conf, JobConf, JoinExpression, java_string};

/// Which of Hadoop's input format classes a job uses.
#[derive(Clone, Debug)]
pub enum InputKind {
    /// TextInputFormat: offsets and lines.
    Text,
    /// KeyValueTextInputFormat: lines cut at their first separator.
    KeyValue,
    /// NLineInputFormat: offsets and lines, with this many lines in each split.
    NLine { lines: usize },
    /// CompositeInputFormat: a merge join of sorted tables.
    Composite(JoinExpression),
    /// SequenceFileInputFormat, with the classes of the first file.
    Sequence { kinds: Kinds },
    /// SequenceFileAsTextInputFormat: keys and values as Java prints them.
    SequenceAsText,
}

/// A job's `-inputformat`, with its settings.
#[derive(Clone, Debug)]
pub struct InputFormat {
    /// The class, which also decides how the input is split.
    pub kind: InputKind,
    lines: LineFormat,
}

impl InputFormat {
    /// The format that `conf` names. Like Hadoop, this writes the class's full name back to `conf`.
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
        let kind = match known_class(
            "-inputformat",
            &conf.setting(SETTING).unwrap_or_default(),
            &KNOWN,
        )? {
            "TextInputFormat" => InputKind::Text,
            "KeyValueTextInputFormat" => InputKind::KeyValue,
            "SequenceFileAsTextInputFormat" => InputKind::SequenceAsText,
            "SequenceFileInputFormat" => match sequence_files(inputs, conf)?.first() {
                Some(first) => {
                    InputKind::Sequence { kinds: Reader::open(&first.path)?.header.kinds }
                }
                None => InputKind::SequenceAsText,
            },
            "lib.NLineInputFormat" => InputKind::NLine {
                lines: number(conf, "mapreduce.input.lineinputformat.linespermap")?.unwrap_or(1),
            },
            _ => InputKind::Composite(JoinExpression::of(conf)?),
        };
        let separator =
            conf.setting("mapreduce.input.keyvaluelinerecordreader.key.value.separator");
        let lines = LineFormat {
            delimiter: conf
                .setting("textinputformat.record.delimiter")
                .filter(|text| !text.is_empty() && matches!(kind, InputKind::Text))
                .map(Vec::from),
            // Java casts the first character to a byte.
            separator: separator
                .and_then(|text| text.encode_utf16().next())
                .map_or(b'\t', |unit| unit as u8),
            too_long: number(conf, "mapreduce.input.linerecordreader.line.maxlength")?
                .unwrap_or(usize::MAX),
        };
        Ok(Self { kind, lines })
    }

    /// The classes of the keys and values that the mapper gets.
    pub fn kinds(&self) -> Kinds {
        match self.kind {
            InputKind::Text | InputKind::NLine { .. } => [Writable::Long, Writable::Text],
            InputKind::KeyValue | InputKind::Composite(_) | InputKind::SequenceAsText => {
                [Writable::Text; 2]
            }
            InputKind::Sequence { kinds } => kinds,
        }
    }

    /// Gives `collect` the split's records.
    pub fn read(&self, split: &Split, collect: &mut Collect) -> Result<()> {
        if let InputKind::Composite(expression) = &self.kind {
            let tables = split.files.iter().map(|file| LineRecords::open(file, &self.lines));
            return composite::join(expression, tables.collect::<Result<_>>()?, collect);
        }
        if matches!(self.kind, InputKind::Sequence { .. } | InputKind::SequenceAsText) {
            return self.read_sequence(&split.files[0], collect);
        }
        let mut records = LineRecords::open(&split.files[0], &self.lines)?;
        match self.kind {
            InputKind::KeyValue => while records.next_pair(|key, value| collect(key, value))? {},
            _ => {
                while records
                    .next(|offset, line| collect(&Writable::content_of(offset as i64), line))?
                {
                }
            }
        }
        Ok(())
    }

    /// Reads a split of a SequenceFile, which owns the records from its first sync mark to the
    /// first one past its end.
    fn read_sequence(&self, split: &FileSplit, collect: &mut Collect) -> Result<()> {
        let mut reader = Reader::open(&split.path)?;
        let (kinds, as_text) =
            (reader.header.kinds, matches!(self.kind, InputKind::SequenceAsText));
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
