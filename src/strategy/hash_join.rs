//! The replicated join: the right side is held in a table.

use std::sync::Mutex;

use anyhow::{Error, Result};

use crate::base::{Buffer, Side, byte_size, lock, ordered, plural};
use crate::hints::Misses;
use crate::join::{
    Batch, BatchDecoder, Context, Count, Counts, Emitter, JoinSpec, JoinType, OutputBuffer,
};
use crate::source::FileSource;
use crate::streaming::Remedy;
use crate::table::{BATCH, HashTable, Keep, Refusal};

/// Reads a side into `table`. `too_large` makes the error for a table that is full after so many rows.
pub fn load(
    source: &mut FileSource,
    decoder: &BatchDecoder,
    spec: &JoinSpec,
    mut table: HashTable,
    too_large: impl Fn(u64) -> Error + Sync,
    context: &Context,
) -> Result<(HashTable, Counts)> {
    let mut counts = Counts::default();
    ordered::run(
        context.threads,
        |block| source.next_block(block),
        |(): &mut (), block, (batch, counts): &mut (Batch, Counts), _| {
            *counts = decoder.decode(block, batch)?;
            Ok(())
        },
        |(batch, more)| {
            counts += *more;
            table.insert(batch.keys(), batch.fragments(), spec.unique).map_err(|refusal| {
                match refusal {
                    Refusal::OverBudget => too_large(table.rows()),
                    Refusal::Repeated(row) => {
                        spec.repeated_key(&batch.rows().place(row), batch.keys().get(row).bytes())
                    }
                }
            })
        },
    )?;
    table.seal().map_err(|_| too_large(table.rows()))?;

    counts[Count::DuplicateKeys] = table.repeated_rows();
    Ok((table, counts))
}

/// Writes the output for a cut block of the left side.
pub fn join(
    batch: &Batch,
    table: &HashTable,
    emitter: &Emitter,
    misses: &Mutex<Misses>,
    out: &mut OutputBuffer,
) -> Result<Counts> {
    let mut counts = Counts::default();
    let (mut found, mut kept) = ([0; BATCH], [(0, 0); BATCH]);
    let (mut joined, mut written) = (0, 0);
    let mut sampled = false;
    for (keys, fragments) in batch.keys().chunks(BATCH).zip(batch.fragments().chunks(BATCH)) {
        let found = &mut found[..keys.len()];
        let has_groups = table.probe(keys, found);
        let (kept, hits) = pick(emitter.kind, found, &mut kept);
        joined += hits;
        if hits < keys.len() && !sampled {
            let missed = keys.iter().zip(&*found).filter(|(_, entry)| **entry == 0);
            sampled = lock(misses).note(missed.map(|(key, _)| key.bytes()));
        }
        let right = table.reader();
        let rows = kept.iter().map(move |&(row, entry)| (fragments.get(row), entry));
        if has_groups {
            for (left, entry) in rows {
                let fragments = right.fragments(entry);
                written += fragments.size_hint().0 as u64;
                emitter.pairs(fragments.map(move |right| (left, right)), out)?;
            }
        } else {
            emitter.pairs(rows.map(move |(left, entry)| (left, right.fragment(entry))), out)?;
            written += kept.len() as u64;
        }
    }
    counts[Count::LeftJoined] = joined as u64;
    counts[Count::LeftUnmatched] = (batch.keys().len() - joined) as u64;
    counts[Count::OutputRows] = written;
    Ok(counts)
}

/// Counts and writes the unmatched right rows, once every left row has been seen.
pub fn finish(table: &HashTable, emitter: &Emitter, out: &mut OutputBuffer) -> Result<Counts> {
    let (mut counts, mut scratch) = (Counts::default(), Buffer::default());
    counts[Count::RightUnmatched] = table.unmatched_count();
    if emitter.kind.keeps_unmatched(Side::Right) {
        for (_, right, _) in table.outcomes().filter(|(.., is_matched)| !is_matched) {
            counts[Count::OutputRows] += emitter.alone(Side::Right, right, &mut scratch, out)?;
        }
    }
    Ok(counts)
}

/// The rows that `kind` writes, each with its entry, and the number of rows that matched.
/// Whether a row matches is hard to predict, so this has no branch on it.
#[inline(never)]
fn pick<'a>(
    kind: JoinType,
    found: &[usize],
    kept: &'a mut [(usize, usize); BATCH],
) -> (&'a [(usize, usize)], usize) {
    let keeps =
        usize::from(kind.keeps_unmatched(Side::Left)) | usize::from(kind.keeps_matched()) << 1;
    let (mut count, mut hits) = (0, 0);
    for (row, &entry) in found.iter().enumerate() {
        let hit = usize::from(entry != 0);
        kept[count % BATCH] = (row, entry);
        count += keeps >> hit & 1;
        hits += hit;
    }
    (&kept[..count], hits)
}

pub fn over_budget(
    side: Side,
    name: &str,
    stored_bytes: u64,
    rows: u64,
    context: &Context,
) -> Error {
    let size = match stored_bytes {
        0 => String::new(),
        bytes => format!(" ({} as stored)", byte_size(bytes)),
    };
    let container =
        if context.task.is_some() { " together with -D mapreduce.map.memory.mb" } else { "" };
    Remedy::AnotherStrategy.because(format!("the {side} side, {}{size}, does not fit in the memory budget of {}, which was full after {}. \
         Raise --memory{container}, hold fewer fields with --append, or use the reduce-side join \
         (join-tag and join-reduce), which holds neither side.",
        name,
        byte_size(context.memory),
        plural(rows, "row")))
}

/// What a table of the right side must keep for a join of this type.
pub fn keep_for(kind: JoinType) -> Keep {
    match kind {
        _ if kind.is_filter() => Keep::Keys,
        _ if kind.keeps_unmatched(Side::Right) => Keep::All,
        _ => Keep::Matchable,
    }
}
