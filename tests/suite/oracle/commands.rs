//! The oracle through `mrjoin run`, and through the jobs that `mrjoin plan` prints.

use proptest::prelude::*;
use proptest::sample::select;

use super::case::{Case, case};
use super::sorted;
use crate::sandbox::{HADOOP_AS_STREAM_RUN, Sandbox, seeded};
use crate::scanner::parse;

fn sandbox(case: &Case) -> Sandbox {
    Sandbox::new().file("left", case.sides[0].text()).file("right", case.sides[1].text())
}

fn words(options: impl IntoIterator<Item = (String, Option<String>)>) -> String {
    let word = |(name, value): (String, Option<String>)| {
        value.map_or(format!("--{name}"), |value| format!("--{name}={value}"))
    };
    let words: Vec<_> = options.into_iter().map(word).collect();
    shlex::try_join(words.iter().map(String::as_str)).unwrap()
}

/// The options that describe one side, for a command that reads only that.
fn of_side(case: &Case, side: &str) -> String {
    words(case.options().into_iter().filter_map(|(name, value)| {
        let is_shared = case.flags.contains(&name.as_str());
        Some((name.strip_prefix(side).or(is_shared.then_some(&name))?.into(), value))
    }))
}

#[track_caller]
fn check(case: &Case, sandbox: &Sandbox, script: &str) {
    let outcome = sandbox.run(script);
    let rows = parse(&outcome.succeeds().stdout, case.output_delimiter(), true).unwrap();
    assert_eq!(sorted(rows), sorted(case.expected()), "{script}");
}

fn shuffle_options() -> impl Strategy<Value = String> {
    (select(vec!["on", "off"]), select(vec!["on", "off"]), 1..5usize).prop_map(
        |(bloom, skew, reducers)| {
            format!("--strategy reduce --bloom {bloom} --skew {skew} --reducers {reducers}")
        },
    )
}

proptest! {
    #![proptest_config(seeded(250))]

    #[test]
    fn run_on_any_input(case in case(), shuffle in shuffle_options(), memory in select(vec!["1k", "1g"])) {
        let (sandbox, options) = (sandbox(&case), words(case.options()));
        for way in ["--strategy replicated".into(), format!("--memory {memory}"), format!("{shuffle} --memory {memory}"), "--sorted".into()] {
            check(&case, &sandbox, &format!("mrjoin run left right {options} {way}"));
        }
        check(&case, &sandbox, &format!("cat left | mrjoin run - right {options} --memory {memory}"));
    }

    #[test]
    fn merge_of_sorted_and_of_prepared_inputs(case in case(), parts in 1..4usize) {
        let (ordered, options) = (case.sorted(), words(case.options()));
        check(&ordered, &sandbox(&ordered), &format!("mrjoin run left right {options} --strategy merge"));
        let prepare = ["left", "right"].map(|side| format!("mrjoin prepare {side} {} --parts {parts} --output {side}s", of_side(&case, &format!("{side}-"))));
        check(&case, &sandbox(&case), &format!("{} && mrjoin run lefts rights {options} --strategy merge", prepare.join(" && ")));
    }

    #[test]
    fn lookup(case in case()) {
        let case = case.for_lookup();
        let described = words(case.options().into_iter().filter_map(|(name, value)| Some((name.strip_prefix("right-")?.into(), value))));
        check(&case, &sandbox(&case), &format!("mrjoin mapfile build right map {described} && mrjoin run left map {} --strategy lookup", words(case.options())));
    }

    #[test]
    fn planned_jobs_under_stream_run(case in case(), way in prop_oneof![Just(String::new()), shuffle_options()], transport in select(vec!["blocks", "rows"])) {
        // Hadoop cuts rows at line breaks, so a task refuses those in quotes.
        let mut case = case;
        let bytes = case.sides.iter_mut().flat_map(|side| &mut side.rows).flatten().flatten();
        bytes.filter(|byte| b"\r\n".contains(byte)).for_each(|byte| *byte = b'_');
        let (sandbox, options) = (sandbox(&case), words(case.options()));
        let plan = sandbox.run(&format!("mrjoin plan left right {options} {way} --transport {transport} --output out --json")).text();
        let plan: serde_json::Value = serde_json::from_str(&plan).unwrap();
        let command = plan["stages"][0]["command"].as_str().unwrap();
        check(&case, &sandbox, &format!("{HADOOP_AS_STREAM_RUN} {command} && cat out/part-*"));
    }
}
