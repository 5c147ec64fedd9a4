//! A batch of lookup keys, sorted and deduplicated so that a MapFile is searched in one sweep.

use super::order::Prefix;

/// The keys of a batch of lookup requests. Requests are numbered in the order of `push`.
#[derive(Default)]
pub struct Probes {
    bytes: Vec<u8>,
    /// Each key's range in `bytes` and its request. After `seal`, only the distinct keys,
    /// ascending.
    keys: Vec<Key>,
    /// For each request, the position of its key among the distinct keys, or `NO_KEY`.
    positions: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Key {
    prefix: Prefix,
    start: u32,
    end: u32,
    request: u32,
}

const NO_KEY: u32 = u32::MAX;

impl Probes {
    /// Starts a new batch, keeping the memory.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.keys.clear();
        self.positions.clear();
    }

    /// The number of requests, counting those without a key.
    pub fn requests(&self) -> usize {
        self.positions.len()
    }

    /// The total length of the keys that were pushed.
    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    /// Adds a request. One without a key finds nothing.
    #[inline]
    pub fn push(&mut self, key: Option<&[u8]>) {
        if let Some(key) = key {
            let start = self.bytes.len() as u32;
            self.bytes.extend_from_slice(key);
            self.keys.push(Key {
                prefix: Prefix::of_key(key),
                start,
                end: self.bytes.len() as u32,
                request: self.requests() as u32,
            });
        }
        self.positions.push(NO_KEY);
    }

    /// Sorts and deduplicates the keys. Call it before `keys` and `position`.
    pub fn seal(&mut self) {
        let Self { bytes, keys, positions } = self;
        let compare = |a: &Key, b: &Key| {
            let text = |key: &Key| &bytes[key.start as usize..key.end as usize];
            a.prefix
                .cmp(&b.prefix)
                .then_with(|| a.prefix.break_tie(|| text(a).cmp(text(b)), (0, 0)))
        };
        keys.sort_unstable_by(compare);
        for (position, equal) in keys.chunk_by(|a, b| compare(a, b).is_eq()).enumerate() {
            equal.iter().for_each(|key| positions[key.request as usize] = position as u32);
        }
        keys.dedup_by(|a, b| compare(a, b).is_eq());
    }

    /// The distinct keys, ascending.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        self.keys.iter().map(|key| &self.bytes[key.start as usize..key.end as usize])
    }

    /// The position of a request's key in [`Probes::keys`], if it has a key.
    #[inline]
    pub fn position(&self, request: usize) -> Option<usize> {
        Some(self.positions[request])
            .filter(|&position| position != NO_KEY)
            .map(|position| position as usize)
    }
}
