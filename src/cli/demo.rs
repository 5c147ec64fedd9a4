//! `mrjoin demo`: joins a canteen's orders to its menu by every strategy, and checks that they
//! agree.

use std::fmt::Write;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::base::grouped;
use crate::fs::Scratch;

const ORDERS: u64 = 500_000;
/// Each item's name, category, price and counter. Coffee comes last, and is left off the menu.
const ITEMS: [(&str, &str, u32, char); 8] = [
    ("chai", "drink", 15, 'A'),
    ("lassi", "drink", 25, 'A'),
    ("samosa", "snack", 18, 'B'),
    ("vada", "snack", 20, 'B'),
    ("idli", "breakfast", 30, 'C'),
    ("dosa", "meal", 45, 'D'),
    ("thali", "meal", 80, 'D'),
    ("coffee", "drink", 20, 'A'),
];

/// The orders and the menu as CSV. They are the same on every run.
fn canteen() -> Result<(String, String)> {
    let (mut orders, mut menu) = (
        String::from("id,student,time,item,price\n"),
        String::from("item,category,price,counter\n"),
    );
    for id in 1..=ORDERS {
        let mut random = xxhash_rust::xxh3::xxh3_64(&id.to_le_bytes());
        let [student, day, hour, minute, item] = [2000, 30, 13, 60, 8].map(|choices| {
            random /= choices;
            random % choices
        });
        let (item, _, price, _) = ITEMS[item as usize];
        writeln!(
            orders,
            "{id},S{student:04},2026-09-{:02} {:02}:{minute:02},{item},{price}",
            day + 1,
            hour + 8
        )?;
    }
    ITEMS[..7].iter().try_for_each(|(item, category, price, counter)| {
        writeln!(menu, "{item},{category},{price},{counter}")
    })?;
    Ok((orders, menu))
}

/// Runs the demo. It calls this executable as a user would, so that every command shown is one that
/// works.
pub fn run(print: &mut dyn FnMut(&str) -> Result<()>) -> Result<()> {
    let scratch = Scratch::new()?;
    let (orders, menu) = canteen()?;
    std::fs::write(scratch.path("orders.csv"), &orders)?;
    std::fs::write(scratch.path("menu.csv"), menu)?;
    let coffees = orders.matches(",coffee,").count() as u64;
    print(&format!(
        "A canteen has {} orders. {} of them are for coffee, which is off the menu.\n",
        grouped(ORDERS),
        grouped(coffees)
    ))?;

    let mut call = |arguments: &str| -> Result<()> {
        let start = Instant::now();
        let outcome = Command::new(std::env::current_exe()?)
            .args(arguments.split(' '))
            .current_dir(scratch.path(""))
            .output()?;
        let (time, stderr) = (start.elapsed(), String::from_utf8_lossy(&outcome.stderr));
        ensure!(
            outcome.status.success(),
            "`mrjoin {arguments}` failed: {stderr}{}",
            String::from_utf8_lossy(&outcome.stdout)
        );
        let counters = stderr
            .lines()
            .filter_map(|line| line.strip_prefix("reporter:counter:Join,")?.split_once(','));
        let counters = counters.filter(|(name, _)| {
            arguments.starts_with("run") && name.starts_with("ORDERS_") && !name.ends_with("BYTES")
        });
        let counters: String = counters
            .map(|(name, total)| format!(", {name} {}", grouped(total.parse().unwrap_or(0))))
            .collect();
        let result = String::from_utf8_lossy(&outcome.stdout);
        print(&format!(
            "$ mrjoin {arguments}\n  {}{} ms{counters}\n",
            result.replace('\n', "; "),
            time.as_millis()
        ))
    };
    let join = "--key item --append category --names orders,menu";
    call(&format!("run orders.csv menu.csv {join} --strategy replicated --output replicated.csv"))?;
    call(&format!("run orders.csv menu.csv {join} --strategy reduce --output reduce.csv"))?;
    call("prepare orders.csv --key item --parts 2 --output orders")?;
    call("prepare menu.csv --key item --parts 2 --output menu")?;
    call(&format!("run orders menu {join} --strategy merge --output merge.csv"))?;
    call("mapfile build menu.csv menu.map --key item")?;
    call(&format!("run orders.csv menu.map {join} --strategy lookup --output lookup.csv"))?;
    ["reduce", "merge", "lookup"]
        .iter()
        .try_for_each(|other| call(&format!("verify replicated.csv {other}.csv")))?;
    let joined = std::fs::read_to_string(scratch.path("replicated.csv"))?;
    print(&format!(
        "\nAll four strategies agree. The result starts:\n{}\n",
        joined.lines().take(3).collect::<Vec<_>>().join("\n")
    ))
}
