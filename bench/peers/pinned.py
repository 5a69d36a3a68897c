"""Hand a peer its payoffs in pinned memory, which is where matrixgame reads its own into."""

from collections.abc import Callable

from rmplus import Array


class Upload:
    """Copy arrays to a GPU. A batch of games is pinned when it is first seen, which is before any timing."""

    def __init__(self, pin: Callable[[Array], Array], send: Callable[[Array], Array]) -> None:
        self.pin, self.send = pin, send
        self.games: Array = None
        self.pinned: Array = None

    def __call__(self, array: Array) -> Array:
        if array.ndim < 3:
            return self.send(array)
        if array is not self.games:
            self.games, self.pinned = array, self.pin(array)
        return self.send(self.pinned)
