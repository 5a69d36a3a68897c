"""What the parts of a comparison have in common."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    """The choices made on the command line."""

    binary: Path
    device: str  # "cpu" or "cuda"
    folder: Path  # for games and results; removed afterwards
    seed: int
    runs: int
    deadline: float  # on the clock of time.monotonic
