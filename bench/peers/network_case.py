"""The work that every library does in networks.py, as bench/networks defines it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RATE, BETA1, BETA2, EPSILON, CLIP = 1e-3, 0.9, 0.999, 1e-8, 1.0

# Does the work so many times and waits for the device. Training returns its last loss.
Runner = Callable[[int], float | None]


@dataclass(frozen=True)
class Case:
    """A step of Adam on rows drawn from so many samples or, with no samples, the evaluation of the rows."""

    widths: list[int]
    rows: int
    samples: int

    def data(self) -> list[NDArray[np.float32]]:
        """Return random features, targets, legal masks and weights."""
        random, count = np.random.default_rng(1), max(self.rows, self.samples)
        actions = count, self.widths[-1]
        features, targets = random.normal(size=(count, self.widths[0])), random.normal(size=actions)
        return [a.astype(np.float32) for a in (features, targets, random.random(actions) < 0.75, random.random(count))]
