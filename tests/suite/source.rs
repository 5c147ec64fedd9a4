//! What holds of the source itself.

use crate::sandbox::{PROJECT, Sandbox};

#[test]
fn a_module_imports_only_from_those_above_it() {
    let in_source =
        |script: &str| Sandbox::new().run(&format!("cd {PROJECT}/src; {script}")).text();
    let table = in_source(r"sed -n 's/^..! | \[`\([a-z]*\)`\].*/\1/p' lib.rs");
    let rank = |module: &str| table.lines().position(|own| own == module).expect(module);
    for line in in_source("grep -ro --include '*.rs' 'crate::[a-z]*' -- */").lines() {
        let (file, imported) = line.split_once(":crate::").unwrap();
        let module = file.split('/').next().unwrap();
        assert!(rank(imported) <= rank(module), "{line}");
        assert!((module, imported) != ("runner", "join"), "{line}");
    }
}

#[test]
fn the_session_jar_was_built_from_its_source_as_it_stands() {
    let folder = std::path::Path::new(PROJECT).join("src/fs/hadoop");
    let mut jar =
        zip::ZipArchive::new(std::fs::File::open(folder.join("session.jar")).unwrap()).unwrap();
    let built_from = std::io::read_to_string(jar.by_name("FsSession.java").unwrap()).unwrap();
    let source = std::fs::read_to_string(folder.join("FsSession.java")).unwrap();
    assert!(built_from == source, "run scripts/session-jar");
}
