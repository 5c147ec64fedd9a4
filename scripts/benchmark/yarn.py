"""`mrjoin run --engine hadoop` against the textbook Java jobs, on the lab's YARN."""

import json
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from benchmark import report
from benchmark.jobs import JOBS, Job
from benchmark.measure import TARGET, Bench, Contender, run

LAB = "hadoop-lab/lab"
WORKLOADS = ["menu", "users", "big"]
FOLDER = "mrjoin-bench"
LEFT, RIGHT, OUTPUT = (f"{FOLDER}/{name}" for name in ("left", "right", "output"))
# These say how a Streaming task is fed, and mean nothing to a Java job or would break it.
STREAMING_ONLY = ("stream.", "textinputformat.", "mrjoin.", "mapreduce.output.textoutputformat.")


def in_lab(script: str) -> str:
    return shlex.join([LAB, "exec", "bash", "-e", "-o", "pipefail", "-c", script])


def timed(bench: Bench, name: str, command: str) -> Contender:
    """The wall time is the command's alone, and the CPU time is its tasks', by Hadoop's counter."""
    log = bench.scratch / "log"
    script = f"""start=$EPOCHREALTIME; {command} 2> {log} || {{ cat {log} >&2; exit 1; }}
        end=$EPOCHREALTIME; hdfs dfs -cat '{OUTPUT}/part-*' > {bench.output}
        hdfs dfs -rm -r {OUTPUT}
        awk -F '[=,]' "/CPU time spent|TASK_CPU_MS/ {{ print $end - $start, \\$NF / 1000 }}" {log}
    """
    return Contender(name, in_lab(script), times_itself=True)


def java(jar: str, name: str, job: Job, settings: Sequence[str]) -> str:
    if name == "big":
        return shlex.join(["hadoop", "jar", jar, "ReduceSideJoin", *settings, LEFT, RIGHT, OUTPUT])
    shipped = f'-files "hdfs:///user/$(id -un)/{RIGHT}#right"'
    start = shlex.join(["hadoop", "jar", jar, "MapSideJoin", *settings])
    return f"{start} {shipped} {LEFT} {OUTPUT} {job.left_key[0]} {len(job.append)}"


@contextmanager
def lab() -> Iterator[None]:
    """Starts the lab, and afterwards leaves it as it was."""
    was_up = subprocess.run([LAB, "status"], capture_output=True, check=False).returncode == 0
    run(Contender("up", f"{LAB} up"))
    try:
        yield
    finally:
        run(Contender("down", in_lab(f"hdfs dfs -rm -r -f {FOLDER}") if was_up else f"{LAB} down"))


def upload(bench: Bench, name: str) -> str:
    """Puts a workload's tables in HDFS, and returns the arguments by which mrjoin joins them."""
    job = bench.materialise(JOBS[name])
    script = f"""hdfs dfs -mkdir -p {FOLDER}; hdfs dfs -put -f {shlex.quote(job.left)} {LEFT}
        hdfs dfs -put -f {shlex.quote(job.right)} {RIGHT}"""
    run(Contender("upload", in_lab(script)))
    words = [LEFT, RIGHT, *job.options(), "--engine=hadoop", f"--output={OUTPUT}"]
    return shlex.join(words + (["--strategy=reduce"] if name == "big" else []))


def against_java(bench: Bench, only: Sequence[str]) -> None:
    subprocess.run(["scripts/dist"], stdout=subprocess.DEVNULL, check=True)
    jar = subprocess.check_output([LAB, "local", "hadoop-lab/java/build"], text=True).strip()
    with lab():
        columns = ["Workload", "mrjoin", "Java", "Faster", "Less CPU", "Java, same settings"]
        report.heading("On YARN, wall / task CPU seconds", *columns, "Faster")
        for name in only or WORKLOADS:
            race(bench, jar, name)


def race(bench: Bench, jar: str, name: str) -> None:
    job, mrjoin = JOBS[name], f"{TARGET}/dist/mrjoin {{}} {upload(bench, name)}"
    plan = json.loads(
        subprocess.check_output(in_lab(mrjoin.format("plan") + " --json"), shell=True)
    )
    arguments = plan["stages"][0]["arguments"]
    settings = [
        f"-D{value}"
        for option, value in zip(arguments[::2], arguments[1::2], strict=True)
        if option == "-D" and not value.startswith(STREAMING_ONLY)
    ]
    ours, plain, tuned = bench.race(
        [
            timed(bench, "mrjoin", mrjoin.format("run")),
            timed(bench, "Java", java(jar, name, job, [])),
            timed(bench, "tuned Java", java(jar, name, job, settings)),
        ]
    ).values()
    report.row(
        name,
        *map(report.wall_and_cpu, [ours, plain]),
        *map(report.ratio, [plain.wall / ours.wall, plain.cpu / ours.cpu]),
        report.wall_and_cpu(tuned),
        report.ratio(tuned.wall / ours.wall),
    )
