//! Runs one join in many ways, and reports every way that goes wrong.
//!
//! In arguments, `@` stands before each path, since a job needs it as a `file:` URI.

use serde_json::Value;

use crate::sandbox::{HADOOP_AS_STREAM_RUN, Outcome, Sandbox, rows, sorted_lines};

const COMMANDS: [&str; 6] =
    ["mrjoin", "mapfile", "join-map", "join-tag", "join-reduce", "join-merge"];

/// A script, and what came of it.
pub struct Run {
    pub script: String,
    pub outcome: Outcome,
}

/// The options that cut a job's input every `bytes`.
pub fn splits(bytes: usize) -> String {
    format!("-D fs.local.block.size={bytes} -D mapreduce.input.fileinputformat.split.minsize=1")
}

/// `count` rows whose keys ascend from 1, each with `rest` behind its key.
pub fn numbered(count: usize, rest: &str) -> String {
    (1..=count).map(|key| format!("{key:06}{rest}\n")).collect()
}

impl Run {
    pub fn script(sandbox: &Sandbox, script: &str) -> Self {
        Self { script: script.into(), outcome: sandbox.run(script) }
    }

    /// Without a header, as a job's parts have none.
    pub fn local(sandbox: &Sandbox, arguments: &str) -> Self {
        let arguments = arguments.replace('@', "");
        Self::script(sandbox, &format!("mrjoin run {arguments} --no-output-header"))
    }

    pub fn plan(sandbox: &Sandbox, arguments: &str) -> Self {
        let arguments = format!("{arguments} --output @out").replace('@', "file:$PWD/");
        let plan = format!("rm -rf out out-step*; mrjoin plan {arguments} --engine hadoop --json");
        Self::script(sandbox, &plan)
    }

    /// Those of a plan; none if it was refused.
    pub fn stages(&self) -> Vec<Value> {
        let plan: Value = serde_json::from_slice(&self.outcome.stdout).unwrap_or_default();
        plan["stages"].as_array().cloned().unwrap_or_default()
    }

    /// Runs every stage of a plan under `stream-run`, and prints the last one's rows.
    pub fn carried_out(self, sandbox: &Sandbox) -> Self {
        if self.outcome.code != 0 {
            return self;
        }
        let stages = self.stages();
        let commands: Vec<_> =
            stages.iter().map(|stage| stage["command"].as_str().unwrap()).collect();
        let jobs = format!("{HADOOP_AS_STREAM_RUN} {} && {PRINT_PARTS}", commands.join(" && "));
        let script = format!("{}  # and then each stage's command", self.script);
        Self { script, outcome: sandbox.run(&jobs) }
    }

    /// What our commands said, without the command lines that `stream-run` repeats.
    pub fn messages(&self) -> Vec<&str> {
        let is_ours = |line: &&str| {
            line.split_once(": ").is_some_and(|(command, _)| COMMANDS.contains(&command))
                || line.starts_with("mrjoin mapfile: ")
        };
        self.outcome.stderr.lines().filter(is_ours).collect()
    }

    pub fn says(&self, parts: &[&str]) -> bool {
        self.messages().iter().any(|message| parts.iter().all(|part| message.contains(part)))
    }

    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&self.outcome.stdout).into()
    }

    pub fn report(&self) -> String {
        let cut = |text: &str, most: usize| text.chars().take(most).collect::<String>();
        let said = match self.messages() {
            own if own.is_empty() && self.outcome.code != 0 => self.outcome.messages(),
            own => own.join("\n"),
        };
        let (script, stdout) = (cut(&self.script, 1500), cut(&self.stdout(), 400));
        format!("$ {script}\nexit {}, stdout {stdout:?}\n{}\n", self.outcome.code, cut(&said, 1500))
    }
}

const PRINT_PARTS: &str = "find out -name 'part-*' | sort | xargs -r cat";

#[must_use]
pub struct Runs<'a> {
    sandbox: &'a Sandbox,
    runs: Vec<Run>,
}

pub fn runs(sandbox: &Sandbox) -> Runs<'_> {
    Runs { sandbox, runs: Vec::new() }
}

impl Runs<'_> {
    fn with(mut self, run: Run) -> Self {
        self.runs.push(run);
        self
    }

    pub fn script(self, script: &str) -> Self {
        let run = Run::script(self.sandbox, script);
        self.with(run)
    }

    pub fn scripts(self, scripts: impl IntoIterator<Item: AsRef<str>>) -> Self {
        scripts.into_iter().fold(self, |runs, script| runs.script(script.as_ref()))
    }

    /// `mrjoin run` with each of `strategies`.
    pub fn local(self, arguments: &str, strategies: &[&str]) -> Self {
        strategies.iter().fold(self, |runs, strategy| {
            let run = Run::local(runs.sandbox, &format!("{arguments} --strategy {strategy}"));
            runs.with(run)
        })
    }

    /// The jobs that `mrjoin plan` prints for each of `strategies`.
    pub fn planned(self, arguments: &str, strategies: &[&str]) -> Self {
        strategies.iter().fold(self, |runs, strategy| {
            let plan = Run::plan(runs.sandbox, &format!("{arguments} --strategy {strategy}"));
            let run = plan.carried_out(runs.sandbox);
            runs.with(run)
        })
    }

    /// A job that is planned, and runs after the script `change`.
    pub fn planned_before(self, arguments: &str, change: &str) -> Self {
        let plan = Run::plan(self.sandbox, arguments);
        plan.outcome.succeeds();
        self.sandbox.run(change).succeeds();
        let run = plan.carried_out(self.sandbox);
        self.with(run)
    }

    pub fn both_engines(self, arguments: &str, strategies: &[&str]) -> Self {
        self.local(arguments, strategies).planned(arguments, strategies)
    }

    /// `arguments` are `stream-run`'s, but for the output.
    pub fn job(self, arguments: &str) -> Self {
        self.script(&format!("rm -rf out; stream-run {arguments} -output out && {PRINT_PARTS}"))
    }

    /// A job as one would write it for `mapper`, which is `join-map` or `join-merge`.
    pub fn map_job(self, mapper: &str, left: &str, right: &str, options: &str) -> Self {
        self.job(&format!(
            "-D stream.map.output=keyonlytext -input '{left}' -numReduceTasks 0 \
             -mapper \"{mapper} --right file:$PWD/{right} {options}\""
        ))
    }

    pub fn reduce_job(self, left: &str, right: &str, options: &str) -> Self {
        self.job(&format!(
            "-D stream.reduce.output=keyonlytext -input '{left}' -input '{right}' \
             -mapper \"join-tag --left {left} --right {right} {options}\" -reducer join-reduce"
        ))
    }

    /// A job for each mapper. The sides must be sorted.
    pub fn by_hand(self, left: &str, right: &str, options: &str) -> Self {
        self.map_job("join-map", left, right, options)
            .map_job("join-merge", left, right, options)
            .reduce_job(left, right, options)
    }

    /// The task executables outside a job, on two sorted files.
    pub fn in_pipes(self, left: &str, right: &str, options: &str) -> Self {
        let options = format!("{options} --no-output-header");
        let tag = |side: &str, file: &str| format!("join-tag --side {side} {options} < {file}");
        self.scripts([
            format!("join-map --right {right} {options} < {left}"),
            format!("join-merge --right {right} {options} < {left}"),
            format!("({} && {}) | sort | join-reduce", tag("left", left), tag("right", right)),
        ])
    }

    /// Both engines, jobs by hand and pipes, on two sorted files and a join that each can do.
    pub fn every_way(self, left: &str, right: &str, options: &str) -> Self {
        self.both_engines(
            &format!("@{left} @{right} {options}"),
            &["replicated", "reduce", "merge"],
        )
        .by_hand(left, right, options)
        .in_pipes(left, right, options)
    }

    #[track_caller]
    pub fn all(self, expectation: &str, holds: impl Fn(&Run) -> bool) {
        assert!(!self.runs.is_empty());
        let wrong: Vec<_> = self.runs.iter().filter(|run| !holds(run)).map(Run::report).collect();
        assert!(
            wrong.is_empty(),
            "{} of {} runs do not {expectation}:\n\n{}",
            wrong.len(),
            self.runs.len(),
            wrong.join("\n")
        );
    }

    /// These lines, in any order.
    #[track_caller]
    pub fn print(self, expected: &str) {
        let shown: String = expected.chars().take(400).collect();
        self.all(&format!("print {shown:?}"), |run| {
            run.outcome.code == 0 && sorted_lines(&run.stdout()) == sorted_lines(expected)
        });
    }

    /// These [`rows`], in any order.
    #[track_caller]
    pub fn give(self, expected: &str) {
        self.print(&rows(expected));
    }

    #[track_caller]
    pub fn succeed(self) {
        self.all("succeed", |run| run.outcome.code == 0);
    }

    /// With one message that holds all `parts`.
    #[track_caller]
    pub fn fail(self, code: i32, parts: &[&str]) {
        self.all(&format!("exit with {code} and say {parts:?}"), |run| {
            run.outcome.code == code && run.says(parts)
        });
    }
}
