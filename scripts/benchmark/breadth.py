"""Every command, join type and kind of input, on few rows and on many, worst gap first."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchmark import report
from benchmark.front import into_file, mrjoin
from benchmark.jobs import JOBS, OTHER_JOBS, Job
from benchmark.measure import Bench, Contender, Timing, fastest, run, tool
from benchmark.tasks import join_map, tag_both

KINDS = ["inner", "left", "right", "full", "semi", "anti"]
Result = tuple[list[str], Timing, tuple[str, Timing]]
"""A row's labels, our timing, and the best peer with its timing."""


def commands(bench: Bench, job: Job, source: str) -> list[Contender]:
    """Each command that can do `job`, whose sides are sorted."""
    left = shlex.quote(job.left)
    feed = {"file": f"< {left}", "pipe": f"cat {left} |", "gzip": f"gzip -dc {left} |"}[source]
    merging = tool("join-merge", "--right", job.right, *job.options())
    piped = replace(job, left="-")
    ours = [
        bench.to_output("mrjoin run", f"{feed} {mrjoin('run', piped)}")
        if source == "pipe"
        else into_file(bench, "mrjoin run", job),
        bench.to_output("join-map", f"{feed} {join_map(job)}"),
        bench.to_output("join-merge", f"{feed} {merging}"),
    ]
    if source == "file":
        sorting = f"{tag_both(job)} | LC_ALL=C sort -S 2G | {tool('join-reduce')}"
        ours.append(bench.to_output("join-tag, sort, join-reduce", sorting))
    return ours


def joins(bench: Bench) -> Iterator[Result]:
    for kind, source in [*((kind, "file") for kind in KINDS), ("inner", "pipe"), ("inner", "gzip")]:
        job = bench.materialise(replace(JOBS["sorted"], kind=kind))
        if kind in ("semi", "anti"):
            job = replace(job, append=())
        if source == "gzip":
            if not Path(f"{job.left}.gz").exists():
                run(Contender("gzip", f"gzip -1 --keep {shlex.quote(job.left)}"))
            job = replace(job, left=f"{job.left}.gz")
        ours = commands(bench, job, source)
        timings = bench.race([*ours, *bench.peers(job, piped=source == "pipe")])
        for own in ours:
            yield [own.name, "sorted", kind, source], timings[own.name], fastest(timings)
    for name, shape in OTHER_JOBS.items():
        job = bench.materialise(shape)
        timings = bench.race([into_file(bench, "ours", job), *bench.peers(job)])
        yield ["mrjoin run", name, job.kind, "file"], timings["ours"], fastest(timings)


def helpers(bench: Bench) -> Iterator[Result]:
    clicks, orders, same = (bench.table(name) for name in ("clicks", "orders", "orders+sorted"))
    sort = "LC_ALL=C sort -S 2G"
    preparing = tool("mrjoin", "prepare", clicks, "--key=2", f"--output={bench.output}")
    sorting = bench.to_output("GNU sort", f"{sort} -s -t, -k2,2 {shlex.quote(clicks)}")
    timings = bench.race([Contender("ours", preparing), sorting])
    yield ["mrjoin prepare", "users", "", "file"], timings["ours"], fastest(timings, ["GNU sort"])
    # Both fail if the files differ.
    comparing = f"cmp <({sort} {shlex.quote(orders)}) <({sort} {shlex.quote(same)})"
    ways = {"ours": tool("mrjoin", "verify", orders, same), "sort, cmp": comparing}
    timings = bench.race([Contender(name, way, compared=False) for name, way in ways.items()])
    yield ["mrjoin verify", "big", "", "file"], timings["ours"], fastest(timings, ["sort, cmp"])


def ranked(bench: Bench, _only: Sequence[str]) -> None:
    """One round, since the cases are many."""
    for size in (replace(bench, repeats=1), replace(bench, repeats=1, rows=1000)):
        results = [*joins(size), *helpers(size)]
        columns = ["Command", "Workload", "Weakest type", "Left from"]
        report.versus_heading(f"Breadth, {size.rows:,} rows", *columns)
        shown = set()
        for labels, ours, peer in sorted(results, key=lambda row: row[2][1].wall / row[1].wall):
            command, workload, _, source = labels
            if (command, workload, source) not in shown:
                shown.add((command, workload, source))
                report.versus(labels, ours, peer)
