//! A task's and a job's counters, with Hadoop's limits.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, ensure};

use crate::base::printable;

/// Hadoop's limit on counters, of which it takes some itself.
const MAX_COUNTERS: usize = 120;
/// What Hadoop leaves of its limit of 50 groups.
const MAX_GROUPS: usize = 47;

/// The counters of the framework that do not depend on the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Builtin {
    /// Records that mappers read.
    MapInput,
    /// Records that mappers wrote.
    MapOutput,
    /// The serialised size of the records that entered the shuffle.
    MapOutputBytes,
    /// Records that combiners read.
    CombineInput,
    /// Records that combiners wrote.
    CombineOutput,
    /// Distinct keys that reducers read.
    ReduceGroups,
    /// Records that reducers read.
    ReduceInput,
    /// Records that reducers wrote.
    ReduceOutput,
}

/// Hadoop's names for the [`Builtin`] counters, in the same order.
const BUILTIN_NAMES: [&str; 8] = [
    "Map input records",
    "Map output records",
    "Map output bytes",
    "Combine input records",
    "Combine output records",
    "Reduce input groups",
    "Reduce input records",
    "Reduce output records",
];

/// The framework's counters and those that commands reported, for a task or a whole job.
#[derive(Clone, Debug, Default)]
pub struct Counters {
    builtin: BTreeMap<Builtin, u64>,
    groups: BTreeMap<String, BTreeMap<String, i64>>,
}

impl Counters {
    /// Adds to one of the framework's counters.
    pub(super) fn count(&mut self, counter: Builtin, amount: u64) {
        *self.builtin.entry(counter).or_default() += amount;
    }

    /// Applies the text that follows `reporter:counter:`. Returns false if Hadoop would ignore it.
    pub(super) fn report(&mut self, line: &str) -> bool {
        let shortened = |name: &str, most: usize| -> String {
            if name.encode_utf16().count() > most {
                name.chars().take(most - 1).collect()
            } else {
                name.into()
            }
        };
        let pieces: Vec<_> = line
            .trim_matches(|character| character <= ' ')
            .trim_end_matches(',')
            .split(',')
            .collect();
        let [group, name, amount] = pieces[..] else { return false };
        amount
            .parse()
            .map(|amount| self.add(shortened(group, 128), shortened(name, 64), amount))
            .is_ok()
    }

    fn add(&mut self, group: String, name: String, amount: i64) {
        let total = self.groups.entry(group).or_default().entry(name).or_default();
        *total = total.wrapping_add(amount);
    }

    /// Adds a finished task's counters to these.
    pub(super) fn merge(&mut self, other: Self) {
        other.builtin.into_iter().for_each(|(counter, amount)| self.count(counter, amount));
        for (group, counters) in other.groups {
            counters.into_iter().for_each(|(name, amount)| self.add(group.clone(), name, amount));
        }
    }

    fn user_counters(&self) -> usize {
        self.groups.values().map(BTreeMap::len).sum()
    }

    /// Fails if there are more counters or groups than Hadoop allows when it uses `taken` itself.
    pub(super) fn check_limits(&self, taken: usize) -> Result<()> {
        let (counters, most) = (self.user_counters(), MAX_COUNTERS - taken);
        ensure!(
            counters <= most,
            "Too many counters: {counters}, where Hadoop's limit of {MAX_COUNTERS} leaves {most}"
        );
        ensure!(
            self.groups.len() <= MAX_GROUPS,
            "Too many counter groups: {}, where Hadoop leaves {MAX_GROUPS}",
            self.groups.len()
        );
        Ok(())
    }

    /// Fails if a whole job has too many counters. Hadoop checks this only after the commit.
    pub fn check_total(&self) -> Result<()> {
        self.check_limits(if self.builtin.contains_key(&Builtin::ReduceInput) { 8 } else { 2 })
    }
}

/// Writes the table that Hadoop's client prints after a job.
impl fmt::Display for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Counters: {}\n\tMap-Reduce Framework",
            self.builtin.len() + self.user_counters()
        )?;
        for (&counter, total) in &self.builtin {
            writeln!(f, "\t\t{}={total}", BUILTIN_NAMES[counter as usize])?;
        }
        for (group, counters) in &self.groups {
            writeln!(f, "\t{}", printable(group.as_bytes()))?;
            counters.iter().try_for_each(|(name, total)| {
                writeln!(f, "\t\t{}={total}", printable(name.as_bytes()))
            })?;
        }
        Ok(())
    }
}
