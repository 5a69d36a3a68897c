"""Markdown tables, and the description of the machine that goes with them."""

import math
import os
import platform
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path

Cell = str | int | float
Row = dict[str, Cell]


def machine(device: str, packages: Sequence[str] | None = None) -> dict[str, str]:
    """Return the hardware, and the versions of packages: by default, the matrix peers that run on the device."""
    facts = {"CPU": f"{_cpu_model()}, {os.cpu_count()} logical cores"}
    if device == "cuda":
        facts["GPU"] = _gpu_model()
    facts["Python"] = platform.python_version()
    if packages is None:
        packages = ("torch", "jax") if device == "cuda" else ("highspy", "numpy", "jax")
    for package in packages:
        try:
            facts[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            facts[package] = "not installed"
    return facts


def print_facts(facts: dict[str, str]) -> None:
    """Print a list of facts, such as the machine's."""
    print("\n".join(f"- {name}: {fact}" for name, fact in facts.items()))


def print_head(title: str, note: str, columns: Sequence[str]) -> None:
    """Print all of a table that comes before its rows."""
    print(f"\n## {title}\n\n{note}\n")
    _print_line(columns)
    _print_line("---:" for _ in columns)


def print_row(columns: Sequence[str], row: Row) -> None:
    """Print a row at once, so that it survives whatever happens to the next."""
    _print_line(format_cell(row.get(column, "-")) for column in columns)


def _print_line(cells: Iterable[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def format_cell(cell: Cell) -> str:
    """Write a cell, and a float to three figures."""
    if isinstance(cell, float) and cell > 0:
        decimals = 2 - math.floor(math.log10(cell))  # Timings do not repeat beyond three figures.
        return f"{round(cell, decimals):,.{max(decimals, 0)}f}"
    return cell if isinstance(cell, str) else f"{cell:,}"


def _cpu_model() -> str:
    info = Path("/proc/cpuinfo")
    for line in info.read_text().splitlines() if info.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def _gpu_model() -> str:
    if not shutil.which("nvidia-smi"):
        return "unknown: no nvidia-smi"
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    return subprocess.run(query, capture_output=True, text=True, check=False).stdout.partition("\n")[0]
