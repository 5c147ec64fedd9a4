//! Tables so wide that work which grows as the square of their width would take minutes.

use std::collections::HashSet;

use crate::sandbox::Sandbox;

const WIDTH: usize = 45_000;
const GUARD: &str = "timeout -s KILL 30";

fn row(fields: impl Iterator<Item = usize>, field: impl Fn(usize) -> String) -> String {
    fields.map(field).collect::<Vec<_>>().join(",")
}

fn table(name: impl Fn(usize) -> String) -> Sandbox {
    let values = row(0..WIDTH, |field| field.to_string());
    Sandbox::new().file("W", format!("{}\n{values}\n", row(0..WIDTH, name)))
}

#[test]
fn many_columns_with_one_name_each_get_their_own() {
    let sandbox = table(|_| "a".into());
    for command in ["mrjoin run W W --header", "join-map --right W --header < W"] {
        let text = sandbox.run(&format!("{GUARD} {command}")).text();
        let names: HashSet<_> = text.lines().next().unwrap().split(',').collect();
        assert_eq!((names.len(), text.lines().count()), (2 * WIDTH - 1, 2), "{command}");
    }
}

#[test]
fn thousands_of_columns_can_be_chosen_by_name() {
    let sandbox = table(|field| format!("c{field}"));
    // As many as one argument holds. In upper case they match only at the second attempt.
    let chosen = || (WIDTH - 9000..WIDTH).rev();
    let values = row(chosen(), |field| field.to_string());
    for name in ["c", "C"] {
        let list = row(chosen(), |field| format!("right.{name}{field}"));
        std::fs::write(sandbox.path("list"), list).unwrap();
        let run = "mrjoin run W W --key c0 --no-output-header --select $(< list)";
        assert!(sandbox.run(&format!("{GUARD} {run}")).text().trim_end() == values);
    }
}
