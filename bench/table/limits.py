"""What this machine can do at most, for work that has no peer. Each returns a rival."""

import functools
import math
import time
from collections.abc import Callable

import numpy as np

from contest import Rival


def timed(step: Callable[[], object], items: float = 1, least: float = 0.1) -> Callable[[], float]:
    """Return a turn that repeats a step for at least so many seconds, and gives the mean for an item."""

    def turn() -> float:
        start, calls = time.perf_counter(), 0
        while (spent := time.perf_counter() - start) < least:
            step()
            calls += 1
        return spent / calls / items

    return turn


@functools.cache
def memory_rate() -> float:
    """Return the bytes a second that one core reads from main memory."""
    data = np.ones(1 << 26)
    return data.nbytes / min(timed(data.max, least=1e-3)() for _ in range(3))


@functools.cache
def sgemm_rate() -> float:
    """Return the float32 operations a second of one core in NumPy's product of large matrices."""
    a = np.ones((1536, 1536), np.float32)
    return 2 * math.pow(len(a), 3) / min(timed(lambda: a @ a, least=1e-3)() for _ in range(3))


def reading(size: float) -> Rival:
    """Read so many bytes from main memory."""
    return lambda: lambda: size / memory_rate()


def multiplying(operations: Callable[[], float]) -> Rival:
    """Do so many operations in matrix products."""
    return lambda: lambda: operations() / sgemm_rate()


def linear_solve(side: int) -> Rival:
    """Solve one square system by LAPACK, which is what is left to do once a game's support is known."""

    def prepare() -> Callable[[], float]:
        a = np.random.default_rng(0).uniform(-1, 1, (side, side))
        return timed(lambda: np.linalg.solve(a, np.ones(side)))

    return prepare
