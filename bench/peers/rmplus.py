"""Batched RM+ with alternating updates and linear averaging, for NumPy, JAX and PyTorch alike.

    R <- max(R + u - (s.u), 0)    s <- R / sum(R)    S <- S + t s

Every array is float32, and has its games along either its first axis or its last.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

Array = Any  # The three libraries share no array type.

CHECK_EVERY = 32
TOLERANCE = 1e-4
# A floor on regrets in place of 0 makes play uniform when none is positive, at no extra cost.
TINY = 1e-18


class Player(NamedTuple):
    """One side of every game: each field is [game, action] or [action, game]."""

    regret: Array
    strategy: Array
    total: Array


class State(NamedTuple):
    """What an iteration changes."""

    row: Player
    col: Player
    iteration: Array  # a scalar on the device, so that compiled code can be reused
    live: Array  # [game, 1] or [1, game]: not yet within the tolerance


@dataclass(frozen=True)
class Algorithm:
    """RM+ on one library, in one layout."""

    xp: Any  # the library's namespace
    floor: Callable[[Array, float], Array]  # the element-wise maximum with a number
    games_last: bool  # lets vector instructions run across games, which suits small ones
    product: str  # "matmul" (games first), "einsum" (games last) or "sum" (either)

    @property
    def name(self) -> str:
        return f"games {'last' if self.games_last else 'first'}, {self.product}"

    @property
    def actions(self) -> int:
        """The axis of a strategy along which its actions lie."""
        return 0 if self.games_last else 1

    def start(self, games: Array) -> tuple[Array, State]:
        """Return games [game, row, col] in this layout with a range of 1, and the first state."""
        xp = self.xp
        payoffs = games / (xp.amax(games, (1, 2)) - xp.amin(games, (1, 2)))[:, None, None]
        row, col = payoffs[:, :, 0], payoffs[:, 0, :]
        if self.games_last:
            payoffs, row, col = (self._games_to_last(array) for array in (payoffs, row, col))
        players = [
            Player(zero, zero + 1 / zero.shape[self.actions], zero + 0) for zero in map(xp.zeros_like, (row, col))
        ]
        return payoffs, State(players[0], players[1], players[0].total.sum(), self._sum(players[0].strategy) > 0)

    def iterate(self, payoffs: Array, state: State) -> State:
        """Move the row player, then the column player against the new strategy."""
        iteration = state.iteration + 1
        u = self._row_payoffs(payoffs, state.col.strategy)
        row = self._update(state.row, u - self._sum(u * state.row.strategy), iteration)
        u = self._col_losses(payoffs, row.strategy)
        col = self._update(state.col, self._sum(u * state.col.strategy) - u, iteration)
        return State(row, col, iteration, state.live)

    def check(self, payoffs: Array, before: State, after: State) -> State:
        """Retire games within the tolerance. Those retired earlier keep their averages: gaps can grow again."""
        xp, live = self.xp, before.live
        row, col = xp.where(live, after.row.total, before.row.total), xp.where(live, after.col.total, before.col.total)
        high = xp.amax(self._row_payoffs(payoffs, col), axis=self.actions, keepdims=True) / self._sum(col)
        low = xp.amin(self._col_losses(payoffs, row), axis=self.actions, keepdims=True) / self._sum(row)
        live = live & (high - low > TOLERANCE)
        return State(after.row._replace(total=row), after.col._replace(total=col), after.iteration, live)

    def advance(self, payoffs: Array, before: State) -> State:
        """Iterate as far as the next check, and make it."""
        state = before
        for _ in range(CHECK_EVERY):
            state = self.iterate(payoffs, state)
        return self.check(payoffs, before, state)

    def select(self, payoffs: Array, state: State, keep: Array) -> tuple[Array, State]:
        """Return the batch that holds only the games numbered in keep."""

        def take(array: Array) -> Array:
            return self._dense(array[..., keep]) if self.games_last else array[keep]

        row, col = Player(*map(take, state.row)), Player(*map(take, state.col))
        return take(payoffs), State(row, col, state.iteration, take(state.live))

    def _update(self, player: Player, gain: Array, weight: Array) -> Player:
        regret = self.floor(player.regret + gain, TINY)
        strategy = regret / self._sum(regret)
        return Player(regret, strategy, player.total + weight * strategy)

    def _row_payoffs(self, payoffs: Array, col: Array) -> Array:
        if self.product == "matmul":
            return (payoffs @ col[:, :, None])[:, :, 0]
        if self.product == "einsum":
            return self.xp.einsum("ijb,jb->ib", payoffs, col)
        return (payoffs * col).sum(1) if self.games_last else (payoffs * col[:, None, :]).sum(2)

    def _col_losses(self, payoffs: Array, row: Array) -> Array:
        if self.product == "matmul":
            return (row[:, None, :] @ payoffs)[:, 0, :]
        if self.product == "einsum":
            return self.xp.einsum("ijb,ib->jb", payoffs, row)
        return (payoffs * row[:, None, :]).sum(0) if self.games_last else (payoffs * row[:, :, None]).sum(1)

    def _sum(self, array: Array) -> Array:
        return array.sum(axis=self.actions, keepdims=True)

    def _games_to_last(self, array: Array) -> Array:
        return self._dense(self.xp.moveaxis(array, 0, -1))

    @staticmethod
    def _dense(array: Array) -> Array:
        """Lay a view out in C order: NumPy and PyTorch would carry its strides into every later result."""
        return array.ravel().reshape(array.shape)
