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
    least, spells, start = math.inf, 0, time.perf_counter()
    while time.perf_counter() - start < TOTAL * (6 if spells == 1 else 1):
        began, calls = time.perf_counter(), 0
        while (spent := time.perf_counter() - began) < SPELL:
            work()
            calls += 1
        least, spells = min(least, spent / calls), spells + 1
    return least


def ragged(batch: Any) -> list[Any]:
    """Cut the payoffs into as many games, of every shape from 3x3 to 42x42."""
    shapes = [(3 + k % 40, 3 + k // 40 % 40) for k in range(len(batch))]
    pieces = np.split(batch.ravel(), np.cumsum([m * n for m, n in shapes]))
    return [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=False)]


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
        games = ragged(games)
    matrixgame.solve([[0.0]], device="cpu", threads=1)  # loads the library
    print(best(partial(getattr(matrixgame, function), games, device="cpu", threads=1, **options)))


if __name__ == "__main__":
    main()
