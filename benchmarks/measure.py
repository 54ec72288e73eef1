"""Time and peak memory of a command with all the processes it starts, and the table that reports them."""

import contextlib
import os
import platform
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import psutil

SAMPLE_SECONDS = 0.25


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: int
    output: str = ""

    @property
    def peak_mb(self) -> float:
        return self.peak_bytes / 1e6

    def __add__(self, later: "Measurement") -> "Measurement":
        """Two commands run one after the other."""
        peak = max(self.peak_bytes, later.peak_bytes)
        return Measurement(self.seconds + later.seconds, peak, self.output + later.output)


class PeakMemory:
    """While entered, samples the total memory of a process (by default this one) and its descendants.

    A descendant stays counted after it detaches, as Neo4j does. On Linux, shared pages count once.
    """

    def __init__(self, pid: int | None = None, every: float = SAMPLE_SECONDS) -> None:
        self.bytes = 0
        self._every = every
        self._root = psutil.Process(pid)
        self._processes = {self._root}
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> "PeakMemory":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def _watch(self) -> None:
        self._sample()
        while not self._stop.wait(self._every):
            self._sample()

    def _sample(self) -> None:
        with contextlib.suppress(psutil.Error):
            self._processes.update(self._root.children(recursive=True))
        total = 0
        for process in list(self._processes):
            try:
                total += process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss
            except psutil.Error:
                self._processes.discard(process)
        self.bytes = max(self.bytes, total)


def measure(
    command: Sequence[object],
    *,
    env: Mapping[str, str] | None = None,
    every: float = SAMPLE_SECONDS,
    shows_stderr: bool = False,
) -> Measurement:
    """Run a command to its end. `output` is its stdout; by default its stderr is shown only if it fails."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        started = time.perf_counter()
        process = subprocess.Popen(
            words, stdout=stdout, stderr=None if shows_stderr else stderr, env={**os.environ, **(env or {})}
        )
        with PeakMemory(process.pid, every) as peak:
            process.wait()
            seconds = time.perf_counter() - started
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode:
            raise SystemExit(f"{' '.join(words)} failed:\n{stderr.read()[-3000:]}")
        return Measurement(seconds, peak.bytes, stdout.read())


def machine() -> str:
    cores = len(psutil.Process().cpu_affinity()) if psutil.LINUX else psutil.cpu_count()
    memory = psutil.virtual_memory().total / 2**30
    return f"{cores} cores ({platform.machine()}), {memory:.0f} GB, Python {platform.python_version()}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
