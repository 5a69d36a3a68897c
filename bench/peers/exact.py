"""Exact solving: matrixgame beside highspy."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import highs
import ours
from games import Batch
from report import Row
from settings import Settings

TITLE = "Exact, one thread"
NOTE = (
    "Rates are games a second, at best. matrixgame's include the certificate. highspy has presolve off, one reused "
    "solver and its fastest method, and solves a prefix of the same games. `two threads` is the speed-up over one; "
    "`process` is the wall time from `.npy` to `.npz` as a multiple of the solve time."
)
COLUMNS = ("shape", "games", "matrixgame", "highspy", "method", "ratio", "two threads", "process")

GAMES = {3: 500_000, 10: 100_000, 32: 10_000, 100: 1_000, 300: 40}
PEER_SECONDS = 1.0
# HiGHS stops at residuals of 1e-7, on payoffs whose range is 2.
AGREEMENT = 1e-5


def batch(rows: int, cols: int) -> Batch:
    """Return the standard batch of a standard size, and about as much work for any other shape."""
    if rows == cols and rows in GAMES:
        return Batch(GAMES[rows], rows, cols)
    return Batch(int(np.clip(1e7 / (rows * cols * max(1, min(rows, cols) / 100)), 2, 500_000)), rows, cols)


def compare(settings: Settings, shapes: Sequence[tuple[int, int]]) -> Iterator[Row]:
    """Yield a row for each shape."""
    for shape in shapes or [(size, size) for size in GAMES]:
        games = batch(*shape)
        yield {
            "shape": games.shape,
            "games": games.games,
            **_measure(settings, games.write(settings.folder, settings.seed)),
        }


def _measure(settings: Settings, path: Path) -> Row:
    games = np.asarray(np.load(path, mmap_mode="r"))
    result = settings.folder / "result.npz"
    peer = highs.fastest(games)
    one, two, peer_runs = [], [], []
    for _ in range(settings.runs):  # In turns, so that load on the machine hits both.
        one.append(ours.solve(settings.binary, path, *ours.on_cpu(1), "-o", str(result)))
        two.append(ours.solve(settings.binary, path, *ours.on_cpu(2)))
        peer_runs.append(peer.solve(games, PEER_SECONDS))

    theirs = peer_runs[0].values
    with np.load(result) as saved:
        difference = np.abs(saved["value"][: len(theirs)] - theirs).max()
    if not difference <= AGREEMENT:
        raise RuntimeError(f"values differ from highspy's by up to {difference:.1e} on games of shape {games.shape}")

    seconds = min(run.solve for run in one)
    peer_rate = max(run.games_per_second for run in peer_runs)
    return {
        "matrixgame": len(games) / seconds,
        "highspy": peer_rate,
        "method": peer.method,
        "ratio": len(games) / seconds / peer_rate,
        "two threads": seconds / min(run.solve for run in two),
        "process": min(run.process for run in one) / seconds,
    }
