//! What needs docker or podman, or a file system of its own.

use crate::lesson::check_lesson;
use crate::sandbox::{PROJECT, Sandbox};

#[test]
fn the_lesson_runs_in_a_container() {
    check_lesson(&format!("{PROJECT}/hadoop-lab/join_lab.sh --docker"));
}

#[test]
fn each_executable_of_the_release_archive_runs_in_an_image_that_holds_nothing_else() {
    let version = env!("CARGO_PKG_VERSION");
    let sandbox = Sandbox::with("a,1", "a,x");
    let script = format!(
        r#"set -e
        engine=${{LAB_ENGINE:-$(docker info &> /dev/null && echo docker || echo podman)}}
        mkdir unpacked; tar -C unpacked --strip-components 1 -xf {PROJECT}/target/mrjoin-{version}-*.tar.gz
        for name in $(ls unpacked/bin); do test -s unpacked/share/man/man1/$name.1; done
        test -s unpacked/share/bash-completion/completions/mrjoin.bash
        tar -C unpacked/bin -c . | $engine import - localhost/mrjoin-bare &> /dev/null
        trap '$engine rmi localhost/mrjoin-bare > /dev/null' EXIT
        bare() {{ $engine run --rm --interactive --network none --volume "$PWD/R:/R" localhost/mrjoin-bare "/$1" "${{@:2}}"; }}
        bare join-map --right /R < L
        bare join-merge --right /R < L
        (bare join-tag --side left < L; bare join-tag --side right < R) | sort | bare join-reduce
        for name in $(ls {PROJECT}/target/dist); do bare $name --help < /dev/null | grep -q Examples; done"#
    );
    sandbox.run(&script).gives("a,1,x / a,1,x / a,1,x");
}

#[test]
fn a_full_disk_leaves_nothing_on_it() {
    let commands = [
        "mrjoin run L L --output small/o",
        "mrjoin prepare L --output small/o",
        "mrjoin mapfile build L small/o",
        "stream-run -input L -output small/o -mapper cat",
        "TMPDIR=small mrjoin run L L --strategy reduce --memory 1m --output o",
        "TMPDIR=small mrjoin mapfile build L o --memory 1m",
        "TMPDIR=small stream-run -input L -output o -mapper cat",
    ];
    let sandbox = Sandbox::new();
    sandbox.run("seq 300000 | sed s/$/,a/ > L; mkdir small").succeeds();
    for command in commands {
        let script =
            format!("mount -t tmpfs -o size=1m none small; {command}; echo $?; ls -A . small");
        sandbox
            .run(&format!(
                "unshare --mount $( ((EUID)) && echo --map-root-user) bash -c '{script}'"
            ))
            .gives("1 / .: / L / small /  / small:")
            .says(&["No space left"]);
    }
}
