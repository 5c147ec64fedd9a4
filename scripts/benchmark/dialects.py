"""The same rows in each dialect, against plain CSV."""

import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import replace

from benchmark import report
from benchmark.jobs import JOBS
from benchmark.measure import Bench, Contender, tool

FORMS = {
    "csv": ("csv", ","),
    "spark": ("spark", ","),
    "postgres": ("postgres", "tab"),
    "mysql": ("mysql", "tab"),
    "::": ("csv", "::"),
}


def options(form: str, prefix: str = "") -> list[str]:
    dialect, delimiter = FORMS[form]
    return [f"--{prefix}dialect={dialect}", f"--{prefix}delimiter={delimiter}"]


def conversion(path: str, source: str, target: str) -> str:
    """A command that prints the file in another form."""
    forms = [*options(source, "left-"), *options(target, "output-")]
    return tool("mrjoin", "run", path, "/dev/null", "--type=anti", *forms)


def against_csv(bench: Bench, only: Sequence[str]) -> None:
    report.heading("Dialects, as multiples of the time for CSV", "Workload", *FORMS)
    for name in only or ["users", "some-quotes"]:
        job, digests = bench.materialise(JOBS[name]), set()
        contenders: list[Contender] = []
        for form in FORMS:
            left, right = (str(bench.scratch / f"{side}-{len(contenders)}") for side in "lr")
            joined = str(bench.scratch / "joined")
            own = replace(job, left=left, right=right)
            command = tool("mrjoin", "run", left, right, *own.options(), *options(form))
            for step, path in [
                (conversion(job.left, "csv", form), left),
                (conversion(job.right, "csv", form), right),
                (command, joined),
                (conversion(joined, form, "csv"), str(bench.output)),
            ]:
                subprocess.run(
                    f"{step} > {shlex.quote(path)}", shell=True, check=True, capture_output=True
                )
            digests.add(bench.digest())
            contenders.append(bench.to_output(form, command, compared=False))
        if len(digests) > 1:
            raise SystemExit(f"the dialects give different rows for {name}")
        walls = [timing.wall for timing in bench.race(contenders).values()]
        report.row(
            name, f"{report.seconds(walls[0])} s", *(f"{wall / walls[0]:.2f}" for wall in walls[1:])
        )
