"""Time `matrixgame search` on connect four beside OpenSpiel's MCTSBot and mctx, and print a Markdown table.

All run on one thread. Contestants take turns, and each keeps its best time. A peer that cannot be imported is skipped.
"""

import argparse
import importlib
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType

import ours
import report
import search_case
from trees import Contest, Turn, import_peers

COLUMNS = ["Work", "matrixgame", "Evaluated", "Peer", "Its rate", "Ratio"]
NOTE = (
    "Simulations a second, of those that were run: we and MCTSBot stop at a proof. Evaluated is the share of ours"
    " that needed a rollout or the network. The network is 84-256-256-8."
)
ROLLOUT_SIMULATIONS, ROLLOUT_SEARCHES, BOT_SEARCHES = 1000, 256, 16
NETWORK_SIMULATIONS, NETWORK_SEARCHES = 64, 256


def compare(contest: Contest, work: str, flags: list[str], peer: str, turn: Turn | None) -> None:
    """Print a row. The peer's turn returns its seconds for each simulation."""
    search = partial(ours.run, contest.binary, "search", "connect_four", *ours.on_cpu(1), *flags)
    counts = search().report
    turns = {"matrixgame": lambda: search().solve / counts["simulations"]}
    best = contest.best(turns | ({peer: turn} if turn else {}))
    evaluated = counts["evaluations"] / (counts["simulations"] + len(counts["positions"]))
    row: report.Row = {"Work": work, "matrixgame": 1 / best["matrixgame"], "Evaluated": f"{evaluated:.0%}"}
    row["Peer"] = peer if turn else f"{peer}: skipped"
    if turn:
        row |= {"Its rate": 1 / best[peer], "Ratio": best[peer] / best["matrixgame"]}
    report.print_row(COLUMNS, row)


def per_simulation(search: Callable[[], int]) -> float:
    """Return the seconds for each of the simulations that a call says it has run."""
    start = time.perf_counter()
    simulations = search()
    return (time.perf_counter() - start) / simulations


def bot_turn(spiel: ModuleType, positions: list[list[int]], seed: int) -> Turn:
    """Return MCTSBot's turn at some positions."""
    game = spiel.load_game("connect_four")
    bot = spiel.MCTSBot(game, spiel.RandomRolloutEvaluator(1, seed), 2.0, ROLLOUT_SIMULATIONS, 1000, True, seed, False)
    states = [game.new_initial_state() for _ in positions]
    for state, moves in zip(states, positions, strict=True):
        for move in moves:
            state.apply_action(move)
    return partial(per_simulation, lambda: sum(bot.mcts_search(state).explore_count for state in states))


def rollouts(contest: Contest, folder: Path) -> None:
    """Time one random rollout a leaf. Copies of one position would flatter us: their branches are all alike."""
    spiel = contest.peers.get("OpenSpiel")
    flags = [f"--positions={folder / 'rollouts.txt'}", f"--simulations={ROLLOUT_SIMULATIONS}"]
    openings = search_case.openings(ROLLOUT_SEARCHES, contest.seed)
    for name, positions in ((f"{ROLLOUT_SEARCHES} openings", openings), ("the empty board", [list[int]()])):
        search_case.write_positions(folder / "rollouts.txt", positions)
        turn = bot_turn(spiel, positions[:BOT_SEARCHES], contest.seed) if spiel else None
        compare(contest, f"Rollouts, {name} x {ROLLOUT_SIMULATIONS}", flags, "OpenSpiel", turn)


def network(contest: Contest, folder: Path) -> None:
    """Time a network at the leaves."""
    positions, layers = search_case.openings(NETWORK_SEARCHES, contest.seed), search_case.random_layers(contest.seed)
    search_case.write_positions(folder / "network.txt", positions)
    search_case.write_model(folder / "model.safetensors", layers)
    turn = None
    if "mctx" in contest.peers:
        search = importlib.import_module("search_mctx").searcher(positions, layers, NETWORK_SIMULATIONS)
        turn = partial(per_simulation, search)
    flags = [f"--positions={folder / 'network.txt'}", f"--simulations={NETWORK_SIMULATIONS}", f"--model={folder}"]
    for method in ("gumbel", "puct"):
        work = f"Network, {method}, {NETWORK_SEARCHES} openings x {NETWORK_SIMULATIONS}"
        compare(contest, work, [*flags, f"--method={method}"], "mctx, Gumbel", turn)


def main() -> None:
    """Run the comparisons."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, required=True, help="the matrixgame command")
    parser.add_argument("--only", choices=("rollouts", "network"))
    parser.add_argument("--runs", type=int, default=7, help="runs to take the best of")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if args.runs < 1 or not args.binary.is_file():
        parser.error("--runs must be above 0, and --binary a file: run `make build`")
    if hasattr(os, "sched_setaffinity"):
        # Before the imports: XLA sizes its thread pool by the cores that it may use.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    report.print_facts(report.machine("cpu", ("jax",)))
    peers = import_peers({"OpenSpiel": "pyspiel", "mctx": "mctx"})
    contest = Contest(args.binary.resolve(), args.runs, args.seed, peers)
    report.print_head("Search", NOTE, COLUMNS)
    with tempfile.TemporaryDirectory() as folder:
        for part in (rollouts, network):
            if args.only in (None, part.__name__):
                part(contest, Path(folder))


if __name__ == "__main__":
    main()
