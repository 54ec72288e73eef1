"""The public face of linking: a knowledge base held open, which follows new builds and the user's changes."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby, starmap
from pathlib import Path
from typing import Any, Self, cast

from elgraph.documents import (
    EXPLAINED_CANDIDATES,
    MAX_CANDIDATES,
    Document,
    Markup,
    OnError,
    Span,
    check_limit,
    fail,
    in_batches,
    without_errors,
)
from elgraph.entity_types import TYPES, type_key
from elgraph.errors import ElgraphError, InputError
from elgraph.formats.linked_document import LinkedDocument
from elgraph.graph.connection import ServerSettings, catch_up, open_graph
from elgraph.graph.own.name_filter import NameFilter
from elgraph.graph.queries import Graph
from elgraph.graph.version import graph_version, recorded_edition
from elgraph.home import Build, Home
from elgraph.linker.catalogue import Catalogue
from elgraph.linker.entities import EntitiesChangedError
from elgraph.linker.mentions.ner import load_recogniser
from elgraph.linker.models import Models
from elgraph.linker.one_thread import one_thread
from elgraph.linker.pipeline import Pipeline
from elgraph.linker.results.decision import Request
from elgraph.linker.seen_document import SeenDocument
from elgraph.turns import Turns

Frame = Any  # Neither pandas nor Polars need be installed.


class Linker:
    """Ties the names in texts to their pages. Threads may share one; the steps are in `Pipeline`.

    >>> with Linker.open() as linker:  # doctest: +SKIP
    ...     [link.title for link in linker.link("Tbilisi is in Georgia.").links]
    ['Tbilisi', 'Georgia (country)']
    """

    def __init__(self, home: Home, server: ServerSettings | None, *, concepts: bool, ner: str | None) -> None:
        self.home = home
        self._server = server
        self._concepts = concepts
        self._turns = Turns()
        self._closed = False
        self._build = home.live()
        with one_thread():
            self._models = Models.of(self._build)
            self._recogniser = None if ner is None else load_recogniser(ner)
        self._graph = open_graph(home, self._build, server)
        self._pipeline: Pipeline | None = None
        self._revision = -1
        self._edition: str | None = None

    @classmethod
    def open(
        cls,
        home: str | Path | Home | None = None,
        *,
        server: ServerSettings | None = None,
        concepts: bool = False,
        ner: str | None = None,
    ) -> "Linker":
        """Open the knowledge base in `home`, starting our Neo4j if need be.

        `server` is the user's Neo4j, by default from NEO4J_URI. `concepts` also detects everyday words that
        have a page. `ner` names a spaCy pipeline to detect mentions with.
        """
        folder = home if isinstance(home, Home) else Home.at(home)
        return cls(folder, server or ServerSettings.from_environment(), concepts=concepts, ner=ner)

    def link(
        self,
        text: str,
        mentions: Sequence[Span] | None = None,
        *,
        id: str | int | None = None,
        markup: Markup | None = None,
        meta: dict[str, Any] | None = None,
        threshold: float | None = None,
        top: int = 0,
        explain: bool = False,
        only_own: bool = False,
        only_types: Iterable[str] = (),
    ) -> LinkedDocument:
        """Link the given (start, end) mentions, or else those detected.

        A mention is NIL if its best candidate is less probable than `threshold`, by default than NIL.
        `top` lists that many candidates with each link. `explain` adds what decided each link, and the
        candidates' descriptions, attention and relatedness.
        `only_own` keeps the links to the user's entities, and `only_types` those of these types.
        With `markup`, only what a reader sees is linked. `meta` comes back with the links.
        """
        spans = None if mentions is None else tuple(mentions)
        document = Document.unnamed("document", text, spans) if id is None else Document(id, text, spans)
        if markup is not None or meta is not None:
            document = replace(document, markup=markup, meta={} if meta is None else meta)
        return next(
            self.link_many(
                [document],
                threshold=threshold,
                top=top,
                explain=explain,
                only_own=only_own,
                only_types=only_types,
            )
        )

    def link_many(
        self,
        documents: Iterable[Document | str],
        *,
        threshold: float | None = None,
        top: int = 0,
        explain: bool = False,
        only_own: bool = False,
        only_types: Iterable[str] = (),
        on_error: OnError = fail,
    ) -> Iterator[LinkedDocument]:
        """Like `link` for each document in turn, but faster. A plain string's id is its place, from 0.

        A document that cannot be used raises its error in its turn, unless `on_error` takes it.
        """
        if isinstance(documents, str):
            raise InputError("link_many takes many documents. For one text, call link.")
        if hasattr(documents, "columns"):
            raise InputError("link_many would link a frame's columns, not its rows. Call link_frame.")
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"The threshold must be from 0 to 1, not {threshold}.")
        if top < 0:
            raise InputError(f"The number of candidates to list cannot be {top}.")
        check_limit("The call asks for", top, "candidates", MAX_CANDIDATES)
        top = top or (EXPLAINED_CANDIDATES if explain else 0)
        request = Request(threshold, top, explain, only_own, self._type_keys(only_types))

        def results() -> Iterator[LinkedDocument | InputError]:
            numbered = starmap(_as_document, enumerate(documents))
            for is_usable, run in groupby(numbered, lambda each: isinstance(each, Document)):
                if is_usable:
                    for batch in in_batches(cast(Iterator[Document], run)):
                        yield from self._link(batch, request)
                else:
                    yield from cast(Iterator[InputError], run)

        return without_errors(results(), on_error)

    def link_frame(
        self,
        frame: Frame,
        text_column: str | None = None,
        id_column: str | None = None,
        *,
        markup: Markup | None = None,
        threshold: float | None = None,
        top: int = 0,
        only_own: bool = False,
        only_types: Iterable[str] = (),
        on_error: OnError = fail,
    ) -> Frame:
        """Link the rows of a pandas or Polars frame, into one of the same library with a row for each link.

        Without a column of ids, `id` is pandas' index, or the row's place from 0.
        """
        from elgraph.formats.frames import DocumentFrame
        from elgraph.formats.row_documents import Wanted

        # A column of pandas may have a number for its name.
        texts, ids = (None if name is None else str(name) for name in (text_column, id_column))
        table = DocumentFrame(frame, Wanted(text_column=texts, id_column=ids, markup=markup))
        linked = self.link_many(
            without_errors(table.documents(), on_error),
            threshold=threshold,
            top=top,
            only_own=only_own,
            only_types=only_types,
            on_error=on_error,
        )
        return table.of_links(linked, top)

    @contextmanager
    def turn(self, cancelled: threading.Event | None = None) -> Iterator[None]:
        """This thread's turn at the linker. Setting `cancelled` ends its work with a `CancelledError`."""
        with self._turns.take(cancelled), one_thread():
            yield

    @property
    def graph(self) -> Graph:
        self._follow_build()
        return self._graph

    @property
    def build(self) -> Build:
        self._follow_build()
        return self._build

    @property
    def version(self) -> str:
        """It changes whenever answers may: with a build, a training, a tune, an edit or a correction."""
        return graph_version(self.graph)

    def close(self) -> None:
        """Close the connection. Our Neo4j keeps running, until `elgraph db stop`."""
        with self.turn():
            self._closed = True
            self._graph.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _type_keys(self, types: Iterable[str]) -> frozenset[str]:
        """A misspelt type would otherwise keep no link, without a word."""
        names = [types] if isinstance(types, str) else list(types)
        for name in names:
            if type_key(name) not in TYPES:
                with self.turn():
                    if not self._current_pipeline().catalogue.filter.may_have_type(name):
                        raise InputError(
                            f"No entity has the type {name!r:.100}. Use one of {', '.join(TYPES)}, "
                            "or a type that you have added."
                        )
        return frozenset(map(type_key, names))

    def _link(self, documents: list[Document], request: Request) -> list[LinkedDocument | InputError]:
        with self.turn():
            seen = list(map(_seen, documents))
            usable = [each.plain for each in seen if isinstance(each, SeenDocument)]
            while True:
                # Other threads may move the linker on to a new build or revision while this one gives way.
                live, revision = self.home.live(), None
                try:
                    pipeline, revision = self._current_pipeline(), self._revision
                    linked = iter(pipeline.link(usable, request))
                except ElgraphError as error:
                    edited = isinstance(error, EntitiesChangedError) and self.graph.revision() != revision
                    if self.home.live() == live and not edited:
                        raise
                    self._edition = None
                else:
                    # A replaced graph is deleted at once, so it may have answered only in part.
                    if self.home.live() == live:
                        return [
                            each.restored(next(linked)) if isinstance(each, SeenDocument) else each
                            for each in seen
                        ]

    def _current_pipeline(self) -> Pipeline:
        graph = self.graph
        # Only this home changes a graph on our server, and its record of that saves a round trip.
        edition = recorded_edition(graph.build) if graph.build.on_local_server else None
        if self._pipeline and edition and edition == self._edition:
            return self._pipeline
        if self._pipeline and edition:
            catch_up(graph)
        revision = graph.revision()
        if self._pipeline is None or revision != self._revision:
            names = self._pipeline.catalogue.filter if self._pipeline else NameFilter()
            catalogue = Catalogue(self._graph, names.updated(self._graph) if revision else names)
            self._pipeline = Pipeline(
                self._graph, self._models, catalogue, concepts=self._concepts, recogniser=self._recogniser
            )
            self._revision = revision
        self._edition = edition
        return self._pipeline

    def _follow_build(self) -> None:
        if self._closed:
            raise InputError("This linker is closed.")
        if self.home.live() == self._build:
            return
        with self.turn():
            if (build := self.home.live()) != self._build:
                models = Models.of(build)
                graph = open_graph(self.home, build, self._server, even_if_stopped=False)
                self._graph.close()
                self._build, self._models, self._graph, self._pipeline = build, models, graph, None


def _seen(document: Document) -> SeenDocument | InputError:
    try:
        return SeenDocument(document)
    except InputError as error:
        return type(error)(f"{document.origin or f'Document {document.id!r:.100}'}: {error}")


def _as_document(place: int, given: Document | str) -> Document | InputError:
    try:
        return given if isinstance(given, Document) else Document.unnamed(place, given)
    except InputError as error:
        return type(error)(f"Document {place}: {error}")
