"""This checkout beside an earlier commit, taking turns on the same inputs."""

import os
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchmark import report, yarn
from benchmark.jobs import JOBS, OTHER_JOBS
from benchmark.measure import TARGET, Bench, Contender

COLUMNS = ["Wall / CPU s", "Peak", "Earlier wall / CPU s", "Earlier peak", "Time / earlier"]


def checkout(commit: str) -> Path:
    folder = TARGET / "baseline" / commit
    if not folder.exists():
        folder.mkdir(parents=True)
        archive = subprocess.check_output(["git", "archive", commit])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def commands(bench: Bench, only: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Labels with commands that find the executables on PATH and write to `bench.output`."""
    output, jobs = shlex.quote(str(bench.output)), JOBS | OTHER_JOBS
    for name in only or jobs:
        job = bench.materialise(jobs[name])
        left, right, options = (
            shlex.quote(job.left),
            shlex.quote(job.right),
            shlex.join(job.options()),
        )
        run = f"mrjoin run {left} {right} {options} --output {output}"
        yield f"mrjoin run, {name}", run
        if name in ("menu", "users", "quotes"):
            yield f"join-map, {name}", f"join-map --right {right} {options} < {left} > {output}"
        if name == "menu":
            yield "join-tag, menu", f"join-tag --side left {options} < {left} | sed '$d' > {output}"
        if name == "users":
            yield "mrjoin run --then, users", f"{run} --then {right} {options}"
            yield "mrjoin prepare, users", f"mrjoin prepare {left} --key 2 --output {output}"
            yield "mrjoin mapfile build, users", f"mrjoin mapfile build {right} {output}"
        if name == "big":
            yield "mrjoin run --memory 128m, big", f"{run} --memory 128m"
        if name == "sorted":
            yield "join-merge, sorted", f"join-merge --right {right} {options} < {left} > {output}"


def locally(bench: Bench, only: Sequence[str]) -> None:
    earlier = checkout(bench.baseline)
    build = ["cargo", "build", "--release", "--locked", "--quiet"]
    subprocess.run(build, cwd=earlier, check=True)
    folders = {"now": TARGET / "release", "earlier": earlier / "target" / "release"}
    for size in [bench, replace(bench, rows=1000, repeats=20 * bench.repeats)]:
        report.heading(f"Beside {bench.baseline}, {size.rows:,} rows", "Command", *COLUMNS)
        for label, command in commands(size, only):
            paths = {
                name: shlex.quote(f"{own}:{os.environ['PATH']}") for name, own in folders.items()
            }
            compare(
                size,
                label,
                [Contender(name, f"PATH={path}; {command}") for name, path in paths.items()],
            )


def on_yarn(bench: Bench, only: Sequence[str]) -> None:
    projects = {"now": TARGET.parent, "earlier": checkout(bench.baseline)}
    for project in projects.values():
        subprocess.run([project / "scripts" / "dist"], stdout=subprocess.DEVNULL, check=True)
    with yarn.lab():
        report.heading(f"Beside {bench.baseline}, on YARN", "Workload", *COLUMNS)
        for name in only or yarn.WORKLOADS:
            words = yarn.upload(bench, name)
            runs = {
                own: f"{project}/target/dist/mrjoin run {words}"
                for own, project in projects.items()
            }
            compare(bench, name, [yarn.timed(bench, own, run) for own, run in runs.items()])


def compare(bench: Bench, label: str, contenders: Sequence[Contender]) -> None:
    now, earlier = bench.race(contenders).values()
    cells = [
        cell for own in (now, earlier) for cell in (report.wall_and_cpu(own), report.size(own.peak))
    ]
    report.row(label, *cells, f"{now.wall / earlier.wall:.2f}")
