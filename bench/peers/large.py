"""Time matrixgame on single large games beside highspy and a SciPy loop, and print a Markdown table.

FOLDER holds the files of `workloads.py FOLDER --set large`. Contestants take turns, and each keeps its best time.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import sparse

import highs
import ours
import report

COLUMNS = ("file", "tolerance", "matrixgame", "peer", "peer's seconds", "ratio", "two threads", "process")
NOTE = "Seconds on one thread. `two threads` is the speed-up over one, and `process` is from file to file."
CHECK_EVERY = 32

Peer = tuple[str, Callable[[], float]]


def highspy_peer(path: Path, _tol: float) -> Peer:
    """Return highspy's fastest method, whose answers are good to about 1e-7. The simplex is picked on a corner."""
    games = np.load(path)[None]
    solvers = [highs.fastest(games[:, :300, :300]), *(highs.Solver("interior point", form) for form in (True, False))]
    solver = max(solvers, key=lambda each: each.solve(games, 0).games_per_second)
    return f"highspy, {solver.method}", lambda: 1 / solver.solve(games, 0).games_per_second


def scipy_peer(path: Path, tol: float) -> Peer:
    """Return alternating predictive RM+ with quadratic averaging, over the matrix and its transpose as CSR."""
    a = sparse.load_npz(path).tocsr()
    gains, limit = (a, -a.T.tocsr()), tol * (a.max() - a.min())

    def run() -> float:
        start = time.perf_counter()
        play = [np.full(size, 1 / size) for size in a.shape]
        regrets, sums = [np.zeros(size) for size in a.shape], [np.zeros(size) for size in a.shape]
        for t in range(1, 1_000_000):
            for player in 0, 1:
                instant = gains[player] @ play[1 - player]
                instant -= play[player] @ instant
                regrets[player] += instant
                np.maximum(regrets[player], 0, out=regrets[player])
                np.maximum(regrets[player] + instant, 0, out=play[player])
                play[player] /= play[player].sum()
                sums[player] += t * t * play[player]
            if t % CHECK_EVERY == 0 and sum((gains[p] @ sums[1 - p]).max() for p in (0, 1)) <= limit * sums[0].sum():
                return time.perf_counter() - start
        raise RuntimeError("the SciPy loop did not converge")

    return "SciPy, predictive RM+", run


CASES: dict[str, tuple[float, Callable[[Path, float], Peer] | None]] = {
    "dense-1000.npy": (1e-9, highspy_peer),
    "dense-4000.npy": (1e-9, None),
    "sparse-20000.npz": (1e-8, scipy_peer),
    "factored-100000.npz": (1e-9, None),
}


def measure(binary: Path, path: Path, runs: int) -> report.Row:
    """Return one row of the table."""
    tol, make_peer = CASES[path.name]
    peer = make_peer(path, tol) if make_peer else None
    flags = ["--tol", str(tol), "-o", str(path.with_name("result.npz"))]
    one, two, theirs = [], [], []
    for _ in range(runs):
        one.append(ours.solve(binary, path, *ours.on_cpu(1), *flags))
        two.append(ours.solve(binary, path, *ours.on_cpu(2), *flags))
        if peer:
            theirs.append(peer[1]())
    seconds = min(run.solve for run in one)
    row: report.Row = {
        "file": path.stem,
        "tolerance": f"{tol:.0e}",
        "matrixgame": seconds,
        "two threads": seconds / min(run.solve for run in two),
        "process": min(run.process for run in one),
    }
    return row | {"peer": peer[0], "peer's seconds": min(theirs), "ratio": min(theirs) / seconds} if peer else row


def main() -> None:
    """Read the arguments, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=CASES, nargs="+", default=CASES)
    args = parser.parse_args()
    report.print_facts(report.machine("cpu", ("highspy", "scipy")))
    report.print_head("Large games", NOTE, COLUMNS)
    for name in args.only:
        report.print_row(COLUMNS, measure(args.binary, args.folder / name, args.runs))


if __name__ == "__main__":
    main()
