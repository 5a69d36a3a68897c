"""Gumbel search of connect four on mctx, compiled whole with the rules and the network."""

from collections.abc import Callable
from itertools import product
from typing import Any

import jax
import jax.numpy as jnp
import mctx
import numpy as np

from search_case import COLUMNS, ROWS, Layers, planes

Tree = Any


def _lines() -> Tree:
    """Return [cell, line], with ones for each way to have four in a row."""
    lines = [
        sum(np.eye(ROWS * COLUMNS)[(row + k * up) * COLUMNS + column + k * across] for k in range(4))
        for row, column, (up, across) in product(range(ROWS), range(COLUMNS), ((0, 1), (1, 0), (1, 1), (1, -1)))
        if row + 3 * up < ROWS and 0 <= column + 3 * across < COLUMNS
    ]
    return jnp.asarray(np.array(lines).T, jnp.float32)


def _evaluate(layers: Tree, boards: Tree) -> tuple[Tree, Tree]:
    x = boards.reshape(len(boards), -1)
    for w, b in layers[:-1]:
        x = jax.nn.relu(x @ w + b)
    x = x @ layers[-1][0] + layers[-1][1]
    full = boards[:, :, -COLUMNS:].sum(1) > 0
    return jnp.where(full, -1e9, x[:, :-1]), jnp.clip(x[:, -1], -1, 1)


def searcher(positions: list[list[int]], layers: Layers, simulations: int) -> Callable[[], int]:
    """Return a call that is compiled already, searches every position, and returns its simulations."""
    jax.config.update("jax_platforms", "cpu")
    lines = _lines()

    def step(layers: Tree, _key: Tree, columns: Tree, boards: Tree) -> tuple[Tree, Tree]:
        heights = boards.reshape(len(boards), 2 * ROWS, COLUMNS).sum(1).astype(jnp.int32)
        cells = jnp.take_along_axis(heights, columns[:, None], 1)[:, 0] * COLUMNS + columns
        stones = boards[:, 0] + jax.nn.one_hot(cells, ROWS * COLUMNS)
        boards = jnp.stack([boards[:, 1], stones], 1)
        won = ((stones @ lines).max(1) == 4).astype(jnp.float32)
        logits, value = _evaluate(layers, boards)
        return mctx.RecurrentFnOutput(reward=won, discount=won - 1, prior_logits=logits, value=value), boards

    def search(layers: Tree, key: Tree, boards: Tree) -> Tree:
        logits, value = _evaluate(layers, boards)
        root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=boards)
        found = mctx.gumbel_muzero_policy(layers, key, root, step, simulations, gumbel_scale=0.0)
        return found.action, found.action_weights

    arguments = (
        [(jnp.asarray(w.T), jnp.asarray(b)) for w, b in layers],
        jax.random.key(0),
        jnp.asarray(np.stack([planes(moves) for moves in positions])),
    )
    compiled = jax.jit(search).lower(*arguments).compile()

    def run() -> int:
        jax.block_until_ready(compiled(*arguments))
        return len(positions) * simulations

    return run
