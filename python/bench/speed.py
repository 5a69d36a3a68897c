"""Times the package on one thread. `go test -run '^$' -bench Go ./capi` times the same work in Go."""

import functools
import timeit
from typing import Any

import numpy as np

import matrixgame


def seconds(games: Any, calls: int = 1) -> float:
    solve = functools.partial(matrixgame.solve, games, threads=1)
    return float(np.median(timeit.repeat(solve, number=calls, repeat=15))) / calls


def main() -> None:
    uniform = functools.partial(np.random.default_rng(1).uniform, -1, 1)
    calls = [seconds(uniform((10, 10)), 100) for _ in range(50)]
    print(f"one 10x10 game: {np.mean(calls) * 1e6:.1f} us a call")
    for count, side in (100_000, 10), (1_000, 100):
        print(f"{count} games of {side}x{side}: {count / seconds(uniform((count, side, side))):.0f} a second")
    ragged = [uniform((3 + k % 10, 3 + k // 10 % 10)) for k in range(20_000)]
    print(f"a list with sides from 3 to 12: {len(ragged) / seconds(ragged):.0f} a second")


if __name__ == "__main__":
    main()
