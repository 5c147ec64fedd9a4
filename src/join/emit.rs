//! What a match, a miss and a pad look like. Every strategy writes its rows through this.

use std::collections::BTreeSet;

use anyhow::{Context as _, Result};

use super::context::Context;
use super::fields::Fields;
use super::header::output_names;
use super::kind::JoinType;
use super::spec::JoinSpec;
use crate::base::ordered::Deliver;
use crate::base::{Buffer, Piece, Side};
use crate::dialect::{Delimiter, Dialect};
use crate::format::text::Projection;
use crate::schema::Schema;

/// Output rows on their way to a sink.
pub struct OutputBuffer<'a, 'd> {
    pub buffer: &'a mut Buffer,
    pub deliver: &'a mut Deliver<'d, Buffer>,
    /// How much is collected before it is handed on.
    pub limit: usize,
}

/// Neighbouring output fields from one side.
#[derive(Clone, Debug)]
struct Stretch {
    side: Side,
    fields: Vec<usize>,
    /// Whether it is the last segment of its side's fragment, which has no length in front.
    is_last: bool,
    /// The text behind it.
    then: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct Emitter {
    pub kind: JoinType,
    /// How each side's rows become fragments.
    pub projections: [Projection; 2],
    /// The output's schema. It has a header row if one is to be written.
    pub schema: Schema,
    stretches: Vec<Stretch>,
    /// Set where a row is the left fragment, at most one byte, and the right fragment.
    simple_glue: Option<Option<u8>>,
    /// The left's key fields that show the key of an unmatched right row. A right fragment starts
    /// with one segment for each, which holds the right's key field.
    left_key: Vec<usize>,
    fill: Buffer,
    /// The fragment that stands in for a missing right row.
    right_pad: Buffer,
}

impl Emitter {
    /// Finds the fields that the join uses of each side, and makes the emitter for them.
    pub fn resolve(
        spec: &JoinSpec,
        schemas: [&Schema; 2],
        context: &Context,
    ) -> Result<([Fields; 2], Self)> {
        let sides = [
            Fields::find(spec, Side::Left, schemas[0])?,
            Fields::find(spec, Side::Right, schemas[1])?,
        ];
        let emitter = Self::new(spec, &sides, context.task.is_some())?;
        Ok((sides, emitter))
    }

    /// With `single_line`, a field that Hadoop would cut is an error.
    fn new(spec: &JoinSpec, sides: &[Fields; 2], single_line: bool) -> Result<Self> {
        let columns = output_columns(spec, sides);
        let dialect = output_dialect(spec, sides, &columns);
        let stretches = stretches(spec, &columns, dialect);
        let (left, right) = (&sides[Side::Left], &sides[Side::Right]);
        let keeps_right = spec.kind.keeps_unmatched(Side::Right);
        // Where `--select` has both sides' key fields, each shows only its own side's value.
        let selected: BTreeSet<_> =
            right.output.iter().flatten().filter(|_| spec.select.is_some()).collect();
        let (left_key, right_key): (Vec<usize>, Vec<usize>) = (left.key.iter().zip(&right.key))
            .filter(|(_, right)| keeps_right && !selected.contains(right))
            .unzip();
        // A left without a delimiter has a field that may hold the right's.
        let whole_left = spec.select.is_none()
            && spec.output_delimiter.is_none()
            && (left.schema.dialect == dialect || (stretches.len() == 1 && spec.is_last_step));

        let projections = Side::BOTH.map(|side| {
            let schema = &sides[side].schema;
            let mut segments: Vec<_> = stretches
                .iter()
                .filter(|stretch| stretch.side == side)
                .map(|stretch| stretch.fields.clone())
                .collect();
            if side == Side::Right && keeps_right {
                segments.resize(segments.len().max(1), Vec::new());
                segments.splice(0..0, right_key.iter().map(|&field| vec![field]));
            }
            Projection {
                segments,
                from: schema.dialect,
                to: dialect,
                rest_field: schema.rest.then_some(schema.width - 1),
                as_written: side == Side::Left && whole_left,
                quote_empty: columns.len() == 1,
                single_line,
            }
        });
        let simple_glue = match stretches.as_slice() {
            [only] if only.side == Side::Left => Some(None),
            [first, _] if first.side == Side::Left && first.then.len() <= 1 => {
                Some(first.then.first().copied())
            }
            _ => None,
        };
        let mut emitter = Self {
            kind: spec.kind,
            projections,

            schema: Schema {
                origin: "the step before".into(),
                ..Schema::new(dialect, columns.len())
            },
            stretches,
            simple_glue,
            left_key,
            fill: Buffer::default(),
            right_pad: Buffer::default(),
        };

        if !spec.kind.is_filter() && spec.kind != JoinType::Inner {
            let default: &[u8] = if dialect.delimiter == Delimiter::HIVE { br"\N" } else { b"" };
            let fill = spec.fill.as_deref().unwrap_or(default);
            dialect
                .write(fill, columns.len() == 1 && fill.is_empty(), &mut emitter.fill)
                .context("--fill")?;
        }
        let mut pad = Buffer::default();
        emitter.compose(Side::Right, &mut pad, |_, out| out.put(emitter.fill.piece()));
        emitter.right_pad = pad;
        emitter.describe(spec, sides, &columns, whole_left)?;
        Ok(emitter)
    }

    /// Sets the header and the output's layout. Glue can merge or add fields, so both are
    /// read back from a row of names.
    fn describe(
        &mut self,
        spec: &JoinSpec,
        sides: &[Fields; 2],
        columns: &[(Side, usize)],
        whole_left: bool,
    ) -> Result<()> {
        let (dialect, left) = (self.schema.dialect, &sides[Side::Left].schema);
        let names = output_names(spec, sides, columns);
        let written_header = left.header().filter(|_| {
            let is_unchanged = names
                .as_ref()
                .zip(left.names.as_ref())
                .is_some_and(|(names, own)| names.starts_with(own));
            whole_left && is_unchanged && spec.sides[Side::Left].table.columns.is_none()
        });
        let mut row = Buffer::default();
        let mut position = 0;
        for stretch in &self.stretches {
            let start = row.len();
            for index in 0..stretch.fields.len() {
                if index > 0 {
                    row.push(dialect.delimiter.written());
                }
                let name = names.as_ref().map_or(&b"-"[..], |names| &names[position]);
                dialect.write(name, false, &mut row).context("the header")?;
                position += 1;
            }
            if let Some(header) = written_header.filter(|_| stretch.side == Side::Left) {
                row.truncate(start);
                row.extend(header);
            }
            row.extend(&stretch.then);
        }
        self.schema.rest = left.rest && whole_left && self.stretches.len() == 1;
        let fields =
            dialect.values(&row.bytes()[..row.len() - 1], self.schema.rest.then_some(left.width));
        self.schema.width = fields.len();
        self.schema.names = names.is_some().then_some(fields);
        self.schema.is_unknown = left.is_unknown && !spec.kind.keeps_unmatched(Side::Right);
        let has_header = names.is_some() && !spec.no_output_header && !self.schema.is_unknown;
        self.schema.header_row = has_header.then(|| row.bytes()[..row.len() - 1].to_vec());
        Ok(())
    }

    /// Appends a fragment of `side` whose fields are written by `field`.
    fn compose(&self, side: Side, out: &mut Buffer, field: impl Fn(usize, &mut Buffer)) {
        let segments = &self.projections[side].segments;
        for (index, fields) in segments.iter().enumerate() {
            let opened = (index + 1 < segments.len()).then(|| out.open_segment());
            for (position, &number) in fields.iter().enumerate() {
                if position > 0 {
                    out.push(self.schema.dialect.delimiter.written());
                }
                field(number, out);
            }
            if let Some(opened) = opened {
                out.close_segment(opened);
            }
        }
    }

    /// The same rows, but for those of `side` that have no match.
    pub fn without_unmatched(&self, side: Side) -> Self {
        let kind = match (self.kind, side) {
            (JoinType::Full, _) => [JoinType::Right, JoinType::Left][side],
            (JoinType::Left, Side::Left) | (JoinType::Right, Side::Right) => JoinType::Inner,
            (kind, _) => kind,
        };
        Self { kind, ..self.clone() }
    }

    /// What [`Emitter::pair`] takes in place of a right fragment for an unmatched left row.
    #[inline(always)]
    pub fn right_pad(&self) -> Piece<'_> {
        self.right_pad.piece()
    }

    /// Writes the output row for two fragments.
    #[inline(always)]
    pub fn pair(&self, left: Piece, right: Piece, out: &mut OutputBuffer) -> Result<()> {
        let mut pair = std::iter::once((left, self.without_key(right)));
        match self
            .simple_glue
            .map_or(pair.clone().next(), |glue| out.buffer.put_short_lines(&mut pair, glue))
        {
            Some(pair) => self.interleave(pair.into(), out),
            None => Ok(()),
        }
    }

    /// [`Emitter::pair`] for many, at a fraction of the cost.
    #[inline(never)]
    pub fn pairs<'a>(
        &self,
        mut pairs: impl Iterator<Item = (Piece<'a>, Piece<'a>)>,
        out: &mut OutputBuffer,
    ) -> Result<()> {
        let Some(glue) = self.simple_glue.filter(|_| self.left_key.is_empty()) else {
            return pairs.try_for_each(|(left, right)| self.pair(left, right, out));
        };
        while let Some(pair) = out.buffer.put_short_lines(&mut pairs, glue) {
            self.interleave(pair.into(), out)?;
        }
        Ok(())
    }

    /// Writes any row. The quick way ends here whenever the buffer is full, so this is also
    /// where output is handed on.
    #[inline(never)]
    fn interleave(&self, mut fragments: [Piece; 2], out: &mut OutputBuffer) -> Result<()> {
        for stretch in &self.stretches {
            let fragment = &mut fragments[stretch.side];
            out.buffer.put(if stretch.is_last { *fragment } else { fragment.take_segment() });
            stretch.then.iter().for_each(|&byte| out.buffer.push(byte));
        }
        if out.buffer.len() > out.limit { (out.deliver)(out.buffer) } else { Ok(()) }
    }

    #[inline(always)]
    fn without_key<'a>(&self, mut right: Piece<'a>) -> Piece<'a> {
        for _ in &self.left_key {
            right.take_segment();
        }
        right
    }

    /// Writes an unmatched row if the join type keeps it, and returns the number written.
    #[inline(always)]
    pub fn alone(
        &self,
        side: Side,
        fragment: Piece,
        scratch: &mut Buffer,
        out: &mut OutputBuffer,
    ) -> Result<u64> {
        match side {
            _ if !self.kind.keeps_unmatched(side) => return Ok(0),
            Side::Left => self.pair(fragment, self.right_pad(), out)?,
            Side::Right => self.right_alone(fragment, scratch, out)?,
        }
        Ok(1)
    }

    /// The key of an unmatched right row goes in the left's key fields.
    fn right_alone(
        &self,
        right: Piece,
        scratch: &mut Buffer,
        out: &mut OutputBuffer,
    ) -> Result<()> {
        scratch.clear();
        self.compose(Side::Left, scratch, |field, out| {
            let mut key_fields = right;
            let key_field = (self.left_key.iter().position(|&key| key == field))
                .and_then(|part| (0..=part).map(|_| key_fields.take_segment()).last());
            out.put(key_field.unwrap_or(self.fill.piece()));
        });
        self.pair(scratch.piece(), right, out)
    }
}

fn output_dialect(spec: &JoinSpec, sides: &[Fields; 2], columns: &[(Side, usize)]) -> Dialect {
    let [left, right] = sides.each_ref().map(|side| side.schema.dialect);
    match spec.output_delimiter {
        Some(given) => Dialect::new(given, !spec.sides.iter().all(|side| side.table.no_quotes)),
        None if left.delimiter != Delimiter::Absent => left,
        // The left's one field passes as it is, and may hold any other delimiter.
        None if spec.is_last_step && spec.select.is_none() && columns == [(Side::Left, 0)] => left,
        None if right.delimiter != Delimiter::Absent => Dialect::new(right.delimiter, left.quotes),
        None => Dialect::new(Delimiter::TAB, left.quotes),
    }
}

fn output_columns(spec: &JoinSpec, sides: &[Fields; 2]) -> Vec<(Side, usize)> {
    let order = spec
        .select
        .as_ref()
        .map_or(Side::BOTH.to_vec(), |select| select.iter().map(|(side, _)| *side).collect());
    let mut items = sides.each_ref().map(|side| side.output.iter());
    let mut columns = Vec::new();
    for side in order {
        columns.extend(items[side].next().into_iter().flatten().map(|&field| (side, field)));
    }
    columns
}

fn stretches(spec: &JoinSpec, columns: &[(Side, usize)], dialect: Dialect) -> Vec<Stretch> {
    let runs: Vec<_> = columns.chunk_by(|a, b| a.0 == b.0).collect();
    let mut glue = spec.glue.clone();
    let stretch = |(index, run): (usize, &&[(Side, usize)])| {
        let side = run[0].0;
        let then = match runs.len() - index {
            1 => vec![b'\n'],
            _ => glue.take_if(|_| side == Side::Left).unwrap_or(vec![dialect.delimiter.written()]),
        };
        Stretch {
            side,
            fields: run.iter().map(|column| column.1).collect(),
            is_last: index + 2 >= runs.len(),
            then,
        }
    };
    runs.iter().enumerate().map(stretch).collect()
}
