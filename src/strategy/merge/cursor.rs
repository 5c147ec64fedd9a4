//! One side of a merge: its batches, checked for order and for their place among the parts.

use std::cmp::Ordering;
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::thread::Scope;

use anyhow::Result;

use super::rule::{PARTITION_ALIKE, Rule};
use crate::base::{Error, NotMergeable, Piece, Side};
use crate::format::text::Block;
use crate::join::{Batch, BatchDecoder, Counts, JoinSpec};
use crate::schema::{KeyRules, is_number};
use crate::source::Source;

/// How many batches a reading thread may be ahead.
const BATCHES_AHEAD: usize = 8;

/// Reads one side's batches, and fails at a key that is out of order or in the wrong part.
pub struct Checker<'a> {
    source: &'a mut dyn Source,
    step: usize,
    side: Side,
    decoder: &'a BatchDecoder,
    rule: &'a Rule,
    block: Block,
    last_key: Vec<u8>,
}

impl<'a> Checker<'a> {
    /// A checker of `source`, which is `side` of the join `spec`.
    pub fn new(
        source: &'a mut dyn Source,
        decoder: &'a BatchDecoder,
        rule: &'a Rule,
        spec: &JoinSpec,
        side: Side,
    ) -> Self {
        Self {
            source,
            step: spec.earlier_steps.len(),
            side,
            decoder,
            rule,
            block: Block::default(),
            last_key: Vec::new(),
        }
    }

    /// Fills `batch`, or returns `None` at the side's end.
    pub fn next(&mut self, batch: &mut Batch) -> Result<Option<Counts>> {
        batch.give_back_if_long(&mut self.block);
        if !self.source.next_block(&mut self.block)? {
            return Ok(None);
        }
        let counts = self.decoder.decode(&mut self.block, batch)?;
        let mut last = Piece::new(&self.last_key);
        for (row, key) in batch.keys().iter().enumerate().filter(|(_, key)| !key.is_empty()) {
            if key.compare(last) == Ordering::Less {
                let rules = &self.decoder.keys;
                let cause = format!(
                    "the input is not sorted: the key {} comes after {}",
                    rules.show(key.bytes()),
                    rules.show(last.bytes())
                );
                return Err(self.not_mergeable(
                    batch,
                    row,
                    cause,
                    how_to_sort(rules, last.bytes(), key.bytes()),
                ));
            }
            last = key;
        }
        self.last_key = last.bytes().to_vec();
        match self.rule.first_misplaced(batch, &self.decoder.keys) {
            Some((row, cause)) => Err(self.not_mergeable(batch, row, cause, PARTITION_ALIKE)),
            None => Ok(Some(counts)),
        }
    }

    fn not_mergeable(&self, batch: &Batch, row: usize, cause: String, fix: &str) -> anyhow::Error {
        let facts = NotMergeable { step: self.step, side: self.side, cause, fix: fix.into() };
        anyhow::Error::from(Error::NotMergeable(facts)).context(batch.rows().place(row))
    }
}

/// The advice for a side in which `key` wrongly follows `before`.
fn how_to_sort(rules: &KeyRules, before: &[u8], key: &[u8]) -> &'static str {
    let (earlier, later) = (rules.values_of(before), rules.values_of(key));
    let differing = earlier.iter().zip(&later).find(|(earlier, later)| earlier != later);
    let numeric = KeyRules { numeric: true, ..rules.clone() };
    match differing {
        _ if rules.numeric => {
            "With --numeric, sort with `LC_ALL=C sort -n` by the key fields, numbers before other text."
        }
        Some((a, b))
            if is_number(a)
                && is_number(b)
                && numeric.key_of(&earlier) < numeric.key_of(&later) =>
        {
            "They are in order as numbers: give --numeric, or sort both sides as text."
        }
        _ if rules.ignore_case => {
            "With --ignore-case, sort with `LC_ALL=C sort -f -t DELIMITER -kN,N` by the key fields."
        }
        _ => {
            "Sort by the bytes of the key fields, not by a locale's rules: `LC_ALL=C sort -t DELIMITER -kN,N`."
        }
    }
}

/// Where a cursor gets its batches.
enum Reader<'a> {
    /// The merging thread reads them itself.
    Inline(Box<Checker<'a>>),
    /// Another thread reads ahead. It sends `filled` batches, and gets `used` ones back.
    Thread { filled: Receiver<Result<(Batch, Counts)>>, used: Sender<Batch> },
}

/// The current batch of one side of a merge.
pub struct Cursor<'a> {
    /// The source of further batches, or `None` once the side has ended.
    reader: Option<Reader<'a>>,
    batch: Batch,
}

impl<'a> Cursor<'a> {
    /// A cursor before the first batch. If it is `threaded`, a thread in `scope` reads ahead.
    pub fn start(scope: &'a Scope<'a, '_>, mut checker: Checker<'a>, threaded: bool) -> Self {
        if !threaded {
            return Self { reader: Some(Reader::Inline(checker.into())), batch: Batch::default() };
        }
        let ((to_cursor, filled), (used, from_cursor)) = (sync_channel(BATCHES_AHEAD), channel());
        scope.spawn(move || {
            loop {
                let mut batch = from_cursor.try_recv().unwrap_or_default();
                let Some(result) = checker.next(&mut batch).transpose() else { return };
                let (failed, is_long) = (result.is_err(), batch.is_long());
                if to_cursor.send(result.map(|counts| (batch, counts))).is_err() || failed {
                    return;
                }
                // Nothing more is read until a long batch has been used and has come back.
                if is_long && !from_cursor.iter().any(|batch: Batch| batch.is_long()) {
                    return;
                }
            }
        });
        Self { reader: Some(Reader::Thread { filled, used }), batch: Batch::default() }
    }

    /// The current batch. It means nothing once the side has ended.
    pub fn batch(&self) -> &Batch {
        &self.batch
    }

    /// Whether [`Cursor::advance`] has found no further batch.
    pub fn has_ended(&self) -> bool {
        self.reader.is_none()
    }

    /// Moves on to the next batch, or to the end, and returns what reading it counted.
    pub fn advance(&mut self) -> Result<Counts> {
        let counts = match &mut self.reader {
            None => None,
            Some(Reader::Inline(checker)) => checker.next(&mut self.batch)?,
            Some(Reader::Thread { filled, used }) => {
                let _ = used.send(std::mem::take(&mut self.batch));
                filled.recv().ok().transpose()?.map(|(batch, counts)| {
                    self.batch = batch;
                    counts
                })
            }
        };
        if counts.is_none() {
            self.reader = None;
        }
        Ok(counts.unwrap_or_default())
    }
}
