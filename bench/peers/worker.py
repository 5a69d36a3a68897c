"""A regret peer in a process of its own, which can be pinned, and whose crash or hang costs only its own figures."""

import importlib
import multiprocessing
import os
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

import driver


class PeerError(Exception):
    """A peer gave no answer."""


class Peer:
    """The parent's end. The library starts loading at once, while the parent makes the games."""

    def __init__(self, library: str, device: str, deadline: float) -> None:
        self.deadline = deadline
        self.patience = (deadline - time.monotonic()) / 2  # A hang must leave time for the others.
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # Three programs share the GPU.
        os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", OMP_NUM_THREADS="1")
        context = multiprocessing.get_context("spawn")
        self.pipe, other_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(other_end, library, device), daemon=True)
        self.process.start()
        other_end.close()

    def wait(self) -> None:
        """Return once the library has loaded. If it cannot, prepare says why."""
        with suppress(PeerError):
            self._call("wait")

    def prepare(self, path: Path, games: int) -> str:
        """Load a prefix of the games, then choose and compile the fastest variant. Return its name."""
        return str(self._call("prepare", path, games))

    def solve(self) -> float:
        """Return the games a second of one solve of the prepared games."""
        return float(self._call("solve"))

    def close(self) -> None:
        """End the process, whatever it is doing."""
        self.process.kill()
        self.process.join()

    def _call(self, *request: object) -> Any:
        try:
            self.pipe.send(request)
            if not self.pipe.poll(max(0, min(self.patience, self.deadline - time.monotonic()))):
                self.close()
                raise PeerError("out of time: raise --limit")
            reply = self.pipe.recv()
        except (EOFError, OSError) as error:
            raise PeerError("its process has ended") from error
        if isinstance(reply, PeerError):
            raise reply
        return reply


class _Server:
    """The child's end."""

    def __init__(self, library: str, device: str) -> None:
        self.variants: list[driver.Variant] = importlib.import_module(f"peer_{library}").variants(device)

    def wait(self) -> None:
        """Answer at once: a server exists only when its library has loaded."""

    def prepare(self, path: Path, games: int) -> str:
        self.games = np.array(np.load(path, mmap_mode="r")[:games], np.float32)
        seconds = {}
        for index, variant in enumerate(self.variants):
            try:
                seconds[index] = driver.probe(variant, self.games)
            except RuntimeError:  # The others may still work.
                traceback.print_exc()
        if not seconds:
            raise RuntimeError("no variant runs")
        self.best = self.variants[min(seconds, key=seconds.__getitem__)]
        for _ in range(2):  # Capturing a CUDA graph empties the allocator's cache, and a second pass refills it.
            driver.warm(self.best, self.games)
        return self.best.name

    def solve(self) -> float:
        return len(self.games) / driver.solve(self.best, self.games)


def _serve(pipe: Connection, library: str, device: str) -> None:
    if device == "cpu" and hasattr(os, "sched_setaffinity"):
        # Before the import: XLA sizes its thread pool by the cores that it may use.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    try:
        server: _Server | PeerError = _Server(library, device)
    except Exception as error:
        server = _failure(error)
    while True:
        method, *arguments = pipe.recv()
        try:
            pipe.send(server if isinstance(server, PeerError) else getattr(server, method)(*arguments))
        except Exception as error:
            pipe.send(_failure(error))


def _failure(error: Exception) -> PeerError:
    traceback.print_exception(error)
    return PeerError(f"{type(error).__name__}: {error}".partition("\n")[0])
