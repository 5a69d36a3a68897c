"""Seeded input files. Each is made when it is first needed, and kept."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from interfaces import COMMAND, FOLDER, Argument, launch

File = Callable[[], Path]


def kept(name: str, write: Callable[[Path], object]) -> File:
    """Return the function that gives a file's path."""

    def path() -> Path:
        final = FOLDER / "inputs" / name
        if not final.exists():
            final.parent.mkdir(parents=True, exist_ok=True)
            partial = final.with_name(f"partial-{name}")
            write(partial)
            partial.rename(final)
        return final

    return path


def payoffs(family: str, shape: tuple[int, ...]) -> Any:
    """Return payoffs that are "uniform", "float32", or "tied": -1, 0 or 1."""
    random = np.random.default_rng(shape)
    if family == "tied":
        return random.integers(-1, 2, shape).astype(float)
    return random.uniform(-1, 1, shape).astype(np.float32 if family == "float32" else float, copy=False)


def dense(family: str, *shape: int) -> File:
    return kept(f"{family}-{'x'.join(map(str, shape))}.npy", lambda path: np.save(path, payoffs(family, shape)))


def sparse(rows: int, cols: int, entries: int) -> File:
    def write(path: Path) -> None:
        import scipy.sparse

        random, density = np.random.default_rng(0), entries / rows / cols
        game = scipy.sparse.random_array((rows, cols), density=density, rng=random, data_sampler=random.normal)
        scipy.sparse.save_npz(path, game.tocsr())

    return kept(f"sparse-{rows}x{cols}.npz", write)


def factored(side: int, rank: int) -> File:
    def write(path: Path) -> None:
        random = np.random.default_rng(0)
        # Off-centre factors: centred ones would make uniform play nearly optimal.
        u, v = random.normal(size=(2, side, rank)) + 2 * random.normal(size=(2, 1, rank))
        np.savez(path, U=u, V=v)

    return kept(f"factored-{side}x{rank}.npz", write)


def table(side: int, extension: str) -> File:
    """Return a labelled table whose first row is the best, so that reading it is all the work."""

    def write(path: Path) -> None:
        cells = payoffs("uniform", (side, side)).round(4)
        cells[0] = (cells[0] + 3).round(4)
        lines = [["", *(f"c{j}" for j in range(side))], *([f"r{i}", *row] for i, row in enumerate(cells.tolist()))]
        if extension == "csv":
            path.write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
            return
        import openpyxl

        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for line in lines:
            sheet.append(line)
        book.save(path)

    return kept(f"table-{side}.{extension}", write)


def made(name: str, *arguments: Argument) -> File:
    """Return a file that the command saves."""
    return kept(name, lambda path: launch(COMMAND, *arguments, "-o", path))
