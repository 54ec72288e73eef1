"""Threads take turns at one linker, and long work lets the others in between its steps.

Running side by side would be slower: short work gives up Python's interpreter lock at each of its hundreds
of array operations, and would wait milliseconds to get it back each time.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import chain, islice
from weakref import WeakSet

TURN_SECONDS = 0.1


class Turns:
    """A lock that goes to threads in the order in which they asked. Its holder may take it again."""

    def __init__(self) -> None:
        self._start_empty()
        _all_turns.add(self)

    @contextmanager
    def take(self, cancelled: threading.Event | None = None) -> Iterator[None]:
        """Once `cancelled` is set, `give_way` raises `CancelledError` inside the block."""
        if (held := _current.get()) and held.turns is self:
            yield
            return
        turn = _Turn(self, cancelled)
        token = _current.set(turn)
        try:
            self._wait(turn)
            yield
        finally:
            _current.reset(token)
            self._leave(turn)

    def _start_empty(self) -> None:
        self._queue: deque[_Turn] = deque()
        self._moved = threading.Condition()

    def _wait(self, turn: "_Turn") -> None:
        with self._moved:
            self._queue.append(turn)
            self._moved.wait_for(lambda: self._queue[0] is turn)
        turn.began = time.monotonic()

    def _leave(self, turn: "_Turn") -> None:
        with self._moved:
            if turn in self._queue:
                self._queue.remove(turn)
            self._moved.notify_all()


@dataclass(eq=False)
class _Turn:
    turns: Turns
    cancelled: threading.Event | None
    began: float = 0


def give_way() -> None:
    """Go to the back of the queue if this turn has been long. Outside a turn it does nothing."""
    if (turn := _current.get()) is None:
        return
    if time.monotonic() - turn.began >= TURN_SECONDS:
        turn.turns._leave(turn)
        turn.turns._wait(turn)
    if turn.cancelled and turn.cancelled.is_set():
        raise CancelledError


def giving_way[T](items: Iterable[T], every: int = 1_000) -> Iterator[T]:
    """The same items, for a loop that is as long as a book."""
    rest = iter(items)

    def next_items() -> list[T]:
        give_way()
        return list(islice(rest, every))

    return chain.from_iterable(iter(next_items, []))


def _forget_the_parents_threads() -> None:
    for turns in _all_turns:
        turns._start_empty()


_current: ContextVar[_Turn | None] = ContextVar("turn", default=None)
_all_turns: WeakSet[Turns] = WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_the_parents_threads)
