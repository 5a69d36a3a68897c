"""The sparse peer: alternating predictive RM+ with quadratic averaging, over the matrix and its transpose as CSR."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import sparse

CHECK_EVERY = 32


def predictive_rm_plus(path: Path, tol: float) -> Callable[[], float]:
    """Return a call that solves the game and gives its seconds."""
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

    return run
