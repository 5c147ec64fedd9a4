//! The `-k` options of Hadoop's KeyFieldBasedPartitioner and KeyFieldBasedComparator.

use std::ops::Range;

use anyhow::{Context, Result};

use super::conf::Conf;
use crate::base::excerpt;

/// One `-kF.C,F.C` option. Fields and characters count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyRange {
    /// The first field, and the first character in it.
    pub start: (usize, usize),
    /// The last field and character. Field 0 means the key's end, and character 0 the field's end.
    pub end: (usize, usize),
    /// Whether the range compares as a number (`n`).
    pub numeric: bool,
    /// Whether the range sorts in descending order (`r`).
    pub reverse: bool,
}

impl KeyRange {
    /// The whole key, as ascending bytes.
    pub const WHOLE: Self = Self { start: (1, 1), end: (0, 0), numeric: false, reverse: false };

    fn parse(text: &str) -> Option<Self> {
        let mut range = Self::WHOLE;
        let mut position = |text: &str, default_character| {
            let numbers = text.trim_end_matches(['n', 'r']);
            range.numeric |= text[numbers.len()..].contains('n');
            range.reverse |= text[numbers.len()..].contains('r');
            match numbers.split_once('.') {
                Some((field, character)) => Some((field.parse().ok()?, character.parse().ok()?)),
                None => Some((numbers.parse().ok()?, default_character)),
            }
        };
        let (start, end) = text.split_once(',').unwrap_or((text, "0"));
        (range.start, range.end) = (position(start, 1)?, position(end, 0)?);
        (range.start.0 > 0 && range.start.1 > 0).then_some(range)
    }
}

/// The parts of a key that a partitioner or a comparator looks at.
#[derive(Clone, Debug)]
pub struct KeyFields {
    /// The `-k` ranges, most significant first.
    pub ranges: Vec<KeyRange>,
    /// The bytes between a key's fields.
    pub separator: Vec<u8>,
}

impl KeyFields {
    /// Reads the options that `setting` holds.
    pub fn of(conf: &dyn Conf, setting: &str) -> Result<Self> {
        let options = conf.setting(setting).unwrap_or_default();
        let (mut ranges, mut global) = (Vec::new(), KeyRange::WHOLE);
        let mut words = options.split_ascii_whitespace();
        while let Some(word) = words.next() {
            global.numeric |= matches!(word, "-n" | "-nr");
            global.reverse |= matches!(word, "-r" | "-nr");
            if let Some(range) = word
                .strip_prefix("-k")
                .and_then(|rest| if rest.is_empty() { words.next() } else { Some(rest) })
            {
                let problem = || {
                    format!(
                        "{setting}: {} is not of the form -kF[.C][nr][,F[.C][nr]]",
                        excerpt(word.as_bytes())
                    )
                };
                ranges.push(KeyRange::parse(range).with_context(problem)?);
            }
        }
        if ranges.is_empty() && !options.is_empty() {
            ranges.push(global);
        }
        for range in ranges.iter_mut().filter(|range| !range.numeric && !range.reverse) {
            (range.numeric, range.reverse) = (global.numeric, global.reverse);
        }
        let separator =
            conf.setting("mapreduce.map.output.key.field.separator").unwrap_or("\t".into());
        Ok(Self { ranges, separator: separator.into() })
    }

    /// Where `range` lies in `key`, or `None` if the key ends before it.
    #[inline]
    pub fn locate(&self, range: &KeyRange, key: &[u8]) -> Option<Range<usize>> {
        let start = self.field(key, range.start.0)?.start + range.start.1 - 1;
        let end = match (range.end.0 > 0).then(|| self.field(key, range.end.0)).flatten() {
            Some(field) if range.end.1 == 0 => field.end,
            Some(field) => field.start + range.end.1,
            None => key.len(),
        };
        (start < key.len()).then(|| start..end.clamp(start, key.len()))
    }

    /// Where field `number` lies in `key`, by Hadoop's arithmetic.
    ///
    /// Hadoop resumes its search one byte into a separator, and still adds the separator's whole
    /// length to its position. A separator of several bytes thus shifts every later field.
    #[inline]
    fn field(&self, key: &[u8], number: usize) -> Option<Range<usize>> {
        let next_separator = |from: usize| match self.separator[..] {
            [byte] => key[from..].iter().position(|&own| own == byte),
            _ => memchr::memmem::find(&key[from..], &self.separator),
        };
        let (mut searched, mut position) = (0, 0);
        for _ in 1..number {
            let len = next_separator(searched)?;
            searched += len + 1;
            position += len + self.separator.len();
        }
        Some(position..position + next_separator(searched).unwrap_or(key.len() - searched))
    }
}
