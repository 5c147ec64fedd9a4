//! Runs the executables in a folder of their own.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use predicates::prelude::*;
use proptest::test_runner::{Config, RngSeed};

pub struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

pub fn executables() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_join-map")).parent().unwrap()
}

pub const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

/// Put before a printed `hadoop jar JAR …` command, it runs that under `stream-run`.
pub const HADOOP_AS_STREAM_RUN: &str = r#"hadoop() { stream-run "${@:3}"; };"#;

/// A page's `sh` blocks as one script, and its `text` blocks as what that prints.
pub fn manual_script(page: &str) -> (String, String) {
    let text = fs::read_to_string(Path::new(PROJECT).join(page)).unwrap();
    let blocks = |kind| {
        text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(kind)).collect()
    };
    (blocks("sh\n"), blocks("text\n"))
}

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    let seed = std::env::var("PROPTEST_RNG_SEED").map_or(1, |seed| seed.parse().unwrap());
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() }
}

/// `a / b` as two lines.
pub fn rows(text: &str) -> String {
    if text.is_empty() { String::new() } else { text.replace(" / ", "\n") + "\n" }
}

pub fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    lines.sort();
    lines
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("mrjoin").tempdir().unwrap())
    }

    /// With the files `L` and `R`, given as for [`rows`].
    pub fn with(left: &str, right: &str) -> Self {
        Self::new().file("L", rows(left)).file("R", rows(right))
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn bash(&self, script: &str) -> std::process::Command {
        let mut command = std::process::Command::new("bash");
        let path = format!("{}:{}", executables().display(), std::env::var("PATH").unwrap());

        command.args(["-o", "pipefail", "-c", script]).current_dir(self.0.path());
        command.env("PATH", path).env("LC_ALL", "C").env_remove("CLASSPATH");
        command
    }

    /// Runs a bash script with the executables on its `PATH`.
    pub fn run(&self, script: &str) -> Outcome {
        Command::from_std(self.bash(script)).output().unwrap().into()
    }

    /// `join-map` on `L` and `R`.
    pub fn join_map(&self, options: &str) -> Outcome {
        self.run(&format!("join-map --right R {options} < L"))
    }
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        let stderr = String::from_utf8_lossy(&output.stderr).into();
        Self { code: output.status.code().unwrap_or(-1), stdout: output.stdout, stderr }
    }
}

impl Outcome {
    #[track_caller]
    pub fn succeeds(&self) -> &Self {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.succeeds().stdout).into()
    }

    #[track_caller]
    pub fn gives(&self, expected: &str) -> &Self {
        assert_eq!(self.text(), rows(expected), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn gives_in_any_order(&self, expected: &str) -> &Self {
        assert_eq!(sorted_lines(&self.text()), sorted_lines(&rows(expected)), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn fails(&self, code: i32, parts: &[&str]) -> &Self {
        assert_eq!(self.code, code, "{}", self.stderr);
        self.says(parts)
    }

    #[track_caller]
    pub fn says(&self, parts: &[&str]) -> &Self {
        for part in parts {
            assert!(
                predicate::str::contains(*part).eval(&self.stderr),
                "no `{part}` in: {}",
                self.stderr
            );
        }
        self
    }

    /// Stderr without the lines for Hadoop.
    pub fn messages(&self) -> String {
        self.stderr.split_inclusive('\n').filter(|line| !line.starts_with("reporter:")).collect()
    }

    /// The sum of a counter's lines, if it has any.
    pub fn counter(&self, name: &str) -> Option<u64> {
        let prefix = format!("reporter:counter:Join,{name},");
        let amounts = self.stderr.lines().filter_map(|line| line.strip_prefix(&prefix));
        amounts.map(|amount| amount.parse::<u64>().unwrap()).reduce(|sum, amount| sum + amount)
    }
}
