//! The in-memory part of the sort.

use std::cmp::Ordering;

use anyhow::Result;

use super::order::{Order, Prefix};
use super::record::Record;
use crate::base::memory::fallibly;

/// What is moved in place of a record while sorting.
#[derive(Clone, Copy)]
struct Entry {
    /// The key's prefix, with the partition in the 24 bits above it.
    prefix: Prefix,
    sequence: u64,
    /// Where the record starts in the buffer.
    offset: usize,
}

/// Collects records, and hands them out sorted by partition and then by key.
pub struct SortBuffer<'a, O> {
    order: &'a O,
    memory: usize,
    /// The buffer grows by steps up to this many bytes, and then reserves all of `memory` at once.
    pub(super) reserve_after: usize,
    records: Vec<u8>,
    entries: Vec<Entry>,
}

impl<'a, O: Order> SortBuffer<'a, O> {
    /// An empty buffer that is full at `memory` bytes.
    pub fn new(order: &'a O, memory: usize) -> Self {
        Self { order, memory, reserve_after: 0, records: Vec::new(), entries: Vec::new() }
    }

    /// Adds a record to a partition, and returns whether the buffer is now full.
    #[inline]
    pub fn push(&mut self, partition: usize, record: Record) -> bool {
        if self.records.len() >= self.reserve_after && self.records.capacity() < self.memory {
            // This takes only address space. Growing by steps would hold two copies and fragment
            // the heap.
            let _ = fallibly(|| self.records.try_reserve(self.memory));
            let _ = fallibly(|| self.entries.try_reserve(self.memory / size_of::<Entry>()));
        }
        let prefix = Prefix(self.order.prefix(record.key).0 | (partition as u128) << Prefix::BITS);
        self.entries.push(Entry { prefix, sequence: record.tie, offset: self.records.len() });
        record.store(&mut self.records);
        let copies = if self.order.is_total() { 1 } else { 2 };
        self.records.len() + copies * size_of_val(self.entries.as_slice()) >= self.memory
    }

    /// Sorts and empties the buffer. `visit` gets each partition that has records, in order.
    pub fn drain(
        &mut self,
        mut visit: impl FnMut(usize, &mut (dyn Iterator<Item = Record> + Send)) -> Result<()>,
    ) -> Result<()> {
        let (records, mut entries) =
            (std::mem::take(&mut self.records), std::mem::take(&mut self.entries));
        let record =
            |entry: &Entry| Record::load(&records[entry.offset..]).expect("a whole record");
        let compare = |a: &Entry, b: &Entry| {
            let by_keys = || self.order.compare(record(a).key, record(b).key);
            a.prefix
                .cmp(&b.prefix)
                .then_with(|| a.prefix.break_tie(by_keys, (a.sequence, b.sequence)))
        };
        if self.order.is_total() {
            entries.sort_unstable_by(compare)
        } else {
            tolerant_sort(&mut entries, compare)
        }
        let partition = |entry: &Entry| (entry.prefix.0 >> Prefix::BITS) as usize;
        for part in entries.chunk_by(|a, b| partition(a) == partition(b)) {
            visit(partition(&part[0]), &mut part.iter().map(record))?;
        }
        Ok(())
    }
}

/// A merge sort that accepts an inconsistent order, on which the standard sorts panic.
fn tolerant_sort(entries: &mut Vec<Entry>, compare: impl Fn(&Entry, &Entry) -> Ordering) {
    let mut merged = Vec::with_capacity(entries.len());
    let mut sorted_len = 1;
    while sorted_len < entries.len() {
        for pair in entries.chunks(2 * sorted_len) {
            let (mut first, mut second) = pair.split_at(sorted_len.min(pair.len()));
            while let ([a, ..], [b, ..]) = (first, second) {
                let lesser = if compare(b, a) == Ordering::Less { &mut second } else { &mut first };
                merged.extend(lesser.split_off_first());
            }
            merged.extend(first.iter().chain(second));
        }
        std::mem::swap(entries, &mut merged);
        merged.clear();
        sorted_len *= 2;
    }
}
