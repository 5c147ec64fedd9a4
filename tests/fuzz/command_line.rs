//! Any lines as the words of a Streaming command line, and what its settings then mean.

#![no_main]

use mrjoin::streaming::{CommandLine, Comparator, JoinExpression, Partitioner, split_command};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let words: Vec<String> = text.lines().map(String::from).collect();
    let Ok(line) = CommandLine::parse(&words, &["memory", "threads"]) else { return };
    // These would open any file on the machine.
    if line.has("conf") || line.has("additionalconfspec") {
        return;
    }
    let Ok(job) = line.job() else { return };
    let _ = (job.arguments(), job.conf.all().count(), job.mapper.as_deref().map(split_command));
    let _ = JoinExpression::of(&job.conf);
    let (first, last) = (words[0].as_bytes(), words[words.len() - 1].as_bytes());
    let _ = Comparator::of(&job.conf).map(|order| order.compare(first, last));
    let _ = Partitioner::of(&job.conf).map(|partitioner| partitioner.partition(last, 7));
});
