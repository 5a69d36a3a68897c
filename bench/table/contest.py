"""What a row of the table is, and how its contestants take turns."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

# Seconds for one item under "go", "two threads", "command" and "python", and the peak under "megabytes".
Figures = dict[str, float]
Turn = Callable[[], Figures]
# Gets a peer or a limit ready, and returns its turn, which gives seconds for one item.
Rival = Callable[[], Callable[[], float]]

MOST_TURNS = 9


class Missing(Exception):
    """A peer or an input is not on this machine."""


@dataclass(frozen=True)
class Row:
    """One job. Nothing is made or loaded until it is measured."""

    work: str
    turns: Sequence[Turn]
    rivals: Mapping[str, Rival] = field(default_factory=dict)  # of which the fastest is shown


@dataclass(frozen=True)
class Section:
    """Rows whose times are for the same kind of item."""

    name: str  # by which it is chosen
    title: str
    rows: Sequence[Row]


@contextmanager
def pinned() -> Iterator[None]:
    """Keep to one core. A library that starts its threads meanwhile sizes its pool by that, and keeps them there."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def measure(row: Row, seconds: float) -> dict[str, Any]:
    """Return each contestant's best. They take turns, so that load hits all, until each has had its seconds."""
    rivals, missing = {}, []
    for name, prepare in row.rivals.items():
        try:
            with pinned():
                rivals[name] = prepare()
        except (ImportError, Missing):
            missing.append(name)

    def turn_of(name: str) -> Turn:
        return pinned()(lambda: {name: rivals[name]()})

    turns = [*row.turns, *map(turn_of, rivals)]
    best: Figures = {}
    spent = [0.0] * len(turns)
    for lap in range(MOST_TURNS):
        for k, turn in enumerate(turns):
            # A first turn may meet memory that the system has yet to map, so all but the longest get a second.
            if spent[k] <= seconds * (5 if lap == 1 else 1):
                start = time.perf_counter()
                for name, figure in turn().items():
                    best[name] = (max if name == "megabytes" else min)(figure, best.get(name, figure))
                spent[k] += time.perf_counter() - start

    times = {name: best.pop(name) for name in rivals}
    return {**best, "rivals": times, "missing": missing}
