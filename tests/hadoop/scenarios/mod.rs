//! `stream-run` against Hadoop. Scenarios are numbered as docs/stream-run.md lists them.

mod input;
mod programs;
mod shuffle;
mod tasks;

use crate::sandbox::Sandbox;

const CAT_ONLY: &str = "-input in -mapper cat -numReduceTasks 0";
const LIB: &str = "org.apache.hadoop.mapred.lib";
const COMPARATOR: &str = "-D mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator";
const CODEC: &str =
    "-D mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress";

fn input(content: impl AsRef<[u8]>) -> Sandbox {
    Sandbox::new().file("in", content)
}

impl Sandbox {
    /// Jobs ship it with `-files NAME`.
    fn script(self, name: &str, body: &str) -> Self {
        self.file(name, format!("#!/bin/bash\n{body}\n"))
    }

    fn python(self, name: &str, body: &str) -> Self {
        self.file(name, format!("#!/usr/bin/env python3\nimport os, struct, sys\nstdin, out = sys.stdin.buffer, sys.stdout.buffer\n{body}\n"))
    }
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}
