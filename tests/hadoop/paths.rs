//! Paths on HDFS compare as the file system resolves them, and a message names the one at fault.

use crate::sandbox::Sandbox;

/// Every run is refused before it starts a job.
#[test]
fn an_output_never_replaces_an_input_and_a_missing_input_is_named() {
    let sandbox = Sandbox::with("1,a / 2,b / 3,c", "1,x / 2,y / 3,z");
    let folders = "mrjoin run L R --output in/ && mrjoin run L R --reducers 3 --output torn";
    sandbox.run(&format!("{folders} && rm torn/part-00001")).succeeds();

    let (host, address) = ("hdfs://localhost:8020$A", "hdfs://127.0.0.1:8020$A");
    let replacing = [
        "$D/in $D/R --output $A/in".to_owned(),
        "$D/L $A/in --output $D/in".into(),
        format!("hdfs://$A/in $D/R --output {address}/in"),
        format!("$D/L {address}/in --output hdfs://$A/in"),
        format!("{host}/in $D/R --output $D/torn/../in"),
        format!("$D/L $D/torn/../in --output {host}/in"),
        "\"$D/i?/part-*\" $D/R --output $A/in/".into(),
        "$D/L \"$A/{in,none}\" --output ../$(id -un)/$D/./in".into(),
    ];
    let others = ["$D/L $D/absent --output $D/new".into(), "$D/torn $D/R --output $D/new".into()];
    let runs: Vec<_> =
        replacing.iter().chain(&others).map(|paths| format!("run {paths}")).collect();
    let script = format!(
        r#"A=/user/$(id -un)/$D
        run() {{
            said=$($DIST/mrjoin run "$@" --engine hadoop --overwrite 2>&1) && code=0 || code=$?
            echo "$code ${{said//$'\n'/ }}"
        }}
        {}
        hdfs dfs -get $D/in after || true"#,
        runs.join("\n")
    );
    let text = sandbox.on_yarn(&script).text();
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(lines.len(), runs.len(), "{text}");

    for (line, paths) in lines.iter().zip(&replacing) {
        assert!(
            line.starts_with("2 ") && line.contains("would replace the input"),
            "{paths}: {line}"
        );
    }
    sandbox.run("diff -r in after >&2").succeeds();
    let [.., absent, torn] = lines[..] else { unreachable!() };
    assert!(
        absent.starts_with("1 ") && absent.contains("/absent") && !absent.contains("/L"),
        "{absent}"
    );
    assert!(torn.starts_with("1 ") && torn.contains("part-00001"), "{torn}");
}
