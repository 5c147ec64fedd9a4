//! What a join counts, and under which names.

use std::ops::{AddAssign, Index, IndexMut};
use std::sync::Mutex;

use super::spec::JoinSpec;
use crate::base::{Side, lock};
use crate::streaming::Reporter;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    LeftJoined,
    LeftUnmatched,
    RightUnmatched,
    OutputRows,
    NullKeys,
    DuplicateKeys,
    ShortRows,
    BadRows,
    /// Rows of nothing but delimiters, where they can reach the output.
    EmptyRows,
    /// Left rows that a Bloom filter has dropped.
    Filtered,
    /// Bytes of rows that went into buckets.
    LeftShuffled,
    RightShuffled,
}

impl Count {
    /// What a join knows once it has seen every row of a key.
    pub const OF_BOTH_SIDES: [Self; 4] =
        [Self::LeftJoined, Self::LeftUnmatched, Self::RightUnmatched, Self::OutputRows];

    pub fn unmatched(side: Side) -> Self {
        [Self::LeftUnmatched, Self::RightUnmatched][side]
    }
}

pub const OUTPUT_ROWS: &str = "OUTPUT_ROWS";
pub const EMPTY_ROWS: &str = "EMPTY_ROWS";

const KINDS: usize = Count::RightShuffled as usize + 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts([u64; KINDS]);

impl Index<Count> for Counts {
    type Output = u64;

    #[inline(always)]
    fn index(&self, count: Count) -> &u64 {
        &self.0[count as usize]
    }
}

impl IndexMut<Count> for Counts {
    #[inline(always)]
    fn index_mut(&mut self, count: Count) -> &mut u64 {
        &mut self.0[count as usize]
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, amount)| *sum += amount);
    }
}

/// One join's counts, on their way to the reporter.
pub struct JoinCounters<'a> {
    reporter: &'a Reporter,
    /// `None` for a count that is not reported.
    names: [Option<String>; KINDS],
    totals: Mutex<Counts>,
}

impl<'a> JoinCounters<'a> {
    pub fn new(spec: &JoinSpec, reporter: &'a Reporter) -> Self {
        let [left, right] = spec.names().map(|name| counter_name(&name));
        let earlier: Vec<_> = spec.earlier_steps.iter().flat_map(match_names).collect();
        // A name that an earlier step uses gets this step's number.
        let [joined, left_alone, right_alone] = match_names(&spec.names()).map(|name| {
            if earlier.contains(&name) {
                format!("{name}_{}", spec.earlier_steps.len() + 1)
            } else {
                name
            }
        });
        let names = [
            joined,
            left_alone,
            right_alone,
            OUTPUT_ROWS.into(),
            "NULL_KEYS".into(),
            "DUPLICATE_KEYS".into(),
            "SHORT_ROWS".into(),
            "BAD_ROWS".into(),
            EMPTY_ROWS.into(),
            "BLOOM_DROPPED".into(),
            format!("{left}_SHUFFLED_BYTES"),
            format!("{right}_SHUFFLED_BYTES"),
        ];
        let mut counters = Self { reporter, names: names.map(Some), totals: Mutex::default() };
        if !spec.is_last_step {
            counters.hide(Count::OutputRows);
        }
        counters
    }

    pub fn hide(&mut self, count: Count) {
        self.names[count as usize] = None;
    }

    /// Has these counts reported even if they stay at zero.
    pub fn announce(&self, counts: &[Count]) {
        for name in counts.iter().filter_map(|&count| self.names[count as usize].as_ref()) {
            self.reporter.add(name, 0);
        }
    }

    pub fn add(&self, counts: Counts) {
        *lock(&self.totals) += counts;
        for (name, amount) in self.names.iter().zip(counts.0) {
            if let Some(name) = name.as_ref().filter(|_| amount > 0) {
                self.reporter.add(name, amount);
            }
        }
    }

    pub fn totals(&self) -> Counts {
        *lock(&self.totals)
    }
}

fn counter_name(side: &str) -> String {
    side.to_uppercase().replace('-', "_")
}

/// The names under which sides of these names count their matches and misses.
fn match_names(sides: &[String; 2]) -> [String; 3] {
    let [left, right] = sides.each_ref().map(|name| counter_name(name));
    [format!("{left}_JOINED"), format!("{left}_WITHOUT_{right}"), format!("{right}_WITHOUT_{left}")]
}
