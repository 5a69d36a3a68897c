"""Time matrixgame's networks beside JAX's and PyTorch's, on one thread or a GPU, and print a Markdown table.

The exit status is 1 if a contestant failed.
"""

import argparse
import importlib
import json
import math
import multiprocessing
import os
import subprocess
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import report
from network_case import Case, Runner

LEAST_SECONDS = 0.05
NOTE = (
    "Microseconds, at best. A step draws its rows, and takes the masked and weighted squared error, clipping and Adam."
    " An evaluation goes from the host to the host. A ratio is the peer's time over ours."
)


def best_seconds(run: Runner, runs: int) -> float:
    """Time the work as bench/networks does."""
    run(1)  # compiles
    times, best = 1, math.inf
    while runs > 0:
        start = time.perf_counter()
        loss = run(times)
        seconds = time.perf_counter() - start
        if loss is not None and not 0 < loss < math.inf:
            raise RuntimeError(f"the loss is {loss}")
        if seconds < LEAST_SECONDS:
            times *= 2
        else:
            best, runs = min(best, seconds / times), runs - 1
    return best


def start_peer(library: str, device: str) -> None:
    """Import a library, which needs a process of its own."""
    if device == "cpu" and hasattr(os, "sched_setaffinity"):
        # Before the import: XLA sizes its thread pool by the cores that it may use.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    importlib.import_module(f"network_{library}")


def time_peer(library: str, device: str, cases: list[Case], runs: int) -> list[dict[str, float]]:
    """Return each case's seconds by variant, which are NaN if that failed."""
    start_peer(library, device)
    peer = sys.modules[f"network_{library}"]

    def attempt(run: Runner) -> float:
        try:
            return best_seconds(run, runs)
        except RuntimeError:  # The others may still work.
            traceback.print_exc()
            return math.nan

    return [{name: attempt(run) for name, run in peer.runners(case, device).items()} for case in cases]


def parse_arguments() -> argparse.Namespace:
    """Read and check the command line."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, required=True, help="the matrixgame command")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument(
        "--only",
        choices=("jax", "torch"),
        help="time one peer (default: those installed, or on a GPU PyTorch alone, since JAX compiles for long there)",
    )
    parser.add_argument("--runs", type=int, default=5, help="runs to take the best of")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    args = parser.parse_args()
    if not args.binary.is_file():
        parser.error(f"{args.binary} does not exist: run `make build`")
    args.peers = [name for name in ("jax", "torch") if args.only in (None, name) and find_spec(name)]
    if args.device == "cuda":
        args.peers = args.peers[-1:]
    if not args.peers:
        parser.error(f"{sys.executable} does not have {args.only or 'jax or torch'}")
    return args


def main() -> int:
    """Run the comparison, and return the exit status."""
    args = parse_arguments()
    processes = {library: ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) for library in args.peers}
    if args.device == "cuda":  # An import takes longer than all the timing, and leaves the GPU alone.
        for library, process in processes.items():
            process.submit(start_peer, library, args.device)
    flags = ["--device", args.device, "--threads", "1", "--runs", str(args.runs), "--json"]
    done = subprocess.run([args.binary.resolve(), "bench", "networks", *flags], stdout=subprocess.PIPE, check=False)
    if done.returncode != 0 or json.loads(done.stdout)["stand_in"]:  # It has said why.
        return 1
    ours = json.loads(done.stdout)["cases"]
    cases = [Case(c["widths"], c["rows"], c["samples"]) for c in ours]
    rows: list[report.Row] = [
        {
            "Work": "Adam step" if c["samples"] else "Evaluation",
            "Network": "-".join(map(str, c["widths"])),
            "Rows": c["rows"],
            "matrixgame": 1e6 * c["seconds"],
            "GFLOP/s": float(c["gflops"]),
        }
        for c in ours
    ]

    failed = False
    for library, process in processes.items():
        print(f"timing {library}", file=sys.stderr)
        with process:
            try:
                timings = process.submit(time_peer, library, args.device, cases, args.runs).result()
            except Exception:  # Its failure must cost only its own figures.
                traceback.print_exc()
                failed = True
                continue
        for row, timing, own in zip(rows, timings, ours, strict=True):
            for variant, seconds in timing.items():
                failed |= math.isnan(seconds)
                if not math.isnan(seconds):
                    row[f"{library}, {variant}"] = 1e6 * seconds
                    row[f"Ratio to {library}, {variant}"] = seconds / own["seconds"]

    machine = report.machine(args.device)
    print("\n".join(f"- {name}: {fact}" for name, fact in machine.items()))
    columns = list({column: None for row in rows for column in row})
    report.print_head("Networks", NOTE, columns)
    for row in rows:
        report.print_row(columns, row)
    if args.json:
        args.json.write_text(json.dumps({"machine": machine, "device": args.device, "networks": rows}, indent=2) + "\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
