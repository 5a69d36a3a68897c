"""Turns for matrixgame itself: through Go, the command and Python."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from contest import Figures, Missing, Turn

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
# `make table` builds the programs here, and the inputs are kept here between runs.
FOLDER = ROOT / "build" / "table"
COMMAND = ROOT / "build" / "matrixgame"
OUTPUTS = FOLDER / "outputs"

# An argument, or a function that makes a file and returns its path.
Argument = str | Path | Callable[[], Path]
# How many items a job has, or how to tell from the command's JSON.
Items = float | Callable[[dict[str, Any]], float]


@dataclass(frozen=True)
class Finished:
    """A process that has ended well."""

    output: str
    seconds: float
    megabytes: float


def launch(*arguments: Argument, isa: str = "") -> Finished:
    """Run a program in the folder of outputs."""
    words = [str(each() if callable(each) else each) for each in arguments]
    OUTPUTS.mkdir(parents=True, exist_ok=True)
    done = subprocess.run(
        [sys.executable, "-SI", HERE / "launch.py", *words],
        capture_output=True,
        text=True,
        cwd=OUTPUTS,
        env=os.environ | {"MATRIXGAME_ISA": isa, "PATH": f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"},
        check=False,
    )
    if "has no instruction set" in done.stdout + done.stderr and done.returncode:
        raise Missing(isa)
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)} exited with status {done.returncode}: {done.stderr or done.stdout}")
    output, _, usage = done.stdout.rstrip().rpartition("\n")
    return Finished(output, *map(float, usage.split()))


@dataclass(frozen=True)
class Job:
    """Makes the turns of one row."""

    items: Items = 1
    isa: str = ""  # an instruction set other than the best

    def run(self, *arguments: Argument, threads: int = 1) -> tuple[dict[str, Any], Finished]:
        """Run the command with no earlier output in its way."""
        shutil.rmtree(OUTPUTS, ignore_errors=True)
        done = launch(COMMAND, *arguments, "--json", "--device=cpu", f"--threads={threads}", isa=self.isa)
        return json.loads(done.output), done

    def count(self, report: dict[str, Any] | None = None) -> float:
        return self.items(report or {}) if callable(self.items) else self.items

    def process(self, *arguments: Argument) -> Turn:
        """Time the command from start to exit."""

        def turn() -> Figures:
            report, done = self.run(*arguments)
            return {"command": done.seconds / self.count(report), "megabytes": done.megabytes}

        return turn

    def command(self, *arguments: Argument, clock: str = "seconds") -> list[Turn]:
        """Time the command, and take the Go call's time from its report."""

        def one() -> Figures:
            report, done = self.run(*arguments)
            items = self.count(report)
            return {"go": report[clock] / items, "command": done.seconds / items, "megabytes": done.megabytes}

        def two() -> Figures:
            report, _ = self.run(*arguments, threads=2)
            return {"two threads": report[clock] / self.count(report)}

        return [one, two]

    def call(self, path: Argument, *flags: str, memory: bool = False) -> list[Turn]:
        """Time a Go call by call/main.go."""

        def turn(name: str, threads: int) -> Figures:
            done = launch(FOLDER / "call", f"-threads={threads}", *flags, path, isa=self.isa)
            peak = {"megabytes": done.megabytes} if memory and threads == 1 else {}
            return {name: float(done.output) / self.count(), **peak}

        return [lambda: turn("go", 1), lambda: turn("two threads", 2)]

    def python(self, function: str, game: Argument, **options: object) -> Turn:
        """Time a function of the package by call.py."""
        call = sys.executable, HERE / "call.py", function, game, json.dumps(options)
        return lambda: {"python": float(launch(*call, isa=self.isa).output) / self.count()}

    def benchmark(self, package: str, name: str, unit: str, *flags: Argument, column: str = "go") -> Turn:
        """Take one figure of a Go benchmark: a time, or a rate. The Makefile compiles each package's tests."""
        pattern = "/".join(f"^{re.escape(part)}$" for part in name.split("/"))

        def turn() -> Figures:
            tests = FOLDER / f"{package}.test"
            done = launch(tests, "-test.run=^$", f"-test.bench={pattern}", *flags, isa=self.isa)
            found = re.search(rf"(\S+) {re.escape(unit)}", done.output)
            if not found:
                raise RuntimeError(f"{name} reported no {unit}: {done.output}")
            figure = float(found[1])
            seconds = 1 / figure if unit.endswith("/s") else figure * (1e-6 if "µs" in unit else 1e-9)
            return {column: seconds / self.count()} | ({"megabytes": done.megabytes} if column == "go" else {})

        return turn


ISA_NAMES = {"": "", "avx2": ", AVX2 only", "portable": ", portable"}
