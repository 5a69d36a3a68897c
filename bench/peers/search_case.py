"""The positions and the network that every contestant in a search gets."""

import json
import struct
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ROWS, COLUMNS = 6, 7
WIDTHS = (2 * ROWS * COLUMNS, 256, 256, COLUMNS + 1)  # the last output is the value
OPENING_MOVES = 4  # so few that few searches end early in a proof

Floats = NDArray[np.float32]
Layers = list[tuple[Floats, Floats]]  # weights [outputs, inputs] and biases


def planes(moves: list[int]) -> Floats:
    """Return the features [2, cell] after some moves: the mover's stones, and then the other's."""
    board = np.zeros((2, ROWS, COLUMNS), np.float32)
    for column in moves:
        board[0, int(board[:, :, column].sum()), column] = 1
        board = board[::-1]
    return board.reshape(2, -1)


def openings(count: int, seed: int) -> list[list[int]]:
    """Return the moves to so many distinct boards."""
    random = np.random.default_rng(seed)
    found: dict[bytes, list[int]] = {}
    while len(found) < count:
        moves = random.integers(COLUMNS, size=OPENING_MOVES).tolist()
        found[planes(moves).tobytes()] = moves
    return list(found.values())


def write_positions(path: Path, positions: list[list[int]]) -> None:
    """Write a file for `matrixgame search`."""
    path.write_text("".join(("".join(str(move + 1) for move in moves) or "-") + "\n" for moves in positions))


def random_layers(seed: int) -> Layers:
    """Return a network as it is before training."""
    random = np.random.default_rng(seed)
    return [
        ((random.uniform(-1, 1, (b, a)) * (6 / a) ** 0.5).astype(np.float32), np.zeros(b, np.float32))
        for a, b in pairwise(WIDTHS)
    ]


def write_model(path: Path, layers: Layers) -> None:
    """Write the safetensors file of docs/networks.md."""
    weights, biases = layers[-1]
    named = {f"layers.{k}.linear": layer for k, layer in enumerate(layers[:-1])}
    named |= {"policy": (weights[:-1], biases[:-1]), "value": (weights[-1:], biases[-1:])}
    config = {"inputs": WIDTHS[0], "hidden": WIDTHS[1:-1], "outputs": COLUMNS, "value": True}
    facts = {"matrixgame.format_version": "1", "matrixgame.config": json.dumps(config), "game": "connect_four"}
    header: dict[str, object] = {"__metadata__": facts}
    data = b""
    for name, layer in named.items():
        for part, array in zip(("weight", "bias"), layer, strict=True):
            offsets = [len(data), len(data) + array.nbytes]
            header[f"{name}.{part}"] = {"dtype": "F32", "shape": array.shape, "data_offsets": offsets}
            data += array.astype("<f4").tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)
