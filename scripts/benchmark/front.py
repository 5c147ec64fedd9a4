"""`mrjoin run` on the local engine."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import replace

from benchmark import report
from benchmark.jobs import JOBS, Job
from benchmark.measure import Bench, Contender, fastest, tool


def mrjoin(verb: str, job: Job, *options: str) -> str:
    return tool("mrjoin", verb, job.left, job.right, *job.options(), *options)


def into_file(bench: Bench, name: str, job: Job, *options: str) -> Contender:
    return Contender(name, mrjoin("run", job, f"--output={bench.output}", *options))


def partitioned(bench: Bench, _only: Sequence[str]) -> None:
    report.versus_heading("mrjoin run --strategy reduce, big", "--memory")
    job = bench.materialise(JOBS["big"])
    ours = [
        into_file(bench, memory, job, "--strategy=reduce", f"--memory={memory}")
        for memory in ("1g", "128m")
    ]
    timings = bench.race([*ours, *bench.peers(job)])
    for contender in ours:
        report.versus([contender.name], timings[contender.name], fastest(timings))


def auto(bench: Bench, only: Sequence[str]) -> None:
    strategies = ["replicated", "reduce", "merge"]
    columns = ["Workload", "Choice", "auto", *strategies, "auto / best", "Planning"]
    report.heading("mrjoin run, seconds by strategy", *columns)
    for name in only or JOBS:
        job = bench.materialise(JOBS[name])
        planning = mrjoin("plan", job, "--json")
        choice = json.loads(subprocess.check_output(planning, shell=True))["strategy"]
        possible = strategies if name == "sorted" else strategies[:2]
        runs = [into_file(bench, way, job, f"--strategy={way}") for way in ["auto", *possible]]
        timings = bench.race([*runs, bench.to_output("plan", planning, compared=False)])
        walls = {way: timing.wall for way, timing in timings.items()}
        cells = [report.seconds(walls[way]) if way in walls else "" for way in columns[2:6]]
        behind = walls["auto"] / min(walls[way] for way in possible)
        report.row(name, choice, *cells, f"{behind:.2f}", f"{walls['plan'] * 1000:.0f} ms")


def tenfold(bench: Bench, _only: Sequence[str]) -> None:
    sizes = [bench, replace(bench, rows=bench.rows * 10)]
    columns = [f"{title} at {size.rows:,}" for size in sizes for title in ("Seconds", "Peak")]
    report.heading("mrjoin run, ten times the rows", "Workload", "--memory", *columns, "Ratio")
    for name, budgets in [("menu", ["1g"]), ("big", ["12g", "1g", "128m"])]:
        timings = []
        for size in sizes:
            job = size.materialise(JOBS[name])
            commands = {memory: mrjoin("run", job, f"--memory={memory}") for memory in budgets}
            # The rows would not fit in memory beside the rest, so their counts are compared.
            counts = "2>&1 > /dev/null | grep -e _JOINED -e OUTPUT_ROWS"
            runs = [size.to_output(memory, f"{run} {counts}") for memory, run in commands.items()]
            timings.append(size.race(runs))
        for memory in budgets:
            small, large = (timing[memory] for timing in timings)
            cells = [[report.seconds(own.wall), report.size(own.peak)] for own in (small, large)]
            report.row(name, memory, *cells[0], *cells[1], report.ratio(large.wall / small.wall))
