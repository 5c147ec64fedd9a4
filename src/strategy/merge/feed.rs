//! One side of a merge: its batches, checked for order and for their place among the parts.

use std::cmp::Ordering;
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::thread::Scope;

use anyhow::{Error, Result};

use super::rule::Rule;
use crate::base::Piece;
use crate::format::text::Block;
use crate::join::{Batch, BatchDecoder, Counts, Settings};
use crate::schema::{KeyRules, is_number};
use crate::source::FileSource;
use crate::streaming::Remedy;

/// How many batches a reading thread may be ahead.
const AHEAD: usize = 8;

pub struct Checker<'a> {
    source: FileSource,
    decoder: &'a BatchDecoder,
    rule: &'a Rule,
    block: Block,
    last_key: Vec<u8>,
}

impl<'a> Checker<'a> {
    pub fn new(source: FileSource, decoder: &'a BatchDecoder, rule: &'a Rule) -> Self {
        Self { source, decoder, rule, block: Block::default(), last_key: Vec::new() }
    }

    /// Fills `batch`, or returns `None` at the side's end.
    pub fn next(&mut self, batch: &mut Batch) -> Result<Option<Counts>> {
        if !self.source.next_block(&mut self.block)? {
            return Ok(None);
        }
        let counts = self.decoder.decode(&mut self.block, batch)?;
        let mut last = Piece::new(&self.last_key);
        for (row, key) in batch.keys().iter().enumerate().filter(|(_, key)| !key.is_empty()) {
            if key.compare(last) == Ordering::Less {
                return Err(out_of_order(
                    &self.decoder.keys,
                    &self.mend(),
                    last.bytes(),
                    key.bytes(),
                )
                .context(batch.rows().place(row)));
            }
            last = key;
        }
        self.last_key = last.bytes().to_vec();
        self.rule.check(batch, &self.decoder.keys, || self.mend())?;
        Ok(Some(counts))
    }

    /// The command that sorts and divides this side as a merge needs it.
    fn mend(&self) -> String {
        let (schema, rules) = (&self.source.schema, &self.decoder.keys);
        let table = self.source.table();
        let mut settings = Settings::default();
        let key = self.decoder.key_fields().iter().map(|field| (field + 1).to_string());
        settings.set("key", vec![key.collect::<Vec<_>>().join(",").into()]);
        let values = [
            ("delimiter", table.delimiter.map(|delimiter| delimiter.to_string().into())),
            ("fields", table.fields.map(|count| count.to_string().into())),
            ("skip-rows", (table.skip_rows > 0).then(|| table.skip_rows.to_string().into())),
            (
                "columns",
                table.columns.as_ref().filter(|_| !schema.verbatim).map(|names| names.join(&b',')),
            ),
        ];
        for (name, value) in values.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            settings.set(name, vec![value]);
        }
        if !rules.nulls.is_empty() {
            settings.set("null", rules.nulls.clone());
        }
        let flags = [
            ("header", schema.header_row.is_some()),
            ("no-quotes", table.no_quotes),
            ("trailing-delimiter", table.trailing),
            ("skip-empty-rows", table.skip_empty_rows),
            ("numeric", rules.numeric),
            ("ignore-case", rules.ignore_case),
            ("trim", rules.trim),
            ("match-nulls", rules.match_nulls),
        ];
        flags
            .iter()
            .filter(|(_, is_set)| *is_set)
            .for_each(|(name, _)| settings.set(name, Vec::new()));
        let input = if self.source.name == "stdin" { "-" } else { &self.source.name };
        let engine = if input.contains("://") { " --engine hadoop" } else { "" };
        format!(
            "This mends it, with the same --parts for both sides: mrjoin prepare {} {}{engine} --output {}-prepared",
            shlex::try_quote(input).unwrap_or_default(),
            settings.to_words().join(" "),
            schema.side
        )
    }
}

fn out_of_order(rules: &KeyRules, mend: &str, before: &[u8], key: &[u8]) -> Error {
    let (earlier, later) = (rules.values_of(before), rules.values_of(key));
    let differing = earlier.iter().zip(&later).find(|(earlier, later)| earlier != later);
    let numeric = KeyRules { numeric: true, ..rules.clone() };
    let fix = match differing {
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
    };
    Remedy::AnotherStrategy.because(format!(
        "the input is not sorted: the key {} comes after {}. {fix} {mend}",
        rules.show(key),
        rules.show(before)
    ))
}

enum Supply<'a> {
    Inline(Box<Checker<'a>>),
    Thread { filled: Receiver<Result<(Batch, Counts)>>, used: Sender<Batch> },
}

pub struct Feed<'a> {
    /// `None` once the side has ended.
    supply: Option<Supply<'a>>,
    batch: Batch,
}

impl<'a> Feed<'a> {
    pub fn start(
        scope: &'a Scope<'a, '_>,
        source: FileSource,
        decoder: &'a BatchDecoder,
        rule: &'a Rule,
        threaded: bool,
    ) -> Self {
        let mut checker = Checker::new(source, decoder, rule);
        if !threaded {
            return Self { supply: Some(Supply::Inline(checker.into())), batch: Batch::default() };
        }
        let ((to_feed, filled), (used, from_feed)) = (sync_channel(AHEAD), channel());
        scope.spawn(move || {
            loop {
                let mut batch = from_feed.try_recv().unwrap_or_default();
                let Some(result) = checker.next(&mut batch).transpose() else { return };
                let failed = result.is_err();
                if to_feed.send(result.map(|counts| (batch, counts))).is_err() || failed {
                    return;
                }
            }
        });
        Self { supply: Some(Supply::Thread { filled, used }), batch: Batch::default() }
    }

    pub fn batch(&self) -> &Batch {
        &self.batch
    }

    pub fn has_ended(&self) -> bool {
        self.supply.is_none()
    }

    /// Moves on to the next batch, or to the end, and returns what reading it counted.
    pub fn advance(&mut self) -> Result<Counts> {
        let counts = match &mut self.supply {
            None => None,
            Some(Supply::Inline(checker)) => checker.next(&mut self.batch)?,
            Some(Supply::Thread { filled, used }) => {
                filled.recv().ok().transpose()?.map(|(batch, counts)| {
                    let _ = used.send(std::mem::replace(&mut self.batch, batch));
                    counts
                })
            }
        };
        if counts.is_none() {
            self.supply = None;
        }
        Ok(counts.unwrap_or_default())
    }
}
