//! The mapper of the reduce-side join.

use anyhow::Result;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::record::{SchemaRecord, shipped_fields};
use super::route::Routing;
use super::wire;
use super::wire::{KEYLESS, SCHEMA_TAG};
use crate::base::{Buffer, FlagValues, Piece, Side, ordered};
use crate::format::text::Block;
use crate::join::{
    Batch, BatchDecoder, Context, Count, Counts, Fields, JoinCounters, JoinSpec, Sink,
};
use crate::schema::Schema;
use crate::source::Source;

/// The input of one mapper of a reduce-side join.
pub struct Mapper<'a> {
    /// Its rows.
    pub source: &'a mut dyn Source,
    /// The side that they belong to, or both for a self-join.
    pub sides: &'a [Side],
    /// The description of the join.
    pub spec: &'a JoinSpec,
    /// The flags to pass on to the reducers.
    pub flags: &'a FlagValues,
}

/// Tags the mapper's rows, and then sends a schema record to every reducer.
pub fn tag(
    Mapper { source, sides, spec, flags }: Mapper,
    routing: &Routing,
    context: &Context,
    sink: &mut dyn Sink,
) -> Result<()> {
    let taggers = sides.iter().map(|&side| Tagger::new(spec, side, source.schema(), context));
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
            sink.write(out)
        },
    )?;

    // Schema records come last, so that a reducer in a pipe can tell that a mapper failed.
    let mut out = Buffer::default();
    for &side in sides {
        let rows = (context.task.is_none() && routing.partitions == 1).then_some(tagged_rows[side]);
        let record =
            SchemaRecord { side, schema: source.schema().clone(), flags: flags.clone(), rows }
                .encode();
        for key in routing.schema_record_keys() {
            out.extend(&[&key[..], &[b'\t', SCHEMA_TAG, b'\t'], record.as_bytes(), b"\n"].concat());
            sink.write(&mut out)?;
        }
    }
    Ok(())
}

/// Writes one side's rows as tagged lines.
struct Tagger {
    side: Side,
    decoder: BatchDecoder,
    keeps_unmatched: bool,
}

impl Tagger {
    fn new(spec: &JoinSpec, side: Side, schema: &Schema, context: &Context) -> Result<Self> {
        let fields = Fields::find(spec, side, schema)?;
        // Fields travel as they were written: only the reducer knows the output's dialect.
        let decoder =
            BatchDecoder::of_fields(spec, &fields, shipped_fields(spec, side, &fields), context)
                .for_stdin(context);
        Ok(Self { side, decoder, keeps_unmatched: spec.kind.keeps_unmatched(side) })
    }

    /// Appends the tagged rows of `block` to `out`, and counts them as output rows.
    fn tag(&self, block: &mut Block, batch: &mut Batch, out: &mut Buffer) -> Result<Counts> {
        let mut counts = self.decoder.decode(block, batch)?;
        let rows = batch.rows();
        let needs_escapes = rows.has_line_breaks() || wire::holds_escape(batch.block.text.bytes());
        let tag = [b'\t', wire::tag_of(self.side), b'\t'];
        let salt = xxh3_64(batch.block.origin.as_bytes());
        let mut dropped = 0;
        for (row, (key, payload)) in batch.keys().iter().zip(batch.fragments().iter()).enumerate() {
            if !key.is_empty() {
                wire::write_hex_letters(key, out);
            } else if self.keeps_unmatched {
                // A made-up key spreads such rows over the reducers, alike when a task is retried.
                let spread = xxh3_64_with_seed(&rows.line(row).to_le_bytes(), salt) as u32;
                out.push(KEYLESS);
                wire::write_hex_letters(Piece::new(&spread.to_le_bytes()), out);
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
