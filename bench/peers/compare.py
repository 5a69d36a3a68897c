"""Time matrixgame beside its peers on the same games, and print Markdown tables.

The peers are highspy for exact solving, and RM+ on NumPy and JAX (with --device cuda, PyTorch and JAX).
The exit status is 1 if a contestant failed or gave wrong answers.
"""

import argparse
import json
import re
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

import regret
import report
from settings import Settings

# GPU time is dear, and a GPU's timings repeat well.
RUNS = {"cpu": 5, "cuda": 2}
LIMIT_SECONDS = {"cpu": 900, "cuda": 50}

Table = tuple[str, Sequence[str], Iterator[report.Row]]


def parse_shapes(text: str) -> list[tuple[int, int]]:
    """Read "10,7x23" as 10 by 10 and 7 by 23."""
    shapes = []
    for item in text.split(","):
        match = re.fullmatch(r"([1-9]\d*)(?:x([1-9]\d*))?", item)
        if not match or item in ("1", "1x1"):
            raise argparse.ArgumentTypeError(f"{item!r} is not a size such as 10 or a shape such as 7x23")
        shapes.append((int(match[1]), int(match[2] or match[1])))
    return shapes


def parse_arguments() -> argparse.Namespace:
    """Read and check the command line."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, required=True, help="the matrixgame command")
    parser.add_argument("--device", choices=RUNS, default="cpu", help="cuda runs the regret part only")
    parser.add_argument("--only", choices=("exact", "regret"), help="run one part")
    parser.add_argument("--shapes", "--sizes", type=parse_shapes, default=[], help="such as 10,7x23,50x50")
    parser.add_argument("--runs", type=int, help="runs to take the best of (5 on a CPU, 2 on a GPU)")
    parser.add_argument("--limit", type=float, help="seconds after which the regret part gives up (900, 50 on a GPU)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    args = parser.parse_args()
    if not args.binary.is_file():
        parser.error(f"{args.binary} does not exist: run `make build`")
    if args.runs is not None and args.runs < 1:
        parser.error("--runs must be at least 1")
    if args.device == "cuda":
        if args.only == "exact":
            parser.error("the exact peer has no GPU path")
        args.only = "regret"
    if args.only != "regret" and not find_spec("highspy"):
        parser.error("the exact part needs highspy: install it, or pass --only regret")
    return args


def tables(args: argparse.Namespace, settings: Settings) -> Iterator[Table]:
    """Print the head of each table that was asked for, and yield its name, columns and rows to come."""
    if args.only != "regret":
        import exact  # Not at the top: the regret part runs without highspy.

        report.print_head(exact.TITLE, exact.NOTE, exact.COLUMNS)
        yield "exact", exact.COLUMNS, exact.compare(settings, args.shapes)
    if args.only != "exact":
        columns = regret.columns(args.device)
        report.print_head(regret.TITLES[args.device], regret.NOTE, columns)
        yield "regret", columns, regret.compare(settings, args.shapes)


def main() -> int:
    """Run the comparison, and return the exit status."""
    args = parse_arguments()
    deadline = time.monotonic() + (args.limit or LIMIT_SECONDS[args.device])
    machine = report.machine(args.device)
    report.print_facts(machine)

    results: dict[str, list[report.Row]] = {}
    with tempfile.TemporaryDirectory(prefix="matrixgame-peers-") as folder:
        runs = args.runs or RUNS[args.device]
        settings = Settings(args.binary.resolve(), args.device, Path(folder), args.seed, runs, deadline)
        for name, columns, rows in tables(args, settings):
            for row in rows:
                report.print_row(columns, row)
                results.setdefault(name, []).append(row)
                if args.json:  # After every row, so that a run cut short leaves its figures.
                    figures = {"machine": machine, "device": args.device, "seed": args.seed, **results}
                    args.json.write_text(json.dumps(figures, indent=2) + "\n")
    return int(any("error" in row for rows in results.values() for row in rows))


if __name__ == "__main__":
    sys.exit(main())
