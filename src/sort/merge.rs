//! The k-way merge of sorted runs.

use anyhow::Result;

use super::order::{Order, Prefix};
use super::record::Record;
use super::run::{Cursor, Run, RunFile};

const MIN_READ_BYTES: usize = 8 << 10;
const MAX_READ_BYTES: usize = 256 << 10;
/// The memory that buffered records may take even under a smaller budget, so that wide records need
/// few merge passes.
const WIDE_RECORD_BYTES: usize = 16 << 20;

/// Calls `visit` on every record in order, with at most about `memory` bytes of buffers. Runs that
/// are too many for that are first merged in several passes.
pub fn merge(
    mut runs: Vec<Run>,
    order: &impl Order,
    memory: usize,
    visit: impl FnMut(Record) -> Result<()>,
) -> Result<()> {
    let widest = runs.iter().map(|run| run.widest).max().unwrap_or(0).max(1);
    let fan_in =
        (memory / MIN_READ_BYTES).max(8).min((memory.max(WIDE_RECORD_BYTES) / widest).max(2));
    while runs.len() > fan_in {
        let mut file = RunFile::default();
        let merged = runs.chunks(fan_in).map(|some| {
            merge_at_once(some, order, memory, |record| file.push(record))?;
            file.cut()
        });
        runs = merged.collect::<Result<_>>()?;
    }
    merge_at_once(&runs, order, memory, visit)
}

/// An entry of the merge heap: the prefix and sequence number of a cursor's current record, and the
/// cursor's index.
type Head = (Prefix, u64, usize);

fn merge_at_once(
    runs: &[Run],
    order: &impl Order,
    memory: usize,
    mut visit: impl FnMut(Record) -> Result<()>,
) -> Result<()> {
    let read_bytes = (memory / runs.len().max(1)).clamp(MIN_READ_BYTES, MAX_READ_BYTES);
    let mut cursors: Vec<_> = runs.iter().map(|run| Cursor::new(run.clone(), read_bytes)).collect();
    let head = |record: Record, number| (order.prefix(record.key), record.tie, number);
    let mut heap: Vec<Head> = Vec::new();
    for (number, cursor) in cursors.iter_mut().enumerate() {
        if cursor.advance(0)? {
            heap.push(head(cursor.record(), number));
        }
    }
    (0..heap.len() / 2).rev().for_each(|node| sift_down(&mut heap, node, &cursors, order));
    while let Some(&(.., number)) = heap.first() {
        let cursor = &mut cursors[number];
        let record = cursor.record();
        visit(record)?;
        if cursor.advance(record.stored_len())? {
            heap[0] = head(cursor.record(), number);
        } else {
            heap.swap_remove(0);
        }
        sift_down(&mut heap, 0, &cursors, order);
    }
    Ok(())
}

/// Restores the heap below `node`. `BinaryHeap` will not do, as it cannot reach the cursors' keys.
#[inline]
fn sift_down(heap: &mut [Head], mut node: usize, cursors: &[Cursor], order: &impl Order) {
    let is_before = |a: &Head, b: &Head| {
        let by_keys = || order.compare(cursors[a.2].record().key, cursors[b.2].record().key);
        a.0.cmp(&b.0).then_with(|| a.0.break_tie(by_keys, (a.1, b.1))).is_lt()
    };
    while let child = 2 * node + 1
        && child < heap.len()
    {
        let child = child
            + usize::from(child + 1 < heap.len() && is_before(&heap[child + 1], &heap[child]));
        if !is_before(&heap[child], &heap[node]) {
            return;
        }
        heap.swap(node, child);
        node = child;
    }
}
