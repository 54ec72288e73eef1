"""Progress bars and notes on stderr, so that stdout holds only results."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[float], None]


class Progress:
    """Reports long work: bars on a terminal, plain lines in a log, nothing when not `enabled`."""

    def __init__(self, enabled: bool = True) -> None:
        self.enabled = enabled
        self._has_bar = False

    def note(self, text: str) -> None:
        if self.enabled:
            # Notes quote titles and file names, which must not steer the terminal.
            shown = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
            print(shown, file=sys.stderr, flush=True)

    @contextmanager
    def task(self, label: str, total: float | None = None) -> Iterator[Advance]:
        """Yields a function to call with each further amount done. Inside another task it shows nothing."""
        if not self.enabled or self._has_bar:
            yield lambda amount: None
            return
        started = time.monotonic()
        self._has_bar = True
        try:
            with (_bar if sys.stderr.isatty() else self._lines)(label, total) as advance:
                yield advance
        finally:
            self._has_bar = False
        self.note(f"{label}: done in {time.monotonic() - started:.1f} s")

    @contextmanager
    def _lines(self, label: str, total: float | None) -> Iterator[Advance]:
        done, last_line = 0.0, time.monotonic()

        def advance(amount: float) -> None:
            nonlocal done, last_line
            done += amount
            if time.monotonic() - last_line > 30:
                last_line = time.monotonic()
                self.note(f"{label}: {min(done / total, 1):.0%}" if total else f"{label}: {done:,.0f}")

        yield advance


@contextmanager
def _bar(label: str, total: float | None) -> Iterator[Advance]:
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
        task = display.add_task(label, total=total)
        yield lambda amount: display.advance(task, amount)
