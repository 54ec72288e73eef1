"""Linking a stream of documents: in this process, on a pool of processes, or on a Dask cluster."""

import functools
import threading
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from elgraph.documents import Document, OnError, fail, in_batches, without_errors
from elgraph.errors import InputError
from elgraph.formats.linked_document import LinkedDocument
from elgraph.graph.connection import ServerSettings, open_graph
from elgraph.home import Home

if TYPE_CHECKING:
    from elgraph import Linker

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
    workers: int | None = None,
    scheduler: str | None = None,
    on_error: OnError = fail,
) -> Generator[LinkedDocument, None, None]:
    """Results lazily and in order. With neither `workers` nor `scheduler`, this process does the work."""
    options: dict[str, Any] = {
        "threshold": threshold,
        "top": top,
        "explain": explain,
        "only_own": only_own,
        "only_types": only_types,
    }
    if scheduler is None and workers in (None, 1):
        with source.open() as linker:
            yield from linker.link_many(documents, **options, on_error=on_error)
        return
    from elgraph.executor import open_executor, ordered_map

    # Our server must be started from here, or it would end with the worker that started it.
    home = Home.at(source.home)
    open_graph(home, home.live(), source.server).close()
    link = functools.partial(_link_batch, source, options)
    with open_executor(workers, scheduler) as executor:
        for batch in ordered_map(executor, link, in_batches(documents)):
            yield from without_errors(batch, on_error)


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


def _link_batch(
    source: LinkerSource, options: dict[str, Any], batch: list[Document]
) -> list[LinkedDocument | InputError]:
    with _opening:
        linker = _workers_linker(source)
    results: list[LinkedDocument | InputError] = []
    for linked in linker.link_many(batch, **options, on_error=results.append):
        results.append(linked)
    return results


@functools.cache
def _workers_linker(source: LinkerSource) -> "Linker":
    """Opened once, and kept for as long as the worker lives."""
    return source.open()
