//! Every strategy and join type against one nested loop, with tiny blocks and budgets.

mod case;
mod chain_model;
mod chains;
mod commands;
mod late_faults;
mod table;

use mrjoin::base::{Buffer, FlagValues, Side};
use mrjoin::codec::Codec;
use mrjoin::dialect::Scanner;
use mrjoin::format::seqfile::{Compression, Writable};
use mrjoin::format::text::BlockReader;
use mrjoin::fs::{Location, Staging};
use mrjoin::join::{Context, JoinSpec, Resources, Sink};
use mrjoin::mapfile::{self, Storage};
use mrjoin::source::{FileSource, TableFiles};
use mrjoin::strategy::chain::{self, ProbeStep};
use mrjoin::strategy::merge;
use mrjoin::strategy::tagged::{Mapper, Routing, reduce, tag};
use mrjoin::streaming::{Conf, Partitioner, Reporter};
use proptest::prelude::*;
use proptest::sample::select;

use crate::sandbox::{Sandbox, seeded};
use crate::scanner::{Table, parse};
use case::{Case, case};

#[derive(Clone, Copy, Debug)]
struct Means {
    block_bytes: usize,
    threads: usize,
    scanner: Scanner,
    memory: u64,
}

fn means(budgets: &[u64]) -> impl Strategy<Value = Means> + use<> {
    let scanners: Vec<_> = Scanner::available().collect();
    (select(vec![1, 16, 100, 1 << 16]), 1..5usize, select(scanners), select(budgets.to_vec()))
        .prop_map(|(block_bytes, threads, scanner, memory)| Means {
            block_bytes,
            threads,
            scanner,
            memory,
        })
}

/// A case's files, and what runs a strategy on them.
struct Trial<'a> {
    case: &'a Case,
    spec: JoinSpec,
    means: Means,
    sandbox: Sandbox,
    reporter: Reporter,
}

impl<'a> Trial<'a> {
    fn new(case: &'a Case, means: Means) -> Self {
        let sandbox =
            Sandbox::new().file("left", case.sides[0].text()).file("right", case.sides[1].text());
        Self {
            case,
            spec: case.flags_given().join().unwrap(),
            means,
            sandbox,
            reporter: Reporter::new(None),
        }
    }

    fn open(&self, name: &str, side: Side) -> (TableFiles, FileSource) {
        let files = TableFiles::list(&Location::Local(self.sandbox.path(name)), false).unwrap();
        let source = FileSource::open(&files, &self.spec.sides[side].table, self.means.block_bytes);
        (files, source.unwrap())
    }

    fn source(&self, side: Side) -> FileSource {
        self.open(side.name(), side).1
    }

    /// The rows of `join-map` with the right side at `right`.
    fn join_map(&self, right: &str, index_every: usize) -> Table {
        let (files, mut source) = self.open(right, Side::Right);
        let spec = JoinSpec { index_every, ..self.spec.clone() };
        let steps = vec![ProbeStep::new(&spec, &files, &mut source, files.is_map)];
        self.rows(
            &self.output(|context, sink| {
                chain::run(&mut self.source(Side::Left), steps, context, sink)
            }),
        )
    }

    fn output<T>(
        &self,
        strategy: impl FnOnce(&Context, &mut dyn Sink) -> anyhow::Result<T>,
    ) -> Vec<u8> {
        let Means { block_bytes, threads, scanner, memory } = self.means;
        let (reporter, limits) = (&self.reporter, Resources::default());
        let context =
            Context { task: None, reporter, limits, threads, memory, block_bytes, scanner };
        let mut output = Collected(Vec::new());
        strategy(&context, &mut output).unwrap();
        output.0
    }

    fn rows(&self, output: &[u8]) -> Table {
        parse(output, self.case.output_delimiter(), true).unwrap()
    }

    /// Compares the first `count` of [`Case::expected_counters`].
    fn check_counters(&self, count: usize) {
        let totals = self.reporter.totals();
        for (name, expected) in self.case.expected_counters().into_iter().take(count) {
            let total = totals.iter().find(|(own, _)| own == name).map_or(0, |(_, total)| *total);
            assert_eq!(total, expected as u64, "{name}");
        }
    }
}

struct Collected(Vec<u8>);

impl Sink for Collected {
    fn write(&mut self, rows: &mut Buffer) -> anyhow::Result<()> {
        self.0.extend(rows.bytes());
        rows.clear();
        Ok(())
    }
}

struct Reducers(usize);

impl Conf for Reducers {
    fn setting(&self, name: &str) -> Option<String> {
        (name == "mapreduce.job.reduces").then(|| self.0.to_string())
    }
}

fn sorted(mut table: Table) -> Table {
    table.sort();
    table
}

const COMPRESSIONS: &[Compression] =
    &[Compression::None, Compression::Record(Codec::Zlib), Compression::Block(Codec::Lz4)];
const TINY_AND_AMPLE: &[u64] = &[1, 200, 1 << 20];

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn replicated_join(case in case(), means in means(&[1 << 20])) {
        let trial = Trial::new(&case, means);
        prop_assert_eq!(trial.join_map("right", 1), case.expected());
        trial.check_counters(5);
    }

    #[test]
    fn lookup_join(case in case(), means in means(TINY_AND_AMPLE), compression in select(COMPRESSIONS), index_interval in 1..4u64, index_every in 1..3usize) {
        let case = case.for_lookup();
        let trial = Trial::new(&case, means);
        let mut whole_rows = case.flags_given();
        whole_rows.0.insert("select".into(), vec![format!("right.2-{}", case.sides[1].width).into()]);
        whole_rows.0.insert("type".into(), vec!["inner".into()]);
        let spec = &whole_rows.join().unwrap();
        let text = mapfile::Text { source: trial.source(Side::Right), spec, key_kind: Writable::Text, is_described: true };
        let storage = Storage { compression, index_interval, block_bytes: Some(30) };
        trial.output(|context, _| mapfile::build(text, storage, Staging::new(&trial.sandbox.path("map"))?, context));
        prop_assert_eq!(trial.join_map("map", index_every), case.expected());
        trial.check_counters(3);
    }

    #[test]
    fn merge_join(case in case(), means in means(TINY_AND_AMPLE)) {
        let case = case.sorted();
        let trial = Trial::new(&case, means);
        let [left, right] = &mut Side::BOTH.map(|side| trial.source(side));
        let rows = trial.rows(&trial.output(|context, sink| merge::run([left, right], &trial.spec, &merge::Share::WHOLE, context, sink)));
        // Unmatched right rows come in the order of their keys, not last.
        if matches!(case.kind, "right" | "full") {
            prop_assert_eq!(sorted(rows), sorted(case.expected()));
        } else {
            prop_assert_eq!(rows, case.expected());
        }
        trial.check_counters(5);
    }

    #[test]
    fn reduce_side_join(case in case(), means in means(TINY_AND_AMPLE), reducers in 1..5usize, secondary_sort: bool, shuffle: [u8; 32]) {
        let trial = Trial::new(&case, means);
        let routing = Routing::of_job(&Reducers(reducers)).unwrap();
        let tag = |side| trial.output(|context, sink| tag(Mapper { source: &mut trial.source(side), sides: &[side], spec: &trial.spec, flags: &FlagValues::new() }, &routing, context, sink));
        let tagged = Side::BOTH.map(tag).concat();
        prop_assert!(!tagged.contains(&b'\r'));
        let field = |line: &[u8], number| line.split(|&byte| byte == b'\t').nth(number).unwrap().to_vec();
        let mut lines: Vec<_> = tagged.split_inclusive(|&byte| byte == b'\n').zip(shuffle.iter().cycle()).collect();
        lines.sort_by_key(|&(line, luck)| (field(line, 0), secondary_sort.then(|| field(line, 1)), luck));

        let mut rows = Table::new();
        for reducer in 0..reducers {
            let own = lines.iter().filter(|(line, _)| Partitioner::Hash.partition(&field(line, 0), reducers) == reducer);
            let input = std::io::Cursor::new(own.flat_map(|(line, _)| line.iter().copied()).collect::<Vec<_>>());
            let input = BlockReader::new("shuffle", Box::new(input), means.block_bytes);
            rows.extend(trial.rows(&trial.output(|context, sink| reduce(input, &|_| Ok(trial.spec.clone()), secondary_sort, context, sink))));
        }
        prop_assert_eq!(sorted(rows), sorted(case.expected()));
        trial.check_counters(5);
    }
}
