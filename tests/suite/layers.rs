//! Imports go one way, as the table in src/lib.rs has it.

use crate::sandbox::{PROJECT, Sandbox};

#[test]
fn a_module_imports_only_from_those_above_it() {
    let in_source =
        |script: &str| Sandbox::new().run(&format!("cd {PROJECT}/src; {script}")).text();
    let table = in_source(r"sed -n 's/^..! | \[`\([a-z]*\)`\].*/\1/p' lib.rs");
    let rank = |module: &str| table.lines().position(|own| own == module).expect(module);
    for line in in_source("grep -ro 'crate::[a-z]*' -- */").lines() {
        let (file, imported) = line.split_once(":crate::").unwrap();
        let module = file.split('/').next().unwrap();
        assert!(rank(imported) <= rank(module), "{line}");
        assert!((module, imported) != ("runner", "join"), "{line}");
    }
}
