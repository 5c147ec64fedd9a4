//! The replicated join with the left side held, and the right streaming past it.

use std::sync::Mutex;

use anyhow::{Result, ensure};

use super::hints::{Evidence, Misses};
use super::table::{BATCH, Keep, Table};
use super::{
    Batch, Context, Count, Counts, Cutter, Emit, JoinType, Output, Side, Sink, Spec, Tally,
    replicated,
};
use crate::input::Source;
use crate::text::ordered::{self, lock};
use crate::text::{Buffer, Piece};

/// Whether a task that sees only some of the right rows can write its share of the join.
pub fn is_splittable(kind: JoinType) -> bool {
    matches!(kind, JoinType::Inner | JoinType::Right)
}

/// `left_bytes` is the left's size as stored. Returns the closing hints.
pub fn run(
    left: &mut Source,
    left_bytes: u64,
    right: &mut Source,
    spec: &Spec,
    context: &Context,
    sink: &mut Sink,
) -> Result<Vec<String>> {
    ensure!(!spec.unique, "--unique needs the right side held, or another strategy");
    ensure!(
        context.is_alone() || is_splittable(spec.kind),
        "with the left side held and several mappers, only inner and right joins are possible: no task \
         knows which left rows have a match. Hold the right side, or use join-tag and join-reduce."
    );
    let (sides, emit) = Cutter::plan(spec, [&left.layout, &right.layout], context)?;
    let [held, streamed] = Cutter::both(spec, &sides, &emit, context);
    let (streamed, name) = (streamed.fed_by(context), left.layout.origin.clone());
    let too_large = |rows| replicated::over_budget(Side::Left, &name, left_bytes, rows, context);
    let empty = Table::new(Keep::All, Piece::new(b""), context.memory).map_err(|_| too_large(0))?;
    let (table, mut counts) = replicated::load(left, &held, spec, empty, too_large, context)?;
    counts[Count::DuplicateKeys] = 0;
    let tally = Tally::new(spec, context.reporter);
    tally.announce(&[Count::RightUnmatched, Count::OutputRows]);
    if context.is_first() {
        tally.add(counts);
    }

    let mut buffer = Buffer::default();
    emit.write_header(context, &mut buffer);
    sink(&mut buffer)?;
    let right_misses = Mutex::new(Misses::default());
    ordered::run(
        context.threads,
        |block| right.next_block(block),
        |batch: &mut Batch, block, buffer: &mut Buffer, deliver| {
            let mut counts = streamed.cut(block, batch)?;
            counts += join(
                batch,
                &table,
                &emit,
                &right_misses,
                &mut Output { buffer, deliver, limit: context.output_bytes() },
            )?;
            tally.add(counts);
            Ok(())
        },
        &mut *sink,
    )?;
    if !context.is_alone() {
        return Ok(Vec::new());
    }

    let (mut counts, mut misses) = (Counts::default(), Misses::default());
    let out = &mut Output { buffer: &mut buffer, deliver: sink, limit: context.block_bytes };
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
            emit.pair(fragment, emit.right_pad(), out)?;
            counts[Count::OutputRows] += 1;
        }
    }
    sink(&mut buffer)?;
    tally.announce(&[Count::LeftJoined, Count::LeftUnmatched]);
    tally.add(counts);
    let right_misses = lock(&right_misses);
    let evidence = Evidence {
        spec,
        sides: &sides,
        tally: &tally,
        misses: &misses,
        right_keys: &|| Box::new(right_misses.keys()),
        was_matched: &|key| table.was_matched(key),
    };
    Ok(evidence.hints())
}

fn join(
    right: &Batch,
    table: &Table,
    emit: &Emit,
    misses: &Mutex<Misses>,
    out: &mut Output,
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
                    emit.alone(Side::Right, fragment, &mut scratch, out)?;
            } else if !emit.kind.is_filter() {
                for left in table.reader().fragments(entry) {
                    emit.pair(left, fragment, out)?;
                    counts[Count::OutputRows] += 1;
                }
            }
        }
    }
    Ok(counts)
}
