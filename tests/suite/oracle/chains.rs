//! Chains of up to four joins in every dialect: runs against the model, and jobs against runs.
//!
//! A failure ends with a script that makes its files.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::Config;

use super::chain_model::{Chain, Output, chain};
use super::table::sandbox;
use crate::faults::runs::{Run, splits};
use crate::sandbox::{Sandbox, seeded, sorted_lines};

/// Each step towards a smaller case starts processes, so their number is bounded.
pub fn with_processes(cases: u32) -> Config {
    Config { max_shrink_iters: 400, ..seeded(cases) }
}

/// The planned jobs, with their inputs cut every `bytes`.
pub fn jobs(sandbox: &Sandbox, arguments: &str, bytes: usize) -> Run {
    let plan = Run::plan(sandbox, &format!("{arguments} {}", splits(bytes)));
    // A merge that keeps unmatched right rows needs its left files whole.
    let is_merged = plan.stages().iter().any(|stage| stage["strategy"] == "merge");
    if is_merged { Run::plan(sandbox, arguments) } else { plan }.carried_out(sandbox)
}

fn gives_the_models_rows(chain: &Chain, run: &Run) -> Result<(), TestCaseError> {
    let Output { rows: mut expected, width, dialect } = chain.outputs().pop().unwrap();
    let mut rows = dialect.read(&run.stdout(), width);
    rows.sort();
    expected.sort();
    let is_right = run.outcome.code == 0 && rows == expected;
    prop_assert!(
        is_right,
        "\n{}gave     {rows:?}\nexpected {expected:?}\n",
        run.report(),
        rows = rows,
        expected = expected
    );
    Ok(())
}

pub fn way() -> impl Strategy<Value = String> {
    let switch = || select(vec!["on", "off"]);
    let reduce = (switch(), switch(), 1..4usize).prop_map(|(bloom, skew, reducers)| {
        format!("--strategy reduce --bloom {bloom} --skew {skew} --reducers {reducers}")
    });
    (prop_oneof![Just(String::new()), reduce], select(vec!["blocks", "rows"]))
        .prop_map(|(strategy, transport)| format!("{strategy} --transport {transport}"))
}

proptest! {
    #![proptest_config(with_processes(250))]

    #[test]
    fn run_gives_the_models_rows_with_every_strategy(chain in chain(&["up\ndown"])) {
        let sandbox = sandbox(&chain.files());
        for way in ["", "--strategy replicated", "--strategy reduce", "--memory 1k"] {
            let run = Run::local(&sandbox, &format!("L {} {way}", chain.arguments("")));
            gives_the_models_rows(&chain, &run)?;
        }
    }

    #[test]
    fn stdin_in_short_reads_gives_the_models_rows(chain in chain(&["up\ndown"]), bytes in 1..8usize) {
        let sandbox = sandbox(&chain.files());
        let run = format!("mrjoin run - {}", chain.arguments(""));
        for command in [run, format!("join-map {}", chain.arguments("--right "))] {
            let script = format!("dd if=stdin bs={bytes} status=none | {command} --no-output-header");
            gives_the_models_rows(&chain, &Run::script(&sandbox, &script))?;
        }
    }
}

proptest! {
    #![proptest_config(with_processes(150))]

    #[test]
    fn planned_jobs_give_the_bytes_of_a_local_run(chain in chain(&[]), way in way(), pieces in 1..6usize) {
        let (files, arguments) = (chain.files(), format!("@L {}", chain.arguments("@")));
        let sandbox = sandbox(&files);
        // Each split is a process, so the largest input of any stage sets their size.
        let size = |output: &Output| output.rows.iter().flatten().map(|value| value.len() + 1).sum();
        let largest = chain.outputs().iter().map(size).chain(files.iter().map(|file| file.1.len())).max();
        let job = jobs(&sandbox, &format!("{arguments} {way}"), largest.unwrap() / pieces + 1);
        let local = Run::local(&sandbox, &arguments);
        let have_run = (local.outcome.code, job.outcome.code) == (0, 0);
        let agree = have_run && sorted_lines(&local.stdout()) == sorted_lines(&job.stdout());
        prop_assert!(agree, "\n{}{}", local.report(), job.report());
    }
}
