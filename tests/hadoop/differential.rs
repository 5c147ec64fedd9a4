//! Runs one job under Hadoop's local mode and under `stream-run`, and compares all that is defined.

use std::collections::BTreeMap;

use mrjoin::fs::Location;

use crate::lab::QUICK;
use crate::sandbox::{Outcome, Sandbox};

/// What depends on the machine, or on how records are buffered.
const NOT_COMPARED: [&str; 5] = [
    "File System Counters",
    "Job Counters ",
    "Shuffle Errors",
    "File Input Format Counters ",
    "File Output Format Counters ",
];

#[derive(Debug, PartialEq)]
pub struct Result {
    pub code: i32,
    /// By name, decompressed or printed. Escaped, so that a difference can be read.
    pub files: BTreeMap<String, String>,
    pub counters: BTreeMap<String, i64>,
}

impl Result {
    fn of(sandbox: &Sandbox, outcome: &Outcome) -> Self {
        let mut files = BTreeMap::new();
        for entry in
            std::fs::read_dir(sandbox.path("out")).into_iter().flatten().map(|entry| entry.unwrap())
        {
            let name = entry.file_name().into_string().unwrap();
            if !name.ends_with(".crc")
                && name != "_temporary"
                && sandbox.path("out/_SUCCESS").exists()
            {
                let mut content = Vec::new();
                if entry.path().is_file() {
                    Location::Local(entry.path())
                        .open()
                        .unwrap()
                        .read_to_end(&mut content)
                        .unwrap();
                }
                if entry.path().is_dir() || content.starts_with(b"SEQ") {
                    let describe = format!(
                        "mrjoin mapfile info out/{name} | grep -E '^(Key|Value|Compression|Codec)'; mrjoin mapfile cat out/{name}"
                    );
                    content = sandbox.run(&describe).text().into();
                }
                files.insert(name, content.escape_ascii().to_string());
            }
        }
        let (mut counters, mut group) = (BTreeMap::new(), "");
        for line in outcome
            .stderr
            .lines()
            .skip_while(|line| !line.contains("Counters: "))
            .filter(|_| outcome.code == 0)
        {
            match (
                line.strip_prefix("\t\t").and_then(|line| line.rsplit_once('=')),
                line.strip_prefix('\t'),
            ) {
                (Some((name, value)), _) => {
                    let counts_records = name.ends_with(" records")
                        || ["Map output bytes", "Reduce input groups"].contains(&name);
                    if !NOT_COMPARED.contains(&group)
                        && (group != "Map-Reduce Framework" || counts_records)
                    {
                        counters.insert(format!("{group}: {name}"), value.parse().unwrap());
                    }
                }
                (_, Some(name)) => group = name,
                _ => {}
            }
        }
        Self { code: outcome.code, files, counters }
    }

    /// The parts, one after the other.
    pub fn text(&self) -> String {
        self.files.values().map(String::as_str).collect()
    }
}

impl Sandbox {
    /// Hadoop's result and ours. `arguments` have `OUT` where `-output` is to stand, else it comes last.
    pub fn both(&self, arguments: &str) -> [Result; 2] {
        let arguments = if arguments.contains("OUT") {
            arguments.replace("OUT", "-output out")
        } else {
            format!("{arguments} -output out")
        };
        // Ours runs first, since Hadoop's local mode may leave links in the client's folder.
        let [ours, hadoops] = ["stream-run", "streaming"].map(|runner| {
            let outcome = self.in_local_mode(&format!(
                "rm -rf out; if [ -e taken ]; then mkdir out; fi; {runner} {QUICK} {arguments}"
            ));
            let said: Vec<_> = outcome
                .stderr
                .lines()
                .filter(|line| !line.contains(" INFO ") && !line.starts_with('\t'))
                .take(12)
                .collect();
            println!("{runner} {arguments}\n  {}", said.join("\n  "));
            Result::of(self, &outcome)
        });
        [hadoops, ours]
    }

    /// Both must give the same, with this exit status.
    #[track_caller]
    pub fn same_with_status(&self, code: i32, arguments: &str) -> Result {
        let [hadoops, ours] = self.both(arguments);
        assert_eq!(hadoops, ours, "Hadoop's, then ours, for {arguments}");
        assert_eq!(ours.code, code, "{arguments}");
        ours
    }

    #[track_caller]
    pub fn same(&self, arguments: &str) -> Result {
        self.same_with_status(0, arguments)
    }
}
