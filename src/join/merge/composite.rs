//! The `key⇥[left,right]` records of Hadoop's CompositeInputFormat.
//!
//! Hadoop has already paired the rows, but it checks neither their order nor their
//! partitioning, and its records do not show where a value ends or whether it is absent. So
//! each task also audits one pair of the parts that the expression names: there are as many
//! tasks as pairs.

use std::io::Cursor;

use anyhow::{Context as _, Result, bail, ensure};

use super::feed::Checker;
use super::{Partitioning, Parts};
use crate::input::{Location, Source, list, qualify};
use crate::join::fields::Fields;
use crate::join::{
    Batch, Context, Count, Counts, Cutter, JoinType, Output, Side, Sink, Spec, Tally,
};
use crate::streaming::{Conf, JoinExpression, JoinOperation, Task};
use crate::text::{
    Block, BlockReader, Buffer, Delimiter, Dialect, Format, KeyRules, Layout, excerpt,
};

const DIRECTLY: &str = "Drop -inputformat and let `join-merge --right PATH` read the parts.";

struct Expression {
    is_outer: bool,
    paths: [Location; 2],
}

impl Expression {
    fn of(task: Task) -> Result<Self> {
        let JoinExpression { operation, paths } = JoinExpression::of(&task)?;
        match (operation, &paths[..]) {
            (JoinOperation::Inner | JoinOperation::Outer, [left, right]) => Ok(Self {
                is_outer: operation == JoinOperation::Outer,
                paths: [qualify(task, left), qualify(task, right)],
            }),
            _ => bail!("mapreduce.join.expr must be inner(...) or outer(...) of two tables."),
        }
    }
}

/// Writes the rows for the records in `input`. Without a `--type`, the expression's applies.
pub fn join_records(
    mut input: BlockReader,
    spec: &Spec,
    has_type: bool,
    partitioning: Partitioning,
    task: Task,
    context: &Context,
    sink: &mut Sink,
) -> Result<()> {
    let expression = Expression::of(task)?;
    let separator = task.setting("mapreduce.input.keyvaluelinerecordreader.key.value.separator");
    let separator = separator.and_then(|text| text.bytes().next()).unwrap_or(b'\t');
    let spec = &adapt(spec, has_type, &expression, separator)?;
    let is_audited = expression.paths.iter().all(Location::is_reachable);
    let layouts = match is_audited {
        true => audit(&expression, spec, partitioning, task, context)?,
        false => layouts_of_first_record(&mut input, spec, separator)?,
    }
    .map(|layout| Layout { verbatim: true, ..layout });
    let splitter =
        Splitter { separator, layouts: &layouts, is_outer: expression.is_outer, is_audited };
    let (sides, emit) = Cutter::plan(spec, layouts.each_ref(), context)?;
    ensure!(
        sides.iter().all(|side| side.key == [0]),
        "CompositeInputFormat joins on the first field alone. {DIRECTLY}"
    );
    let cutters = Cutter::both(spec, &sides, &emit, context);
    let tally = Tally::new(spec, context.reporter);
    tally.announce(&[Count::OutputRows]);

    let lines = Layout::new("left", "stdin", Dialect::new(Delimiter::Absent, false), 1);
    let (mut block, mut rows, mut batches) = <(Block, [Block; 2], [Batch; 2])>::default();
    let (mut buffer, mut scratch, mut last_key) =
        (Buffer::default(), Buffer::default(), Vec::new());
    while input.next_block(&lines, &mut block)? {
        let presence = splitter.split_block(&block, &mut rows)?;
        for side in Side::BOTH {
            cutters[side].cut(&mut rows[side], &mut batches[side])?;
            ensure!(
                batches[side].keys().len() == presence.len(),
                "{}: from here on, a value is no whole row. {DIRECTLY}",
                block.place(0)
            );
        }
        let out = &mut Output { buffer: &mut buffer, deliver: sink, limit: context.block_bytes };
        let mut counts = Counts::default();
        for (record, present) in presence.into_iter().enumerate() {
            let key = batches[0].keys().get(record).bytes();
            let fragments = batches.each_ref().map(|batch| batch.fragments().get(record));
            let doubt = |problem| {
                format!(
                    "{}: {problem}, and Hadoop's records do not show how many rows have it. {DIRECTLY}",
                    block.place(record)
                )
            };
            counts[Count::OutputRows] += match present {
                [true, true] if key.is_empty() => {
                    ensure!(
                        matches!(spec.kind, JoinType::Inner | JoinType::Semi),
                        doubt("a missing key is on both sides")
                    );
                    0
                }
                [true, true] => {
                    ensure!(
                        key != last_key || !(spec.unique || spec.kind == JoinType::Semi),
                        doubt("a key repeats")
                    );
                    if spec.kind.keeps_matched() {
                        emit.pair(fragments[0], fragments[1], out)?;
                    }
                    u64::from(spec.kind.keeps_matched())
                }
                [false, false] => 0,
                [has_left, _] => {
                    let side = if has_left { Side::Left } else { Side::Right };
                    emit.alone(side, fragments[side], &mut scratch, out)?
                }
            };
            key.clone_into(&mut last_key);
        }
        tally.add(counts);
    }
    sink(&mut buffer)
}

fn adapt(spec: &Spec, has_type: bool, expression: &Expression, separator: u8) -> Result<Spec> {
    let mut spec = spec.clone();
    if expression.is_outer && !has_type {
        spec.kind = JoinType::Full;
    }
    ensure!(
        expression.is_outer || matches!(spec.kind, JoinType::Inner | JoinType::Semi),
        "--type {} needs the unmatched rows: write outer(...) in mapreduce.join.expr.",
        spec.kind.name()
    );
    let exact = KeyRules { parts: 1, nulls: spec.keys.nulls.clone(), ..KeyRules::default() };
    ensure!(
        spec.keys == exact && !(spec.skip_bad_rows || spec.sides[0].format.skip_empty_rows),
        "CompositeInputFormat pairs all rows by the exact bytes of one field. {DIRECTLY}"
    );
    for side in &mut spec.sides {
        let format = &mut side.format;
        ensure!(
            !format.header && format.skip_rows == 0,
            "CompositeInputFormat takes headers and titles for rows. {DIRECTLY}"
        );
        ensure!(
            *format.delimiter.get_or_insert(Delimiter::Byte(separator))
                == Delimiter::Byte(separator),
            "the delimiter must be that of mapreduce.input.keyvaluelinerecordreader.key.value.separator."
        );
    }
    Ok(spec)
}

/// Reads the pair of parts with this task's number, and returns the sides' layouts.
fn audit(
    expression: &Expression,
    spec: &Spec,
    partitioning: Partitioning,
    task: Task,
    context: &Context,
) -> Result<[Layout; 2]> {
    context.reporter.set_status("checking the order of a pair of parts");
    let parts = Parts::pair([
        list(&expression.paths[0], false)?.files,
        list(&expression.paths[1], false)?.files,
    ])?;
    let formats = spec.sides.each_ref().map(|side| &side.format);
    let layouts = [
        Source::layout_of_side(&parts.0[0], formats[0])?,
        Source::layout_of_side(&parts.0[1], formats[1])?,
    ];
    let number = task.partition();
    ensure!(
        number < parts.0[0].len(),
        "the job has more tasks than its sides have parts. {DIRECTLY}"
    );
    let rule = parts.rule(number, partitioning, false, layouts.each_ref(), spec, context)?;
    for side in Side::BOTH {
        let (layout, part) = (&layouts[side], &parts.0[side][number]);
        let cutter = Cutter::keeping(
            spec,
            &Fields::find(spec, side, layout)?,
            (1..layout.width).collect(),
            context,
        )
        .fed_by(context);
        let mut checker = Checker::new(
            Source::part(part, layout, formats[side], context.block_bytes)?,
            &cutter,
            &rule,
        );
        let mut batch = Batch::default();
        while let Some(counts) = checker.next(&mut batch)? {
            let rows = batch.rows();
            let hides = |row: usize| match rows.field(row, 0).bytes() {
                [b'"', ..] if layout.dialect.quotes => {
                    Some("the key is quoted, which Hadoop takes for part of it")
                }
                _ if expression.is_outer && batch.fragments().get(row).is_empty() => {
                    Some("the row has only a key, which looks like no row")
                }
                _ => None,
            };
            if let Some((row, problem)) = (0..rows.len()).find_map(|row| Some((row, hides(row)?))) {
                bail!(
                    "{}: {problem} in CompositeInputFormat's records. {DIRECTLY}",
                    rows.place(row)
                );
            }
            ensure!(
                counts[Count::ShortRows] + counts[Count::NullKeys] == 0
                    && rows.len() == batch.block.lines()
                    && !(layout.hadoop_tab || layout.trailing > 0),
                "{part} has short rows, missing keys, blank lines or trailing delimiters, which CompositeInputFormat's records do not show. {DIRECTLY}"
            );
        }
    }
    Ok(layouts)
}

/// The layouts where the parts are out of reach: as the options or the first record have them.
fn layouts_of_first_record(
    input: &mut BlockReader,
    spec: &Spec,
    separator: u8,
) -> Result<[Layout; 2]> {
    let record = input.peek_line()?.map(|line| line[..line.len() - 1].to_vec()).unwrap_or_default();
    let values =
        tuple(&record).map(|(_, tuple)| tuple.splitn(2, |&byte| byte == b',').collect::<Vec<_>>());
    let layout = |side: Side| {
        let format: &Format = &spec.sides[side].format;
        let value = values
            .as_ref()
            .and_then(|values| values.get(side as usize))
            .filter(|_| separator != b',');
        let row = [b"key", &[separator][..], value.copied().unwrap_or(b"value")].concat();
        Source::of_reader(BlockReader::new("stdin", Box::new(Cursor::new(row)), 1), format)
            .map(|source| source.layout)
    };
    Ok([layout(Side::Left)?, layout(Side::Right)?])
}

/// A record's key, and what stands between its brackets.
fn tuple(record: &[u8]) -> Option<(&[u8], &[u8])> {
    let tab = memchr::memchr(b'\t', record)?;
    Some((&record[..tab], record[tab + 1..].strip_prefix(b"[")?.strip_suffix(b"]")?))
}

struct Splitter<'a> {
    separator: u8,
    layouts: &'a [Layout; 2],
    is_outer: bool,
    /// Whether the audit rules out empty values, so that an empty one is absent.
    is_audited: bool,
}

impl Splitter<'_> {
    /// Writes a row of each side for each record, and returns which of them are real.
    fn split_block(&self, block: &Block, rows: &mut [Block; 2]) -> Result<Vec<[bool; 2]>> {
        for rows in rows.iter_mut() {
            rows.text.clear();
            (rows.origin, rows.lines_before) = (block.origin.clone(), block.lines_before);
        }
        let records = block.text.bytes().split_inclusive(|&byte| byte == b'\n').enumerate();
        let split = |(line, record): (usize, &[u8])| {
            let record = &record[..record.len() - 1];
            let doubt = || {
                format!(
                    "{}: the record {} cannot be split without doubt. {DIRECTLY}",
                    block.place(line),
                    excerpt(record)
                )
            };
            let (key, values) = tuple(record)
                .and_then(|(key, tuple)| Some((key, self.values(tuple)?)))
                .with_context(doubt)?;
            for (rows, (value, layout)) in rows.iter_mut().zip(values.iter().zip(self.layouts)) {
                rows.text.extend(key);
                if !value.is_empty() || layout.width > 1 {
                    rows.text.push(self.separator);
                }
                rows.text.extend(value);
                rows.text.push(b'\n');
            }
            Ok(values.map(|value| !(self.is_outer && value.is_empty())))
        };
        records.map(split).collect()
    }

    /// The left and the right value, if only one comma can be the one between them.
    fn values<'t>(&self, tuple: &'t [u8]) -> Option<[&'t [u8]; 2]> {
        let commas: Vec<_> = memchr::memchr_iter(b',', tuple).collect();
        let [left, right] = self
            .layouts
            .each_ref()
            .map(|layout| if self.separator == b',' { layout.width.saturating_sub(2) } else { 0 });
        let may_be_absent = self.is_outer && self.is_audited;
        let comma = match commas.len() {
            count
                if count == left + right + 1
                    && !self.layouts.iter().any(|layout| layout.rest && self.separator == b',') =>
            {
                commas[left]
            }
            count => match (
                count == right + 1 && tuple.starts_with(b","),
                count == left + 1 && tuple.ends_with(b","),
            ) {
                (true, false) if may_be_absent => 0,
                (false, true) if may_be_absent => tuple.len() - 1,
                _ => return None,
            },
        };
        let values = [&tuple[..comma], &tuple[comma + 1..]];
        (!self.is_outer || self.is_audited || values.iter().all(|value| !value.is_empty()))
            .then_some(values)
    }
}
