"""Runs each request's linking on a thread, for as long as its client waits."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from starlette.requests import ClientDisconnect, Request

from elgraph.formats.escaping import json_text
from elgraph.turns import giving_way

if TYPE_CHECKING:
    from elgraph import Linker

SHORT_REQUEST_BYTES = 20_000
_ITEMS_AT_ONCE = 1_000


class Lanes:
    """Short and long requests queue apart, so that no number of books holds up a tweet.

    The linker works for one thread at a time, so more threads would only hold more books in memory.
    """

    def __init__(self, linker: "Linker") -> None:
        self._linker = linker
        self._short = ThreadPoolExecutor(1, "elgraph-short")
        self._long = ThreadPoolExecutor(2, "elgraph-long")

    async def run(self, request: Request, work: Callable[[], str], *, is_long: bool = False) -> str:
        cancelled = threading.Event()

        def in_turn() -> str:
            with self._linker.turn(cancelled):
                return work()

        lane = self._long if len(await request.body()) > SHORT_REQUEST_BYTES or is_long else self._short
        result = asyncio.wrap_future(lane.submit(in_turn))
        left = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait((result, left), return_when=asyncio.FIRST_COMPLETED)
            if not result.done() and left.result()["type"] == "http.disconnect":
                raise ClientDisconnect
            return await result
        finally:
            cancelled.set()
            result.cancel()
            left.cancel()


def json_in_turns(value: object) -> str:
    """As `json_text`, which would hold the interpreter for seconds with a book's links."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json_text(key)}: {json_in_turns(value[key])}" for key in value) + "}"
    if isinstance(value, list):
        starts = range(0, len(value), _ITEMS_AT_ONCE)
        parts = (json_text(value[start : start + _ITEMS_AT_ONCE])[1:-1] for start in giving_way(starts, 1))
        return f"[{', '.join(parts)}]"
    return json_text(value)
