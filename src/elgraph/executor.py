"""Where parallel work runs: on this machine's cores, or on a Dask cluster, behind one `Executor`."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from itertools import islice, repeat, takewhile
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from elgraph.errors import ElgraphError, InputError

CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 120
_MOST_WORKERS_ON_WINDOWS = 61
_worker_counts: WeakKeyDictionary[Executor, int] = WeakKeyDictionary()
_steps_of_this_worker: Iterator[Any] = iter(())


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def open_executor(workers: int | None = None, scheduler: str | None = None) -> Iterator[Executor]:
    """A pool of `workers` processes (by default one a core), or the Dask cluster at `scheduler`."""
    if workers is not None and workers < 1:
        raise InputError(f"The number of workers must be at least 1, not {workers}.")
    with _cluster(scheduler) if scheduler else _pool(workers or usable_cores()) as executor:
        yield executor


def ordered_map[Item, Result](
    executor: Executor, fn: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Like `executor.map`, but takes only a few items ahead, so that memory stays flat."""
    ahead = 2 * (_worker_counts.get(executor) or usable_cores())
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(fn, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@contextmanager
def worker_in(folder: Path) -> Iterator[Executor]:
    """One process that works in `folder`. Its jobs may take hours, so an error or Ctrl-C here ends it."""
    with _pool(1) as pool:
        pool.submit(os.chdir, folder.absolute()).result()
        pid = pool.submit(os.getpid).result()
        try:
            yield pool
        except BaseException:
            for child in multiprocessing.active_children():
                if child.pid == pid:
                    child.kill()
            raise


@contextmanager
def disposable_pool(
    workers: int, prepare: Callable[[], object]
) -> Iterator[tuple[Executor, list[Future[object]]]]:
    """Processes, and each one's `prepare`. They are killed at the end, even while they start."""
    others = set(multiprocessing.active_children())
    with _pool(workers) as pool:
        starts = [pool.submit(prepare) for _ in range(workers)]
        ours = set(multiprocessing.active_children()) - others
        try:
            yield pool, starts
        finally:
            for child in ours:
                child.kill()


def worker_steps[Result](worker: Executor, job: Callable[[], Iterator[Result]]) -> Iterator[Result]:
    """What a generator yields on the process that `worker_in` gave. It runs a few steps ahead."""
    worker.submit(_begin_steps, job).result()
    for step in takewhile(bool, ordered_map(worker, _take_steps, repeat(1))):
        yield from step


def _begin_steps(job: Callable[[], Iterator[Any]]) -> None:
    global _steps_of_this_worker
    _steps_of_this_worker = job()


def _take_steps(count: int) -> list[Any]:
    return list(islice(_steps_of_this_worker, count))


@contextmanager
def _pool(workers: int) -> Iterator[Executor]:
    if sys.platform == "win32":
        workers = min(workers, _MOST_WORKERS_ON_WINDOWS)
    # Forked workers would inherit the parent's threads' locks, and its lock on the knowledge base.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _serve_parent)
    _worker_counts[pool] = workers
    try:
        yield pool
    except BrokenExecutor as error:
        raise ElgraphError(
            "A worker process died, perhaps for lack of memory. Run the same command again to resume, "
            "with fewer --workers if it happens again."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _serve_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""

    def exit_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()


@contextmanager
def _cluster(scheduler: str) -> Iterator[Executor]:
    try:
        import dask.config
        import distributed
    except ImportError as error:
        raise InputError("--scheduler needs Dask: install elgraph[dask].") from error
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
    # Work is sent with its data on purpose, so that workers need no shared disk.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}):
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError as error:
            raise InputError(f"The Dask cluster at {scheduler} has no workers.") from error
        executor = client.get_executor(pure=False)
        _worker_counts[executor] = sum(client.nthreads().values())
        try:
            yield executor
        except (distributed.KilledWorker, CancelledError) as error:
            raise ElgraphError(
                f"The Dask cluster at {scheduler} lost its scheduler, or several workers on one task. "
                "Run the same command again to resume."
            ) from error
