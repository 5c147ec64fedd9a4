//! Any bytes as two sides of delimited text. The first four choose the options and the strategy.

#![no_main]

mod context;

use std::io::Cursor;

use mrjoin::base::{Side};
use mrjoin::format::text::{BlockReader};
use mrjoin::fs::{Listing};
use mrjoin::join::{JoinSpec, JoinType, Settings};
use mrjoin::source::{FileSource};
use mrjoin::strategy::{chain, merge};
use mrjoin::strategy::chain::{Right, Step};

const OPTIONS: [(&str, Option<&str>); 18] = [
    ("left-header", None),
    ("right-header", None),
    ("left-no-quotes", None),
    ("left-trailing-delimiter", None),
    ("skip-empty-rows", None),
    ("trim", None),
    ("numeric", None),
    ("ignore-case", None),
    ("match-nulls", None),
    ("bad-rows", Some("skip")),
    ("left-delimiter", Some("whitespace")),
    ("right-delimiter", Some(",")),
    ("left-fields", Some("2")),
    ("right-columns", Some("a,b,c")),
    ("left-skip-rows", Some("1")),
    ("left-key", Some("2")),
    ("output-delimiter", Some("tab")),
    ("select", Some("right.2,left.1,right.1")),
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&[a, b, c, way], text)) = data.split_first_chunk() else { return };
    let mut settings = Settings::default();
    for (bit, (name, value)) in OPTIONS.into_iter().enumerate() {
        if u32::from_le_bytes([a, b, c, 0]) >> bit & 1 == 1 {
            settings.set(name, value.into_iter().map(Vec::from).collect());
        }
    }
    settings.set("type", vec![JoinType::ALL[usize::from(way) % 6].name().into()]);
    let Ok(spec) = JoinSpec::new(&settings) else { return };
    let open = |side: Side| {
        let half = Cursor::new(<[_; 2]>::from(text.split_at(text.len() / 2))[side].to_vec());
        FileSource::of_reader(BlockReader::new("text", Box::new(half), 64), &spec.sides[side].table)
    };
    let (Ok(mut left), Ok(mut right)) = (open(Side::Left), open(Side::Right)) else { return };
    context::run(|context, sink| match way / 6 % 3 {
        0 => {
            let opened = Some(right).into();
            let step = Step {
                spec: spec.clone(),
                name: "right".into(),
                right: Right::Files(Listing::default()),
                opened,
            };
            chain::run(&mut left, &[step], context, sink)
        }
        1 => merge::run([left, right], &spec, &merge::Share::WHOLE, context, sink),
        _ => {
            let division =
                partitioned::PartitionPlan { reducers: 2, sorted: way > 127, ..Default::default() };
            partitioned::run([&mut left, &mut right], &spec, &division, context, &mut |_, rows| {
                sink(rows)
            })
        }
    });
});
