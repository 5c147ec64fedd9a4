"""mapfile against Hadoop's Java classes, and the lookup join on a large MapFile."""

import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import replace

from benchmark import report
from benchmark.measure import Bench, Contender, run, tool

LAB = ["hadoop-lab/lab", "local"]
JAVA_BLOCK_GETS = 1000
"""Java unpacks a whole block for each, so it gets few keys and is compared by its rate."""


def java(*arguments: object) -> Contender:
    jar = subprocess.check_output([*LAB, "hadoop-lab/java/build"], text=True).strip()
    command = [*LAB, "hadoop", "jar", jar, "MapFileTool", *map(str, arguments)]
    return Contender("Java", shlex.join(command), times_itself=True)


def against_java(bench: Bench, _only: Sequence[str]) -> None:
    count = max(bench.rows // 10, 1)
    columns = ["Compression", "Job", "Seconds", "Peak", "Java's seconds", "Ratio"]
    report.heading(f"mapfile, {count:,} records and as many random gets", *columns)
    rows, keys, few_keys, built = (bench.scratch / name for name in ("rows", "keys", "few", "map"))
    run(Contender("rows", f"sed 's/,/\t/' {shlex.quote(bench.table('users'))} > {rows}"))
    run(
        Contender(
            "keys", f"head -{count} {shlex.quote(bench.table('clicks'))} | cut -d, -f2 > {keys}"
        )
    )
    run(Contender("keys", f"head -{JAVA_BLOCK_GETS} {keys} > {few_keys}"))

    def show(labels: list[str], ours: Contender, theirs: Contender, scale: float = 1) -> None:
        timings = bench.race([ours, theirs])
        own, java_wall = timings["ours"], timings["Java"].wall * scale
        figures = [report.seconds(own.wall), report.size(own.peak), report.seconds(java_wall)]
        report.row(*labels, *figures, report.ratio(java_wall / own.wall))

    for kind in ("none", "record", "block"):
        ours = Contender(
            "ours",
            tool(
                "mrjoin", "mapfile", "build", str(rows), str(bench.output), f"--compression={kind}"
            ),
        )
        theirs = java("build", rows, bench.output, "Text", kind.upper(), "default", 128)
        show([kind, "build"], ours, theirs)
        # Both read the file that Java wrote.
        run(java("build", rows, built, "Text", kind.upper(), "default", 128))
        scan = bench.to_output("ours", tool("mrjoin", "mapfile", "cat", str(built)))
        show([kind, "scan"], scan, java("scan", built, bench.output))
        get = tool("mrjoin", "mapfile", "get", str(built))
        all_gets = bench.to_output("ours", f"{get} < {keys}")
        if kind == "block":
            few = java("get", built, few_keys, bench.output)
            show(
                [kind, f"{JAVA_BLOCK_GETS:,} gets"],
                bench.to_output("ours", f"{get} < {few_keys}"),
                few,
            )
            show(
                [kind, "get (Java's time scaled)"],
                replace(all_gets, compared=False),
                few,
                count / JAVA_BLOCK_GETS,
            )
        else:
            show([kind, "get"], all_gets, java("get", built, keys, bench.output))
        shutil.rmtree(built)


def lookup(bench: Bench, _only: Sequence[str]) -> None:
    count = max(bench.rows // 10, 1)
    columns = ["Compression", "Records", "Unpacked", "Stored", "Seconds", "Peak"]
    report.heading(f"Lookup join of {count:,} rows", *columns)
    left, right, built = (bench.scratch / name for name in ("left", "right", "map"))
    payments, orders = (shlex.quote(bench.table(name)) for name in ("payments", "orders"))
    run(Contender("left", f"head -{count} {payments} > {left}"))
    # Each order five times over, which makes 2 GB of 10M.
    run(Contender("right", f"paste -d, {' '.join([orders] * 5)} > {right}"))
    for kind in ("none", "block"):
        run(
            Contender(
                "build",
                tool("mrjoin", "mapfile", "build", str(right), str(built), f"--compression={kind}"),
            )
        )
        joins = [
            bench.to_output(
                path.name, f"{tool('join-map', '--right', str(path), '--append=2,25')} < {left}"
            )
            for path in (built, right)
        ]
        timing = replace(bench, repeats=1).race(joins)[built.name]
        sizes = [report.size(path.stat().st_size) for path in (right, built / "data")]
        report.row(
            kind, f"{bench.rows:,}", *sizes, report.seconds(timing.wall), report.size(timing.peak)
        )
        shutil.rmtree(built)
    right.unlink()
