"""RM+ on NumPy."""

import numpy as np

from driver import Variant
from rmplus import Algorithm


def variants(device: str) -> list[Variant]:
    """Return the ways worth trying. NumPy compiles nothing, so it can drop solved games often."""
    if device != "cpu":
        raise ValueError(f"NumPy cannot run on {device}")
    algorithms = Algorithm(np, np.maximum, True, "einsum"), Algorithm(np, np.maximum, False, "matmul")
    return [
        Variant(a.name, a, a.start, a.advance, a.select, np.asarray, np.asarray, shrink=0.8, cuts=20)
        for a in algorithms
    ]
