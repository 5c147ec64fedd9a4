//! Real exports, which `scripts/round-trips --fixtures` has written.

use super::model::Format;
use crate::sandbox::{PROJECT, Sandbox};

#[test]
fn a_join_of_exports_equals_the_systems_own() {
    for (dialect, delimiter) in [("spark", ","), ("postgres", "\t"), ("mysql", "\t")] {
        let (format, folder) =
            (Format { dialect, delimiter }, format!("{PROJECT}/tests/fixtures/exports/{dialect}"));
        let rows = |text: &str| format.comparable(format.read(text));
        for (kind, file) in [("inner", "inner"), ("left", "left-join"), ("full", "full")] {
            let expected = rows(&std::fs::read_to_string(format!("{folder}/{file}")).unwrap());
            assert!(expected.len() > 20);
            for strategy in ["replicated", "reduce"] {
                let outcome = Sandbox::new().run(&format!(
                    "mrjoin run '{folder}'/{{left,right}} --dialect {dialect} --type {kind} --strategy {strategy}"
                ));
                assert_eq!(
                    rows(&outcome.succeeds().text()),
                    expected,
                    "{dialect} {kind} {strategy}"
                );
            }
        }
    }
}
