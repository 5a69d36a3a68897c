"""Time one call of the Python package, as call/main.go does for Go, and print the seconds.

usage: call.py FUNCTION INPUT OPTIONS, where OPTIONS is a JSON object of keywords.
"""

import json
import math
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import matrixgame

SPELL, TOTAL = 0.01, 0.12


def best(work: Callable[[], object]) -> float:
    """Return the least mean of a call over spells of a hundredth of a second."""
    least, start = math.inf, time.perf_counter()
    while time.perf_counter() - start < TOTAL:
        began, calls = time.perf_counter(), 0
        while (spent := time.perf_counter() - began) < SPELL:
            work()
            calls += 1
        least = min(least, spent / calls)
    return least


def cropped(games: Any) -> list[Any]:
    """Make square games into games of every shape from 3x3 up, out of their first payoffs."""
    sides = games.shape[1] - 2
    shapes = ((3 + k % sides, 3 + k // sides % sides) for k in range(len(games)))
    return [game.ravel()[: m * n].reshape(m, n) for game, (m, n) in zip(games, shapes, strict=True)]


def load(path: str) -> Any:
    """Return the games of a file as a user would hold them."""
    arrays = np.load(path)
    if isinstance(arrays, np.ndarray):
        return arrays
    if "U" in arrays:
        return matrixgame.Factors(arrays["U"], arrays["V"])
    from scipy import sparse

    return sparse.load_npz(path)


def main() -> None:
    warnings.simplefilter("error")  # An unsolved game warns: only right answers are timed.
    function, name, options = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
    games = load(name) if function == "solve" else name
    if options.pop("ragged", False):
        games = cropped(games)
    matrixgame.solve([[0.0]], device="cpu", threads=1)  # loads the library
    print(best(partial(getattr(matrixgame, function), games, device="cpu", threads=1, **options)))


if __name__ == "__main__":
    main()
