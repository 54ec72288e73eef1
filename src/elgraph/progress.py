"""Progress bars and notes on stderr, so that stdout holds only results."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from elgraph.schedule import Schedule

Advance = Callable[[float], None]

LINE_SECONDS = 30


@dataclass
class _Task:
    label: str
    total: float | None
    done: float = 0
    started: float = field(default_factory=time.monotonic)

    def advance(self, amount: float) -> None:
        self.done += amount

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    @property
    def share(self) -> float:
        return min(self.done / self.total, 1) if self.total else 0


class Progress:
    """Reports long work: bars on a terminal, plain lines in a log, nothing when not `enabled`."""

    def __init__(self, enabled: bool = True) -> None:
        self.enabled = enabled
        self.schedule = Schedule()
        self._has_bar = False

    def note(self, text: str) -> None:
        if self.enabled:
            # Notes quote titles and file names, which must not steer the terminal.
            shown = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
            print(shown, file=sys.stderr, flush=True)

    def stage(self, name: str) -> None:
        """Begin one of the schedule's stages."""
        self.schedule.begin(name)
        if outlook := self.schedule.outlook():
            self.note(f"Next: {name} ({outlook})")

    @contextmanager
    def task(self, label: str, total: float | None = None) -> Iterator[Advance]:
        """Yields a function to call with each further amount done. Inside another task it shows nothing."""
        if not self.enabled or self._has_bar:
            yield lambda amount: None
            return
        task, self._has_bar = _Task(label, total), True
        try:
            with (self._bar if sys.stderr.isatty() else self._lines)(task):
                yield task.advance
        finally:
            self._has_bar = False
        self.note(f"{label}: done in {task.seconds:.1f} s")

    def _outlook(self, task: _Task) -> str:
        outlook = self.schedule.outlook(task.seconds, task.share)
        return outlook and f" ({outlook})"

    @contextmanager
    def _lines(self, task: _Task) -> Iterator[None]:
        def write() -> None:
            counted = f"{task.done:,.0f}" if task.done else f"{task.seconds:,.0f} s so far"
            self.note(f"{task.label}: {f'{task.share:.0%}' if task.total else counted}{self._outlook(task)}")

        with _every(LINE_SECONDS, write):
            yield

    @contextmanager
    def _bar(self, task: _Task) -> Iterator[None]:
        from rich import progress as bars
        from rich.console import Console

        columns = (
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
            bars.TimeRemainingColumn(),
        )
        console = Console(stderr=True)
        with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as display:
            bar = display.add_task(task.label, total=task.total)

            def update() -> None:
                display.update(bar, completed=task.done, description=task.label + self._outlook(task))

            with _every(0.2, update):
                yield


@contextmanager
def _every(seconds: float, action: Callable[[], None]) -> Iterator[None]:
    """On a thread, since some tasks are one call that takes half an hour."""
    is_over = threading.Event()

    def repeat() -> None:
        while not is_over.wait(seconds):
            action()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
