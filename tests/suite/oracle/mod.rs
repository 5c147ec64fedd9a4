//! Every strategy and join type against one nested loop, with tiny blocks and budgets.

mod case;
mod commands;

use mrjoin::base::Side;
use mrjoin::codec::Codec;
use mrjoin::dialect::Scanner;
use mrjoin::format::seqfile::{Compression, Writable};
use mrjoin::format::text::BlockReader;
use mrjoin::fs::{Listing, Location, Staging, list};
use mrjoin::join::{Context, JoinSpec, Settings, Sink};
use mrjoin::mapfile;
use mrjoin::mapfile::Storage;
use mrjoin::source::FileSource;
use mrjoin::strategy::tagged::{Routing, reduce, tag};
use mrjoin::strategy::{chain, merge};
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
            spec: JoinSpec::new(&case.settings()).unwrap(),
            means,
            sandbox,
            reporter: Reporter::new(None),
        }
    }

    fn listing(&self, side: Side) -> Listing {
        list(&Location::Local(self.sandbox.path(side.name())), false).unwrap()
    }

    fn source(&self, side: Side) -> FileSource {
        FileSource::open(
            side.name(),
            &self.listing(side).files,
            &self.spec.sides[side].table,
            self.means.block_bytes,
        )
        .unwrap()
    }

    /// The rows of `join-map` with the right side at `right`.
    fn join_map(&self, right: &str, index_every: usize) -> Table {
        let step = chain::Step::new(
            self.spec.clone(),
            &Location::Local(self.sandbox.path(right)),
            index_every,
        )
        .unwrap();
        self.rows(&self.output(|context, sink| {
            chain::run(&mut self.source(Side::Left), &[step], context, sink)
        }))
    }

    fn output<T>(
        &self,
        strategy: impl FnOnce(&Context, &mut Sink) -> anyhow::Result<T>,
    ) -> Vec<u8> {
        let Means { block_bytes, threads, scanner, memory } = self.means;
        let context =
            Context { task: None, reporter: &self.reporter, threads, memory, block_bytes, scanner };
        let mut output = Vec::new();
        strategy(&context, &mut |rows| {
            output.extend(rows.bytes());
            rows.clear();
            Ok(())
        })
        .unwrap();
        output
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
        let mut whole_rows = case.settings();
        whole_rows.set("select", vec![format!("right.2-{}", case.sides[1].width).into()]);
        whole_rows.set("type", vec!["inner".into()]);
        let spec = &JoinSpec::new(&whole_rows).unwrap();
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
        let sources = Side::BOTH.map(|side| trial.source(side));
        let rows = trial.rows(&trial.output(|context, sink| merge::run(sources, &trial.spec, &merge::Share::WHOLE, context, sink)));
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
        let tag = |side| trial.output(|context, sink| tag(trial.source(side), &[side], &case.settings(), &routing, context, sink));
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
            rows.extend(trial.rows(&trial.output(|context, sink| reduce(input, &Settings::default(), secondary_sort, context, sink))));
        }
        prop_assert_eq!(sorted(rows), sorted(case.expected()));
        trial.check_counters(5);
    }
}
