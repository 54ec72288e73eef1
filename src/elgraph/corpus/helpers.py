"""Sharing work with other processes, but only once there has proved to be enough of it."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import suppress
from itertools import chain, islice

import psutil

from elgraph.executor import disposable_pool, usable_cores
from elgraph.graph.server.config import machine_memory

# About what a helper takes to start. Work that ends sooner never meets one.
WORTH_SECONDS = 3.0
# More would wait for the one process that reads and writes.
_MOST_HELPERS = 7
_BYTES_PER_HELPER = 2e9
_AHEAD = 2  # items for each process


def spare_processes() -> int:
    """As many as there are further cores, and memory for."""
    memory = min(psutil.virtual_memory().available, machine_memory() // 2)
    return min(usable_cores() - 1, int(memory // _BYTES_PER_HELPER), _MOST_HELPERS)


def map_with_helpers[Item, Result](
    here: Callable[[Item], Result],
    elsewhere: Callable[[Item], Result],
    prepare: Callable[[], object],
    items: Iterable[Item],
    helpers: int,
) -> Generator[Result]:
    """Results in order. This process works on while helpers `prepare`, and redoes what they fail at."""
    rest, busy, started = iter(items), 0.0, time.monotonic()
    for item in rest:
        before = time.monotonic()
        result = here(item)
        busy += time.monotonic() - before
        yield result
        # Where reading or writing takes most of the time, helpers would only hold results back.
        if helpers and busy > max(WORTH_SECONDS, (time.monotonic() - started) / 3):
            break
    if following := list(islice(rest, 1)):
        yield from _shared(here, elsewhere, prepare, chain(following, rest), helpers)


def _shared[Item, Result](
    here: Callable[[Item], Result],
    elsewhere: Callable[[Item], Result],
    prepare: Callable[[], object],
    items: Iterator[Item],
    helpers: int,
) -> Iterator[Result]:
    pending: deque[tuple[Item, Future[Result]]] = deque()
    failures: list[Exception] = []  # of reading, which wait for the results before them

    def oldest() -> Result:
        item, future = pending.popleft()
        # If the fault is the item's, it is raised again here.
        return here(item) if future.exception() else future.result()

    def done_here(item: Item) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(here(item))
        return future

    def until_failure() -> Iterator[Item]:
        try:
            yield from items
        except Exception as error:
            failures.append(error)

    with disposable_pool(helpers, prepare) as (pool, starts):
        try:
            for item in until_failure():
                ready = sum(start.done() and not start.exception() for start in starts)
                sent = None
                if sum(not future.done() for _, future in pending) < _AHEAD * ready:
                    with suppress(BrokenExecutor):
                        sent = pool.submit(elsewhere, item)
                pending.append((item, sent or done_here(item)))
                while pending and (pending[0][1].done() or len(pending) > 2 * _AHEAD * (helpers + 1)):
                    yield oldest()
            while pending:
                yield oldest()
        finally:
            # A helper that is killed while it sends a result would leave the pool waiting for the rest.
            wait([future for _, future in pending])
    if failures:
        raise failures[0]
