//! The replicated join with the left side held, and the right streaming past it.

use std::sync::Mutex;

use anyhow::{Result, ensure};

use super::hash_join;
use crate::base::{Buffer, Piece, Side, lock, ordered};
use crate::hints::{Evidence, Misses};
use crate::join::{
    Batch, BatchDecoder, Context, Count, Counts, Emitter, JoinCounters, JoinSpec, JoinType,
    OutputBuffer, Sink,
};
use crate::source::FileSource;
use crate::table::{BATCH, HashTable, Keep};

/// Whether a task that sees only some of the right rows can write its share of the join.
pub fn is_splittable(kind: JoinType) -> bool {
    matches!(kind, JoinType::Inner | JoinType::Right)
}

/// `left_bytes` is the left's size as stored. Returns the closing hints.
pub fn run(
    left: &mut FileSource,
    left_bytes: u64,
    right: &mut FileSource,
    spec: &JoinSpec,
    context: &Context,
    sink: &mut Sink,
) -> Result<Vec<String>> {
    ensure!(!spec.unique, "--unique needs the right side held, or another strategy");
    ensure!(
        context.is_alone() || is_splittable(spec.kind),
        "with the left side held and several mappers, only inner and right joins are possible: no task \
         knows which left rows have a match. Hold the right side, or use join-tag and join-reduce."
    );
    let (sides, emitter) = BatchDecoder::plan(spec, [&left.schema, &right.schema], context)?;
    let [held, streamed] = BatchDecoder::both(spec, &sides, &emitter, context);
    let (streamed, name) = (streamed.fed_by(context), left.schema.origin.clone());
    let too_large = |rows| hash_join::over_budget(Side::Left, &name, left_bytes, rows, context);
    let empty =
        HashTable::new(Keep::All, Piece::new(b""), context.memory).map_err(|_| too_large(0))?;
    let (table, mut counts) = hash_join::load(left, &held, spec, empty, too_large, context)?;
    counts[Count::DuplicateKeys] = 0;
    let counters = JoinCounters::new(spec, context.reporter);
    counters.announce(&[Count::RightUnmatched, Count::OutputRows]);
    if context.is_first() {
        counters.add(counts);
    }

    let mut buffer = Buffer::default();
    emitter.write_header(context, &mut buffer);
    sink(&mut buffer)?;
    let right_misses = Mutex::new(Misses::default());
    ordered::run(
        context.threads,
        |block| right.next_block(block),
        |batch: &mut Batch, block, buffer: &mut Buffer, deliver| {
            let mut counts = streamed.decode(block, batch)?;
            counts += join(
                batch,
                &table,
                &emitter,
                &right_misses,
                &mut OutputBuffer { buffer, deliver, limit: context.output_bytes() },
            )?;
            counters.add(counts);
            Ok(())
        },
        &mut *sink,
    )?;
    if !context.is_alone() {
        return Ok(Vec::new());
    }

    let (mut counts, mut misses) = (Counts::default(), Misses::default());
    let out = &mut OutputBuffer { buffer: &mut buffer, deliver: sink, limit: context.block_bytes };
    for (key, fragment, is_matched) in table.outcomes() {
        counts[if is_matched { Count::LeftJoined } else { Count::LeftUnmatched }] += 1;
        if !is_matched {
            misses.note([key].into_iter());
        }
        if if is_matched {
            spec.kind == JoinType::Semi
        } else {
            spec.kind.keeps_unmatched(Side::Left)
        } {
            emitter.pair(fragment, emitter.right_pad(), out)?;
            counts[Count::OutputRows] += 1;
        }
    }
    sink(&mut buffer)?;
    counters.announce(&[Count::LeftJoined, Count::LeftUnmatched]);
    counters.add(counts);
    let right_misses = lock(&right_misses);
    let evidence = Evidence {
        spec,
        sides: &sides,
        counters: &counters,
        misses: &misses,
        right_keys: &|| Box::new(right_misses.keys()),
        was_matched: &|key| table.was_matched(key),
    };
    Ok(evidence.hints())
}

fn join(
    right: &Batch,
    table: &HashTable,
    emitter: &Emitter,
    misses: &Mutex<Misses>,
    out: &mut OutputBuffer,
) -> Result<Counts> {
    let (mut counts, mut found, mut scratch) = (Counts::default(), [0; BATCH], Buffer::default());
    let mut sampled = false;
    for (keys, fragments) in right.keys().chunks(BATCH).zip(right.fragments().chunks(BATCH)) {
        table.probe(keys, &mut found[..keys.len()]);
        for (row, (fragment, &entry)) in fragments.iter().zip(&found).enumerate() {
            if entry == 0 {
                sampled = sampled || lock(misses).note([keys.get(row).bytes()].into_iter());
                counts[Count::RightUnmatched] += 1;
                counts[Count::OutputRows] +=
                    emitter.alone(Side::Right, fragment, &mut scratch, out)?;
            } else if !emitter.kind.is_filter() {
                for left in table.reader().fragments(entry) {
                    emitter.pair(left, fragment, out)?;
                    counts[Count::OutputRows] += 1;
                }
            }
        }
    }
    Ok(counts)
}
