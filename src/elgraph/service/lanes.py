"""Runs each request's linking on a thread, for as long as its client waits."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from starlette.requests import ClientDisconnect, Request

from elgraph.formats.escaping import json_text
from elgraph.formats.linked_document import LinkedDocument
from elgraph.service.batching import Batcher, Job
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
        self._batcher = Batcher(linker)
        self._short = ThreadPoolExecutor(1, "elgraph-short")
        self._long = ThreadPoolExecutor(2, "elgraph-long")

    async def run(self, request: Request, work: Callable[[], str], *, is_long: bool = False) -> str:
        cancelled = threading.Event()

        def in_turn() -> str:
            with self._linker.turn(cancelled):
                return work()

        lane = self._short if await is_short(request) and not is_long else self._long
        try:
            return await _unless_client_leaves(request, lane.submit(in_turn))
        finally:
            cancelled.set()

    async def link_with_others(self, request: Request, job: Job) -> list[LinkedDocument]:
        """For a short request."""
        self._batcher.add(job)
        self._short.submit(self._batcher.link_waiting)
        return await _unless_client_leaves(request, job.result)


async def is_short(request: Request) -> bool:
    return len(await request.body()) <= SHORT_REQUEST_BYTES


async def _unless_client_leaves[T](request: Request, future: Future[T]) -> T:
    result, left = asyncio.wrap_future(future), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait((result, left), return_when=asyncio.FIRST_COMPLETED)
        if not result.done() and left.result()["type"] == "http.disconnect":
            raise ClientDisconnect
        return await result
    finally:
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
