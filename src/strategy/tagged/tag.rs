//! The mapper of the reduce-side join.

use anyhow::{Result, bail, ensure};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::route::Routing;
use super::shape::{Shape, shipped_fields};
use super::wire;
use super::wire::{KEYLESS, SHAPE};
use crate::base::{Buffer, Piece, Side, ordered};
use crate::format::text::Block;
use crate::fs::Location;
use crate::hints;
use crate::join::fields::Fields;
use crate::join::{
    Batch, BatchDecoder, Context, Count, Counts, JoinCounters, JoinSpec, Settings, Sink,
};
use crate::schema::Schema;
use crate::source::FileSource;

/// The sides that a task's `file` belongs to, where `paths` name each side and `inputs` are the job's.
pub fn sides_of_split(
    file: &Location,
    paths: &[Vec<Location>; 2],
    inputs: &[Location],
) -> Result<Vec<Side>> {
    let describe =
        |side: Side| paths[side].iter().map(Location::to_string).collect::<Vec<_>>().join(",");
    let fitting: Vec<_> = Side::BOTH
        .into_iter()
        .filter(|&side| paths[side].iter().any(|path| path.covers(file)))
        .collect();
    let (left, right) = (describe(Side::Left), describe(Side::Right));
    match fitting[..] {
        [] => bail!(
            "the task's file {file} lies under neither --left {left} nor --right {right}. Give them the paths that -input has."
        ),
        [side] => {
            // Otherwise the reducers would take a forgotten input for an empty one.
            let overlaps = |input: &Location| {
                paths[side.other()].iter().any(|path| path.covers(input) || input.covers(path))
            };
            ensure!(
                inputs.is_empty() || inputs.iter().any(overlaps),
                "the job does not read its {} side. Add -input {}.",
                side.other(),
                describe(side.other())
            );
        }
        _ if left == right => ensure!(
            inputs.iter().filter(|input| input.covers(file)).count() <= 1,
            "the job reads {file} twice, and a self-join already tags each row for both sides. Give -input once."
        ),
        _ => bail!(
            "the task's file {file} lies under both --left {left} and --right {right}. Make them \
             distinct, or equal for a self-join."
        ),
    }
    Ok(fitting)
}

/// Tags every row of `source` for each of `sides`. Returns the closing hints.
pub fn tag(
    mut source: FileSource,
    sides: &[Side],
    settings: &Settings,
    routing: &Routing,
    context: &Context,
    sink: &mut Sink,
) -> Result<Vec<String>> {
    let spec = &JoinSpec::new(settings)?;
    let taggers = sides.iter().map(|&side| Tagger::new(spec, side, &source.schema, context));
    let taggers = taggers.collect::<Result<Vec<_>>>()?;
    let counters = JoinCounters::new(spec, context.reporter);
    let mut tagged_rows = [0; 2];
    ordered::run(
        context.threads,
        |block| source.next_block(block),
        |batch: &mut Batch, block, (out, rows): &mut (Buffer, [u64; 2]), _| {
            for (number, tagger) in taggers.iter().enumerate() {
                let mut copy = (number + 1 < taggers.len()).then(|| block.clone());
                let mut counts = tagger.tag(copy.as_mut().unwrap_or(block), batch, out)?;
                rows[tagger.side] = std::mem::take(&mut counts[Count::OutputRows]);
                counters.add(counts);
            }
            Ok(())
        },
        |(out, rows)| {
            sides.iter().for_each(|&side| tagged_rows[side] += rows[side]);
            sink(out)
        },
    )?;

    // Shapes come last, so that a reducer in a pipe can tell that a mapper failed.
    let mut out = Buffer::default();
    for &side in sides {
        let rows = (context.task.is_none() && routing.partitions == 1).then_some(tagged_rows[side]);
        let shape = Shape { side, schema: source.schema.clone(), settings: settings.clone(), rows }
            .encode();
        for key in routing.shape_keys() {
            out.extend(&[&key[..], &[b'\t', SHAPE, b'\t'], shape.as_bytes(), b"\n"].concat());
            sink(&mut out)?;
        }
    }
    Ok(hints::about_text(&source.schema, &spec.sides[sides[0]].table))
}

struct Tagger {
    side: Side,
    decoder: BatchDecoder,
    keeps_unmatched: bool,
}

impl Tagger {
    fn new(spec: &JoinSpec, side: Side, schema: &Schema, context: &Context) -> Result<Self> {
        let fields = Fields::find(spec, side, &Schema { side: side.name(), ..schema.clone() })?;
        // Fields travel as they were written: only the reducer knows the output's dialect.
        let decoder =
            BatchDecoder::keeping(spec, &fields, shipped_fields(spec, side, &fields), context)
                .fed_by(context);
        Ok(Self { side, decoder, keeps_unmatched: spec.kind.keeps_unmatched(side) })
    }

    /// Counts the tagged rows as output rows.
    fn tag(&self, block: &mut Block, batch: &mut Batch, out: &mut Buffer) -> Result<Counts> {
        let mut counts = self.decoder.decode(block, batch)?;
        let rows = batch.rows();
        let needs_escapes = rows.has_line_breaks() || wire::holds_escape(batch.block.text.bytes());
        let tag = [b'\t', wire::tag_of(self.side), b'\t'];
        let salt = xxh3_64(batch.block.origin.as_bytes());
        let mut dropped = 0;
        for (row, (key, payload)) in batch.keys().iter().zip(batch.fragments().iter()).enumerate() {
            if !key.is_empty() {
                wire::spell(key, out);
            } else if self.keeps_unmatched {
                // Spread over the reducers, and the same way when a task is retried.
                let spread = xxh3_64_with_seed(&rows.line(row).to_le_bytes(), salt) as u32;
                out.push(KEYLESS);
                wire::spell(Piece::new(&spread.to_le_bytes()), out);
            } else {
                dropped += 1;
                continue;
            }
            out.extend(&tag);
            if needs_escapes {
                wire::escape(payload.bytes(), out)
            } else {
                out.put(payload)
            }
            out.push(b'\n');
        }
        counts[Count::unmatched(self.side)] = dropped;
        counts[Count::OutputRows] = rows.len() as u64 - dropped;
        Ok(counts)
    }
}
