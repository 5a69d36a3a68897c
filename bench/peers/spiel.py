"""OpenSpiel's and LiteEFG's work on trees. Each function gets ready, and returns a call that does one step."""

import functools
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

Step = Callable[[], object]


def _load(game: str | Path) -> tuple[Any, Any]:
    """Return the library, and the game of a string or an .efg."""
    import pyspiel  # Not at the top: a peer that is missing costs only its own figures.

    return pyspiel, pyspiel.load_efg_game(game.read_text()) if isinstance(game, Path) else pyspiel.load_game(game)


def cfr_plus(game: str | Path) -> Step:
    """Update both players and the average policy."""
    pyspiel, tree = _load(game)
    step: Step = pyspiel.CFRPlusSolver(tree).evaluate_and_update_policy
    return step


@functools.cache
def lite_cfr_plus(game: str) -> Step:
    """Do the same on LiteEFG, which gets its games from OpenSpiel and keeps them in ~/game_instances."""
    with redirect_stdout(sys.stderr):  # Its banners would break a table.
        import LiteEFG

        environment = LiteEFG.OpenSpielEnv(_load(game)[1], traverse_type="Enumerate")
        graph = LiteEFG.baselines.CFRplus.graph()
    environment.set_graph(graph)

    def step() -> None:
        graph.update_graph(environment)
        environment.update_strategy(graph.current_strategy())

    return step


def external_sampling(game: str) -> Step:
    """Traverse once for each player."""
    pyspiel, tree = _load(game)
    step: Step = pyspiel.ExternalSamplingMCCFRSolver(tree, seed=0).run_iteration
    return step


def nash_conv(game: str) -> Step:
    """Score uniform play, which is given as a table."""
    pyspiel, tree = _load(game)
    policy = pyspiel.UniformRandomPolicy(tree)
    return lambda: pyspiel.nash_conv(tree, policy)


def random_game(game: str) -> Step:
    """Play one game between random bots, in C++."""
    pyspiel, tree = _load(game)
    bots = [pyspiel.make_uniform_random_bot(player, player) for player in range(2)]
    seeds = iter(range(2**31))
    return lambda: pyspiel.evaluate_bots(tree.new_initial_state(), bots, next(seeds))


def mcts(positions: list[list[int]], simulations: int, seed: int) -> Callable[[], float]:
    """Search connect four with one rollout a leaf. The call gives the seconds for each simulation that was run."""
    pyspiel, game = _load("connect_four")
    bot = pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, seed), 2.0, simulations, 1000, True, seed, False)
    states = [game.new_initial_state() for _ in positions]
    for state, moves in zip(states, positions, strict=True):
        for move in moves:
            state.apply_action(move)

    def search() -> float:
        start = time.perf_counter()
        run: int = sum(bot.mcts_search(state).explore_count for state in states)
        return (time.perf_counter() - start) / run

    return search
