"""RM+ to a gap of 1e-4: matrixgame beside batched array libraries."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import ours
from driver import UNSOLVED_SHARE
from games import Batch
from report import Row
from rmplus import TOLERANCE
from settings import Settings
from worker import Peer, PeerError

LIBRARIES = {"cpu": ("numpy", "jax"), "cuda": ("torch", "jax")}
TITLES = {"cpu": "RM+ to a gap of 1e-4, one thread", "cuda": "RM+ to a gap of 1e-4 on the GPU"}
NOTE = (
    "Rates are games a second, and `ratio` is to the better peer. matrixgame reads float64, solves every game and "
    "certifies it. A peer is handed float32, uses its fastest layout, and drops solved games as it goes; it stops "
    f"when {1 - UNSOLVED_SHARE:.0%} are solved and is credited with all. Compilation and starting a device are left "
    "out, and copying payoffs from pinned memory to a GPU is included, for both."
)

GAMES = {"cpu": {10: 20_000, 32: 4_000, 100: 1_000}, "cuda": {10: 600_000, 32: 60_000, 100: 6_000}}
# On a CPU a peer takes a prefix that stays in cache, where it is fastest.
PEER_BYTES = {10: 2e6, 32: 4e6, 100: 8e6}
# Compiling for a GPU takes far longer than solving, so there each shape has processes of its own.
SHAPES_AT_ONCE = {"cpu": 1, "cuda": 3}


def _nearest_size(rows: int, cols: int) -> int:
    return min(PEER_BYTES, key=lambda size: abs(size * size - rows * cols))


def peer_prefix(rows: int, cols: int) -> int:
    """Return how many games a peer takes on a CPU."""
    return max(2, int(PEER_BYTES[_nearest_size(rows, cols)] / (4 * rows * cols)))


def columns(device: str) -> tuple[str, ...]:
    """Return the table's headings."""
    return ("shape", "games", "matrixgame", *LIBRARIES[device], "ratio")


def compare(settings: Settings, shapes: Sequence[tuple[int, int]]) -> Iterator[Row]:
    """Yield a row for each shape. A contestant that fails is marked "failed" and explained under "error"."""
    shapes = shapes or [(size, size) for size in GAMES[settings.device]]
    step = SHAPES_AT_ONCE[settings.device]
    for first in range(0, len(shapes), step):
        with ExitStack() as stack:
            # The libraries load while the games are made.
            group = [(shape, _start_peers(settings, stack)) for shape in shapes[first : first + step]]
            contests = [_contest(settings, place, *entry) for place, entry in enumerate(group)]
            if settings.device == "cuda":
                _compile(contests)
            for contest in contests:
                yield _measure(settings, contest)


@dataclass(frozen=True)
class Contest:
    """The games of one shape, and the peers that will solve them."""

    batch: Batch
    path: Path
    prefix: int  # how many of the games a peer takes
    peers: dict[str, Peer]


def _start_peers(settings: Settings, stack: ExitStack) -> dict[str, Peer]:
    return {
        library: stack.enter_context(closing(Peer(library, settings.device, settings.deadline)))
        for library in LIBRARIES[settings.device]
        if find_spec(library)
    }


def _contest(settings: Settings, place: int, shape: tuple[int, int], peers: dict[str, Peer]) -> Contest:
    # Any other shape gets as many payoffs as the nearest standard size.
    size = _nearest_size(*shape)
    batch = Batch(max(2, GAMES[settings.device][size] * size * size // (shape[0] * shape[1])), *shape)
    prefix = peer_prefix(*shape) if settings.device == "cpu" else batch.games
    folder = settings.folder / str(place)
    folder.mkdir(exist_ok=True)
    return Contest(batch, batch.write(folder, settings.seed), prefix, peers)


def _compile(contests: Sequence[Contest]) -> None:
    """Let all peers compile at once. Each chooses its variant again later, with the GPU to itself."""

    def rehearse(contest: Contest, peer: Peer) -> None:
        peer.wait()
        with suppress(PeerError):  # It will fail again, and be reported then.
            peer.prepare(contest.path, contest.prefix)

    with ThreadPoolExecutor(len(contests) * len(LIBRARIES["cuda"])) as pool:
        for done in [pool.submit(rehearse, contest, peer) for contest in contests for peer in contest.peers.values()]:
            done.result()


def _measure(settings: Settings, contest: Contest) -> Row:
    batch, path, prefix, peers = contest.batch, contest.path, contest.prefix, contest.peers
    for peer in peers.values():  # One that is still loading would slow the others.
        peer.wait()
    row: Row = {"shape": batch.shape, "games": batch.games}
    row |= {library: "not installed" for library in LIBRARIES[settings.device] if library not in peers}
    device = ours.on_cpu(1) if settings.device == "cpu" else ["--device", "cuda"]

    def time_ours() -> float:
        flags = "--method", "rm+", "--tol", str(TOLERANCE), *device
        timing = ours.solve(settings.binary, path, *flags, timeout=max(0, settings.deadline - time.monotonic()))
        row["setup seconds"] = timing.setup
        return batch.games / timing.solve

    def time_peer(library: str) -> float:
        if f"{library} variant" not in row:
            row[f"{library} variant"] = peers[library].prepare(path, prefix)
        return peers[library].solve()

    contestants: dict[str, Callable[[], float]] = {"matrixgame": time_ours}
    contestants |= {library: partial(time_peer, library) for library in peers}
    samples: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(settings.runs):  # In turns, so that load on the machine hits all.
        for name in list(samples):
            try:
                samples[name].append(contestants[name]())
            except (PeerError, RuntimeError, subprocess.TimeoutExpired) as error:
                print(f"{name} failed at {batch.shape}: {error}", file=sys.stderr)
                row |= {name: "failed", "error": f"{name}: {error}"}
                del samples[name]

    rates = {name: max(values) for name, values in samples.items()}
    row |= rates
    if "matrixgame" in rates and len(rates) > 1:
        row["ratio"] = rates.pop("matrixgame") / max(rates.values())
    return row
