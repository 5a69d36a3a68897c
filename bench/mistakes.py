"""Count the mistakes of `matrixgame search` on solved positions of connect four, and print a line for each file.

A line of a file is the columns played, and then the mover's exact outcome for each column: W, D, L, or - when it
is full. A move is a mistake when another column has a better outcome. Other flags go to the command:

    python bench/mistakes.py --binary build/matrixgame opening.txt midgame.txt --model=RUN --method=gumbel
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from statistics import fmean

WORST_FIRST = "-LDW"


def count(binary: Path, file: Path, flags: list[str]) -> tuple[int, int, float]:
    """Return the mistakes, the positions and the seconds of one search."""
    command = [str(binary.resolve()), "search", "connect_four", "--positions", str(file), "--json", *flags]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:  # It has said why.
        sys.exit(done.returncode)
    report, lines = json.loads(done.stdout), file.read_text().splitlines()
    mistakes = 0
    for position in report["positions"]:
        outcomes = lines[position["line"] - 1].split()[1]
        mistakes += outcomes[position["action"]] != max(outcomes, key=WORST_FIRST.index)
    return mistakes, len(report["positions"]), report["seconds"]


def main() -> None:
    """Search each file with each seed."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--binary", type=Path, required=True, help="the matrixgame command")
    parser.add_argument("--simulations", type=int, default=600)
    parser.add_argument("--seeds", type=int, default=1, help="seeds to average over; only rollouts depend on them")
    args, flags = parser.parse_known_args()
    if args.seeds < 1 or not args.binary.is_file():
        parser.error("--seeds must be above 0, and --binary a file")
    flags.append(f"--simulations={args.simulations}")
    for file in args.files:
        runs = [count(args.binary, file, [f"--seed={seed}", *flags]) for seed in range(args.seeds)]
        mistakes, positions, seconds = (fmean(column) for column in zip(*runs, strict=True))
        print(f"{file}: {mistakes:.4g} mistakes in {positions:.0f} ({mistakes / positions:.1%}), {seconds:.2f} s")


if __name__ == "__main__":
    main()
