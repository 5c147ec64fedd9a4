"""Times commands in turn and checks that their outputs agree.

The libraries load in child processes only: a child's peak memory is never reported as less
than this process's own.
"""

import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmark.jobs import Job
from benchmark.peers import PEERS

TARGET = Path("target").resolve()
MIB = 2**20
TOUCH_HUGE_PAGES = """import mmap, sys
pages = mmap.mmap(-1, int(sys.argv[1]), mmap.MAP_PRIVATE)
pages.madvise(mmap.MADV_HUGEPAGE)
pages[::4096] = bytes(len(pages[::4096]))"""


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float
    peak: int


@dataclass(frozen=True)
class Contender:
    name: str
    command: str
    """A bash command that leaves its result in `Bench.output`."""
    times_itself: bool = False
    """Whether it prints its wall and CPU seconds."""
    compared: bool = True


def tool(name: str, *arguments: str) -> str:
    return shlex.join([str(TARGET / "release" / name), *arguments])


def module(name: str, *arguments: object) -> list[str]:
    return [sys.executable, "-m", f"benchmark.{name}", *map(str, arguments)]


def run(contender: Contender) -> Timing:
    with tempfile.TemporaryFile() as said, tempfile.TemporaryFile() as complained:
        command = ["bash", "-o", "pipefail", "-c", contender.command]
        start = time.perf_counter()
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=said, stderr=complained)
        _, status, usage = os.wait4(child.pid, 0)
        wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
        said.seek(0)
        complained.seek(0)
        if status != 0:
            message = complained.read().decode(errors="replace")[-3000:]
            raise SystemExit(f"{contender.name} failed: {contender.command}\n{message}")
        if contender.times_itself:
            wall, cpu = map(float, said.read().split()[-2:])
    return Timing(wall, cpu, usage.ru_maxrss * 1024)


@dataclass(frozen=True)
class Bench:
    rows: int
    seed: int
    repeats: int
    scratch: Path
    baseline: str
    """The commit that the baseline sections compare with."""

    @property
    def output(self) -> Path:
        return self.scratch / "output"

    def table(self, name: str) -> str:
        """The path of a table, which is made on first use and then read into the page cache."""
        path = TARGET / "bench" / f"data-{self.rows}-{self.seed}" / f"{name}.csv"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".partial")
            subprocess.run(module("tables", name, self.rows, self.seed, partial), check=True)
            partial.rename(path)
            os.sync()
        subprocess.run(["cat", path], stdout=subprocess.DEVNULL, check=True)
        return str(path)

    def materialise(self, job: Job) -> Job:
        return replace(job, left=self.table(job.left), right=self.table(job.right))

    def to_output(self, name: str, command: str, *, compared: bool = True) -> Contender:
        return Contender(name, f"{command} > {shlex.quote(str(self.output))}", compared=compared)

    def peers(self, job: Job, *, piped: bool = False) -> list[Contender]:
        feed = f"cat {shlex.quote(job.left)} | " if piped else ""
        described = (replace(job, left="/dev/stdin") if piped else job).to_json()
        return [
            Contender(peer, feed + shlex.join(module("peers", peer, described, self.output)), True)
            for peer in PEERS
        ]

    def race(self, contenders: Sequence[Contender]) -> dict[str, Timing]:
        """Median times and the highest peak of each, over rounds in which all take a turn."""
        runs: dict[str, list[Timing]] = {contender.name: [] for contender in contenders}
        digests = {}
        for round_number in range(self.repeats):
            for contender in contenders:
                self.warm_memory()
                runs[contender.name].append(run(contender))
                if round_number == 0 and contender.compared:
                    digests[contender.name] = self.digest()
                self.clear_output()
        if len(set(digests.values())) > 1:
            raise SystemExit(f"the outputs differ: {digests}")
        return {name: typical(timings) for name, timings in runs.items()}

    def warm_memory(self) -> None:
        """A virtual machine's host takes idle pages back, and whoever runs next would pay."""
        with self.output.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, min(self.rows * 100, 1024 * MIB))
        subprocess.run([sys.executable, "-c", TOUCH_HUGE_PAGES, str(self.rows * 100)], check=True)
        self.output.unlink()

    def digest(self) -> str:
        if (self.output / "index").exists():
            printing = f"{tool('mrjoin', 'mapfile', 'cat', str(self.output))} | cksum"
            return subprocess.check_output(printing, shell=True, text=True)
        files = sorted(self.output.glob("part-*")) if self.output.is_dir() else [self.output]
        return subprocess.check_output(module("digest", *files), text=True).strip()

    def clear_output(self) -> None:
        if self.output.is_dir():
            shutil.rmtree(self.output)
        self.output.unlink(missing_ok=True)


def typical(timings: Sequence[Timing]) -> Timing:
    return Timing(
        statistics.median(timing.wall for timing in timings),
        statistics.median(timing.cpu for timing in timings),
        max(timing.peak for timing in timings),
    )


def fastest(timings: dict[str, Timing], among: Iterable[str] = PEERS) -> tuple[str, Timing]:
    name = min(among, key=lambda name: timings[name].wall)
    return name, timings[name]
