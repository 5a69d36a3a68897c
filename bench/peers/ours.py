"""Time the matrixgame command."""

import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Timing:
    """One run. Times are in seconds."""

    solve: float  # solving, transfers and certificate
    setup: float  # starting the device
    process: float  # from start to exit


def solve(binary: Path, games: Path | str, *flags: str, timeout: float = 120) -> Timing:
    """Run one solve. A game that misses its tolerance is an error: only right answers are timed."""
    command = [str(binary), "solve", str(games), *flags, "--json"]
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, check=False)
    process = time.perf_counter() - start
    if done.returncode != 0:
        raise RuntimeError(f"matrixgame exited with status {done.returncode}: {done.stderr.strip()}")
    report = json.loads(done.stdout)
    return Timing(report["seconds"], report["setup_seconds"], process)


def on_cpu(threads: int) -> list[str]:
    """Return the flags that keep a solve on so many CPU threads."""
    return ["--device", "cpu", "--threads", str(threads)]
