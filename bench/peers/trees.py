"""Time matrixgame on game trees beside OpenSpiel and LiteEFG, and print Markdown tables.

Contestants take turns, and each keeps its best time. A peer that cannot be imported is skipped.
LiteEFG gets its games from OpenSpiel, and keeps them in ~/game_instances.
"""

import argparse
import importlib
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from types import ModuleType

import ours
import report
from report import Row

MODULES = {"OpenSpiel": "pyspiel", "LiteEFG": "LiteEFG"}
LEDUC, DICE, LARGE = "leduc_poker", "liars_dice", "liars_dice(dice_sides=9)"
SWEEP = "leduc_poker(raise1=1:3:256)"
CFR_PLUS = ("--method", "cfr+")

# Iterations in one turn: a few tenths of a second for each contestant.
ITERATIONS = {
    LEDUC: {"matrixgame": 20_000, "OpenSpiel": 30, "LiteEFG": 200},
    DICE: {"matrixgame": 1_000, "OpenSpiel": 2, "LiteEFG": 2},
}
SAMPLES = 100_000
LARGE_ITERATIONS = 20

Turn = Callable[[], float]  # runs once, and returns seconds


@dataclass(frozen=True)
class Contest:
    """What every table needs."""

    binary: Path
    runs: int
    seed: int
    peers: dict[str, ModuleType]

    def solve(self, game: str, *flags: str, threads: int = 1) -> ours.Timing:
        """Run the command on the CPU."""
        return ours.solve(self.binary, game, *ours.on_cpu(threads), *flags)

    def iterate(self, game: str, iterations: int) -> ours.Timing:
        """Run so many iterations of CFR+."""
        return self.solve(game, *CFR_PLUS, "--iterations", str(iterations))

    def best(self, turns: Mapping[str, Turn]) -> dict[str, float]:
        """Return each contestant's best time. Taking turns spreads a busy spell over all of them."""
        rounds = [{name: turn() for name, turn in turns.items()} for _ in range(self.runs)]
        return {name: min(times[name] for times in rounds) for name in turns}


def import_peers(modules: Mapping[str, str]) -> dict[str, ModuleType]:
    """Return the peers that can be imported, and say why the others cannot."""
    peers = {}
    for name, module in modules.items():
        try:
            peers[name] = importlib.import_module(module)
        except ImportError as error:
            print(f"- {name}: skipped, because `import {module}` failed: {error}")
    return peers


def per_call(step: Callable[[], object], calls: int) -> float:
    """Return the mean seconds of a call."""
    start = time.perf_counter()
    for _ in range(calls):
        step()
    return (time.perf_counter() - start) / calls


def per(timing: ours.Timing, count: str) -> float:
    """Return our seconds for each of the "iterations" or "games"."""
    return timing.solve / int(timing.report[count])


def cfr_plus_steps(peers: dict[str, ModuleType], game: str) -> dict[str, Callable[[], object]]:
    """Return, for each peer, a call that updates both players and the average policy once."""
    if "OpenSpiel" not in peers:
        return {}
    tree = peers["OpenSpiel"].load_game(game)
    steps = {"OpenSpiel": peers["OpenSpiel"].CFRPlusSolver(tree).evaluate_and_update_policy}
    if "LiteEFG" in peers:
        with redirect_stdout(sys.stderr):  # Its banners would break the table.
            environment = peers["LiteEFG"].OpenSpielEnv(tree, traverse_type="Enumerate")
            graph = peers["LiteEFG"].baselines.CFRplus.graph()
        environment.set_graph(graph)

        def step() -> None:
            graph.update_graph(environment)
            environment.update_strategy(graph.current_strategy())

        steps["LiteEFG"] = step
    return steps


def iteration_rows(contest: Contest) -> Iterator[Row]:
    """Yield the time of a CFR+ iteration on each game."""

    def our_turn(game: str) -> float:
        return per(contest.iterate(game, ITERATIONS[game]["matrixgame"]), "iterations")

    for game, counts in ITERATIONS.items():
        steps = cfr_plus_steps(contest.peers, game)
        turns: dict[str, Turn] = {"matrixgame": partial(our_turn, game)}
        turns |= {name: partial(per_call, step, counts[name]) for name, step in steps.items()}
        best = contest.best(turns)
        row: Row = {"game": game, **{name: 1e6 * seconds for name, seconds in best.items()}}
        yield row | {f"ratio to {name}": best[name] / best["matrixgame"] for name in steps}


def sampling_rows(contest: Contest) -> Iterator[Row]:
    """Yield the rate and the quality of external sampling, for each contestant."""
    reached: dict[str, list[float]] = {}

    def our_sample(threads: int, seed: int) -> tuple[float, float]:
        flags = ("--method", "external", "--iterations", str(SAMPLES), "--seed", str(seed))
        timing = contest.solve(LEDUC, *flags, threads=threads)
        return per(timing, "iterations"), timing.report["nash_conv"]

    def peer_sample(seed: int) -> tuple[float, float]:
        pyspiel = contest.peers["OpenSpiel"]
        tree = pyspiel.load_game(LEDUC)
        solver = pyspiel.ExternalSamplingMCCFRSolver(tree, seed=seed)
        return per_call(solver.run_iteration, SAMPLES), pyspiel.nash_conv(tree, solver.average_policy(), True)

    one = "matrixgame, 1 thread"
    samplers: dict[str, Callable[[int], tuple[float, float]]] = {
        one: partial(our_sample, 1),
        "matrixgame, 2 threads": partial(our_sample, 2),
    }
    if "OpenSpiel" in contest.peers:
        samplers["OpenSpiel"] = peer_sample

    def turn(name: str) -> float:
        so_far = reached.setdefault(name, [])
        seconds, nash_conv = samplers[name](contest.seed + len(so_far))
        so_far.append(nash_conv)
        return seconds

    best = contest.best({name: partial(turn, name) for name in samplers})
    for name, seconds in best.items():
        row: Row = {"contestant": name, "iterations/s": 1 / seconds, "NashConv": fmean(reached[name])}
        if name != "OpenSpiel":
            row["ratio to 1 thread"] = best[one] / seconds
            if "OpenSpiel" in best:
                row["ratio to OpenSpiel"] = best["OpenSpiel"] / seconds
        yield row


def sweep_rows(contest: Contest) -> Iterator[Row]:
    """Yield the time for each game of a sweep and for one game alone, under each way of stopping."""

    def alone(*flags: str) -> float:
        return contest.solve(LEDUC, *flags).solve

    def together(*flags: str) -> float:
        return per(contest.solve(SWEEP, *flags), "games")

    stops = {"CFR+, 1,000 iterations": (*CFR_PLUS, "--iterations", "1000"), "default method and tolerance": ()}
    for stop, flags in stops.items():
        best = contest.best({"alone": partial(alone, *flags), "in the sweep": partial(together, *flags)})
        row: Row = {"solve": stop, **{name: 1e3 * seconds for name, seconds in best.items()}}
        yield row | {"ratio": best["alone"] / best["in the sweep"]}


def size_rows(contest: Contest) -> Iterator[Row]:
    """Yield our compile and iteration times as the tree grows."""
    for game, iterations in ((DICE, ITERATIONS[DICE]["matrixgame"]), (LARGE, LARGE_ITERATIONS)):
        timings = [contest.iterate(game, iterations) for _ in range(contest.runs)]
        yield {
            "game": game,
            "information sets": sum(timings[0].report["infosets"]),
            "compile, s": min(timing.setup for timing in timings),
            "iteration, ms": 1e3 * min(per(timing, "iterations") for timing in timings),
        }


@dataclass(frozen=True)
class Table:
    """One part of the comparison."""

    title: str
    note: str
    columns: tuple[str, ...]
    rows: Callable[[Contest], Iterator[Row]]


TABLES = {
    "iteration": Table(
        "A CFR+ iteration, one thread",
        "Times are microseconds. Building the tree is left out for all; matrixgame's include its final certificate.",
        ("game", "matrixgame", *MODULES, *(f"ratio to {name}" for name in MODULES)),
        iteration_rows,
    ),
    "sampling": Table(
        f"External sampling on Leduc, {SAMPLES:,} iterations",
        "An iteration traverses once for each player. NashConv is the mean over the runs, each with its own seed.",
        ("contestant", "iterations/s", "NashConv", "ratio to 1 thread", "ratio to OpenSpiel"),
        sampling_rows,
    ),
    "sweep": Table(
        "A sweep against a single solve, one thread",
        f"Times are milliseconds a game, for `{SWEEP}` and for `{LEDUC}`. Compiling is left out.",
        ("solve", "alone", "in the sweep", "ratio"),
        sweep_rows,
    ),
    "size": Table(
        "Large trees, matrixgame alone, one thread",
        "Liar's dice has 294,883 histories with six sides, and 42 million with nine. The method is CFR+.",
        ("game", "information sets", "compile, s", "iteration, ms"),
        size_rows,
    ),
}


def main() -> None:
    """Run the comparison. A solve that fails ends it."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, required=True, help="the matrixgame command")
    parser.add_argument("--only", choices=TABLES, help="run one part")
    parser.add_argument("--runs", type=int, default=5, help="runs to take the best of (5)")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if not args.binary.is_file():
        parser.error(f"{args.binary} does not exist: run `make build`")
    if args.runs < 1:
        parser.error("--runs must be at least 1")

    report.print_facts(report.machine("cpu", packages=()))
    contest = Contest(args.binary.resolve(), args.runs, args.seed, import_peers(MODULES))
    for table in [TABLES[args.only]] if args.only else TABLES.values():
        report.print_head(table.title, table.note, table.columns)
        for row in table.rows(contest):
            report.print_row(table.columns, row)


if __name__ == "__main__":
    main()
