"""Linking a stream of documents: in this process, on a pool of processes, or on a Dask cluster."""

import functools
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from elgraph.corpus.helpers import map_with_helpers, spare_processes
from elgraph.corpus.journal import Journal, Results
from elgraph.documents import Document, OnError, fail, in_batches, without_errors
from elgraph.errors import InputError
from elgraph.executor import open_executor, ordered_map
from elgraph.formats.linked_document import LinkedDocument
from elgraph.graph.connection import ServerSettings, open_graph
from elgraph.graph.queries import Graph
from elgraph.graph.version import graph_version
from elgraph.home import Home

if TYPE_CHECKING:
    from elgraph import Linker

Workers = int | Literal["auto"] | None

_opening = threading.Lock()


@dataclass(frozen=True)
class LinkerSource:
    """What a worker needs to open the same linker. It must see `home` at this path, and reach Neo4j."""

    home: Path
    server: ServerSettings | None = None
    concepts: bool = False
    ner: str | None = None

    def open(self) -> "Linker":
        from elgraph import Linker

        return Linker.open(self.home, server=self.server, concepts=self.concepts, ner=self.ner)


def link_corpus(
    source: LinkerSource,
    documents: Iterable[Document],
    *,
    threshold: float | None = None,
    top: int = 0,
    explain: bool = False,
    only_own: bool = False,
    only_types: Sequence[str] = (),
    workers: Workers = None,
    scheduler: str | None = None,
    on_error: OnError = fail,
    journal: Journal | None = None,
) -> Generator[LinkedDocument]:
    """Results lazily and in order. With neither `workers` nor `scheduler`, this process does the work.

    With "auto" workers, it gets help from others once the documents prove to be many.
    What the `journal` holds of these documents is not linked again, and it records the rest.
    """
    options: dict[str, Any] = {
        "threshold": threshold,
        "top": top,
        "explain": explain,
        "only_own": only_own,
        "only_types": only_types,
    }
    batches, settings = in_batches(documents), [options, source.concepts, source.ner]
    if journal is not None:
        with _live_graph(source) as graph:
            current = graph_version(graph)
        for batch in batches:
            if (results := journal.replay(batch, [current, settings])) is None:
                batches = chain([batch], batches)
                break
            yield from without_errors(results, on_error)
    sent: deque[list[Document]] = deque()

    def sending() -> Iterator[list[Document]]:
        for batch in batches:
            sent.append(batch)
            yield batch

    job = _Job(source, options, tells_version=journal is not None)
    with closing(_linked_batches(job, sending(), workers, scheduler)) as linked:
        for version, results in linked:
            batch = sent.popleft()
            yield from without_errors(results, on_error)
            if journal is not None and version is not None:
                journal.record(batch, [version, settings], results)


def saving(
    source: LinkerSource, documents: Iterable[LinkedDocument], on_error: OnError = fail
) -> Iterator[tuple[LinkedDocument, str | None]]:
    """Each document, and its id in the graph that is live then. If it has none, `on_error` hears why."""
    from elgraph.graph.saved import save_document

    home, opened = Home.at(source.home), None
    with ExitStack() as stack:
        for document in documents:
            with home.editing() as build:
                if build.id != opened:
                    graph, opened = stack.enter_context(open_graph(home, build, source.server)), build.id
                try:
                    saved_id = save_document(graph, document)
                except InputError as error:
                    saved_id = None
                    name = document.origin or f"{document.id!s:.100}"
                    on_error(InputError(f"{name}: was linked but not saved. {error}"))
            yield document, saved_id


@dataclass(frozen=True)
class _Job:
    source: LinkerSource
    options: dict[str, Any]
    tells_version: bool

    def link(self, linker: "Linker", batch: list[Document]) -> tuple[str | None, Results]:
        """With the version that linked it, unless that changed meanwhile."""
        version = linker.version if self.tells_version else None
        results: Results = []
        for linked in linker.link_many(batch, **self.options, on_error=results.append):
            results.append(linked)
        return version if version and version == linker.version else None, results

    def open_on_worker(self) -> None:
        _workers_linker(self.source)

    def link_on_worker(self, batch: list[Document]) -> tuple[str | None, Results]:
        with _opening:
            linker = _workers_linker(self.source)
        return self.link(linker, batch)

    def link_on_cluster(self, batch: list[Document]) -> tuple[str | None, Results]:
        # Dask's profiler holds the frames of its own threads, and so a view of the Neo4j driver's buffer,
        # which then cannot grow.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(self.link_on_worker, batch).result()


def _linked_batches(
    job: _Job, batches: Iterable[list[Document]], workers: Workers, scheduler: str | None
) -> Generator[tuple[str | None, Results]]:
    if scheduler is None and workers in (None, 1, "auto"):
        with job.source.open() as linker:
            helpers = spare_processes() if workers == "auto" else 0
            here = functools.partial(job.link, linker)
            yield from map_with_helpers(here, job.link_on_worker, job.open_on_worker, batches, helpers)
        return
    # Our server must be started from here, or it would end with the worker that started it.
    _live_graph(job.source).close()
    with open_executor(None if workers == "auto" else workers, scheduler) as executor:
        yield from ordered_map(executor, job.link_on_cluster if scheduler else job.link_on_worker, batches)


def _live_graph(source: LinkerSource) -> Graph:
    home = Home.at(source.home)
    return open_graph(home, home.live(), source.server)


@functools.cache
def _workers_linker(source: LinkerSource) -> "Linker":
    """Opened once, and kept for as long as the worker lives."""
    return source.open()
