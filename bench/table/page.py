"""The table as Markdown, and its place in docs/performance.md."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from contest import Section
from report import format_cell

COLUMNS = "Work", "Go", "Two threads", "Command", "Python", "MB", "Beside", "Its time", "Ratio"
HEAD = f"| {' | '.join(COLUMNS)} |\n|---|---:|---:|---:|---:|---:|---|---:|---:|"
BEGIN, END = "<!-- make table writes from here -->", "<!-- to here -->"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    scale, unit = next((s, u) for s, u in ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (0, "ns")) if seconds >= 0.9995 * s)
    return f"{format_cell(seconds / (scale or 1e-9))}\u00a0{unit}"


def heading(section: Section) -> str:
    return f"| **{section.title}** |" + " |" * (len(COLUMNS) - 1)


def line(work: str, figures: Mapping[str, Any]) -> str:
    """Return a row. Its ratio is to Go's time, or to the command's where Go has none."""
    ours, rivals = figures.get("go", figures.get("command")), figures.get("rivals", {})
    fastest = min(rivals, key=rivals.get, default=None)
    cells = [
        work,
        duration(figures.get("go")),
        f"{ours / figures['two threads']:.2f}" if "two threads" in figures else "",
        duration(figures.get("command")),
        duration(figures.get("python")),
        f"{figures['megabytes']:,.0f}" if "megabytes" in figures else "",
        "; ".join([*filter(None, [fastest]), *(f"{name}: missing" for name in figures["missing"])]),
        duration(rivals.get(fastest)),
        format_cell(rivals[fastest] / ours) if fastest else "",
    ]
    return f"| {' | '.join(cells)} |"


def lines(sections: Sequence[Section], figures: Mapping[str, Any]) -> Iterator[str]:
    yield HEAD
    for section in sections:
        yield heading(section)
        yield from (line(row.work, figures[f"{section.name}/{row.work}"]) for row in section.rows)


def write(path: Path, text: str) -> None:
    """Replace what stands between the page's two marks."""
    page, found = re.subn(f"(?s){BEGIN}.*{END}", lambda _: f"{BEGIN}\n{text}\n{END}", path.read_text())
    if not found:
        raise RuntimeError(f"{path} lacks the marks {BEGIN} and {END}")
    partial = path.with_suffix(".partial")
    partial.write_text(page)
    partial.replace(path)
