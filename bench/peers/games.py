"""The seeded games that every contestant solves, and the check on what they return."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Batch:
    """The shape of an array of games."""

    games: int
    rows: int
    cols: int

    @property
    def shape(self) -> str:
        return f"{self.rows}x{self.cols}"

    def write(self, folder: Path, seed: int) -> Path:
        """Save games with payoffs uniform in [-1, 1], replacing the folder's previous batch."""
        path = folder / "games.npy"
        rng = np.random.default_rng([seed, self.rows, self.cols])
        np.save(path, rng.uniform(-1, 1, (self.games, self.rows, self.cols)))
        return path


def relative_gaps(games: Floats, row: Floats, col: Floats) -> Floats:
    """Return each game's duality gap as a share of its payoff range. Strategies need not sum to 1."""
    low = (row[:, None, :] @ games).min(axis=(1, 2)) / row.sum(axis=1)
    high = (games @ col[:, :, None]).max(axis=(1, 2)) / col.sum(axis=1)
    gaps: Floats = (high - low) / np.ptp(games, axis=(1, 2))
    return gaps
