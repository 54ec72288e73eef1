"""The public face of indexing."""

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from elgraph.corpus.indexing.adopting import Adoption, adopt
from elgraph.corpus.indexing.ledger import Ledger
from elgraph.corpus.indexing.live_corpus import LiveCorpus
from elgraph.corpus.indexing.matching import Job, Matcher
from elgraph.corpus.indexing.options import LinkOptions
from elgraph.corpus.indexing.records import document_of, passages_of
from elgraph.corpus.indexing.writing import BatchWriter, IndexSummary
from elgraph.corpus.linking import LinkerSource, Workers, link_corpus
from elgraph.documents import Document, LinkedText, OnError, fail
from elgraph.errors import InputError
from elgraph.graph.connection import ServerSettings
from elgraph.graph.corpus import identities, stored
from elgraph.graph.corpus.size import CorpusSize, corpus_size
from elgraph.graph.corpus.stored import IndexedDocument
from elgraph.graph.queries import Graph
from elgraph.graph.version import graph_version
from elgraph.home import Home
from elgraph.progress import Advance, Progress

if TYPE_CHECKING:
    from elgraph import Linker


class Indexer:
    """Keeps a corpus in the knowledge base's graph. For one thread; several indexers may work at once.

    >>> with Indexer.open() as indexer:  # doctest: +SKIP
    ...     indexer.index([Document("a-1", "Tbilisi is in Georgia.", meta={"date": "2026-05-01"})]).added
    1
    """

    def __init__(
        self,
        home: Home,
        server: ServerSettings | None,
        workers: Workers,
        scheduler: str | None,
        progress: Progress,
    ) -> None:
        self._source = LinkerSource(home.path, server)
        self._workers, self._scheduler, self._progress = workers, scheduler, progress
        self._corpus = LiveCorpus(home, server, progress)
        self._linkers: dict[LinkerSource, Linker] = {}
        self._ledger: Ledger | None = None  # of the last `index` that came to its end
        self.size()

    @classmethod
    def open(
        cls,
        home: str | Path | Home | None = None,
        *,
        server: ServerSettings | None = None,
        workers: Workers = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Like `Linker.open`. With `workers` or a Dask `scheduler`, other processes do the linking."""
        folder = home if isinstance(home, Home) else Home.at(home)
        server = server or ServerSettings.from_environment()
        return cls(folder, server, workers, scheduler, progress or Progress(enabled=False))

    def index(
        self, documents: Iterable[Document | str], *, on_error: OnError = fail, **options: Any
    ) -> IndexSummary:
        """Link and store those that are new, changed, or linked by another version or with other options.

        `options` are those of `LinkOptions`. A bad document raises its error, unless `on_error` takes it.
        """
        if isinstance(documents, str | Path | Document) or hasattr(documents, "columns"):
            raise InputError(
                "index takes many documents, not one, a path or a frame. "
                "Give a list of `Document`s, or `elgraph.read_documents(path)`."
            )
        chosen, ledger = LinkOptions(**options), Ledger()
        self._replace_ledger(None)
        try:
            with (
                self._progress.task("Indexing") as advance,
                BatchWriter(self._corpus, ledger.claim) as writer,
            ):
                jobs = Matcher(self._corpus, ledger, chosen.to_json(), on_error).jobs(documents)
                self._link(_stale(jobs, writer, advance), chosen, writer, advance, on_error)
        except BaseException:
            ledger.close()
            raise
        self._replace_ledger(ledger)
        return writer.summary

    def refresh(self, *, on_error: OnError = fail, **options: Any) -> IndexSummary:
        """Link again the documents that another version linked. Without `options`, each keeps its own."""
        with (
            self._progress.task("Refreshing") as advance,
            BatchWriter(self._corpus, lambda id_: None, only_if_stored=True) as writer,
        ):
            for old in self._corpus.read(identities.stored_options):
                chosen = LinkOptions(**options) if options else LinkOptions.from_json(old)
                self._link(self._stored_jobs(old, chosen.to_json()), chosen, writer, advance, on_error)
        return replace(writer.summary, unchanged=max(self.size().documents - writer.summary.relinked, 0))

    def prune(self, paths: Iterable[str | Path], *, dry_run: bool = False) -> int:
        """Delete the documents from these files or folders that the last `index` did not meet."""
        if (ledger := self._ledger) is None:
            raise InputError("Only an `index` that has come to its end tells what is no longer there.")
        count = 0
        for ids in self._ids_under([paths] if isinstance(paths, str | Path) else paths):
            gone = [id_ for id_ in ids if not ledger.is_claimed(id_)]
            count += len(gone) if dry_run else self._delete(gone)
        return count

    def size(self) -> CorpusSize:
        return self._corpus.read(corpus_size)

    def documents(self) -> Iterator[IndexedDocument]:
        """Lazily, by id."""
        return self._corpus.read(stored.list_indexed)

    def delete(self, ids: Iterable[str | int]) -> int:
        """If one of these is not indexed, none is deleted. The ids 7 and "7" are the same."""
        names = list(dict.fromkeys(map(str, [ids] if isinstance(ids, str | int) else ids)))
        batches = self._corpus.read(lambda graph: stored.sized_batches(graph, names))
        if missing := set(names).difference(*batches):
            raise InputError(
                f"No document is indexed with the id {min(missing)!r:.100}. Nothing was deleted."
            )
        return sum(map(self._delete, batches))

    def delete_all(self, path: str | Path | None = None) -> int:
        """Delete every document, or all that came from this file or folder."""
        batches = self._corpus.read(stored.id_batches) if path is None else self._ids_under([path])
        return sum(map(self._delete, batches))

    def adopt(self, name: str, **fields: Any) -> Adoption:
        """Add the unknown entity with this name or `entity_id` to the catalogue, and lead its mentions there.

        `fields` are those of an `OwnEntity`. The corpus suggests its title and type.
        """
        with self._corpus.editing() as writer:
            return adopt(writer.graph, name, **fields)

    def close(self) -> None:
        self._replace_ledger(None)
        self._corpus.close()
        for linker in self._linkers.values():
            linker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _replace_ledger(self, ledger: Ledger | None) -> None:
        if self._ledger:
            self._ledger.close()
        self._ledger = ledger

    def _ids_under(self, paths: Iterable[str | Path]) -> Iterator[list[str]]:
        resolved = [os.fsencode(Path(path).resolve()).decode(errors="backslashreplace") for path in paths]
        return self._corpus.read(partial(identities.ids_under, paths=resolved))

    def _delete(self, ids: Sequence[str]) -> int:
        with self._corpus.editing() as writer:
            return stored.delete_documents(writer.graph, ids)

    def _stored_jobs(self, old: str, new: str) -> Iterator[Job]:
        def jobs(ids: list[str], graph: Graph) -> list[Job]:
            state = {"version": graph_version(graph), "options": new}
            records = stored.read_records(graph, ids, with_passages=False)
            return [Job(replace(record, state=state), f"Document {record.id!r:.100}") for record in records]

        for ids in self._corpus.read(
            lambda graph: identities.stale_ids(graph, old, new, graph_version(graph))
        ):
            for batch in self._corpus.read(partial(stored.sized_batches, ids=ids)):
                yield from self._corpus.read(partial(jobs, batch))

    def _link(
        self,
        jobs: Iterator[Job],
        options: LinkOptions,
        writer: BatchWriter,
        advance: Advance,
        on_error: OnError,
    ) -> None:
        # If all are up to date, no model need be loaded.
        if not (first := list(islice(jobs, 1))):
            return
        pending: deque[tuple[int, Job]] = deque()

        def documents() -> Iterator[Document]:
            for number, job in enumerate(chain(first, jobs)):
                pending.append((number, job))
                yield document_of(job.record, number, job.origin)

        with closing(self._results(documents(), options, on_error)) as results:
            for linked in results:
                while (waiting := pending.popleft())[0] != linked.id:
                    pass  # The linker refused it.
                job = waiting[1]
                try:
                    job.record.passages[:] = passages_of(linked)
                except InputError as error:
                    on_error(type(error)(f"{job.origin}: {error} Split it."))
                else:
                    writer.store(job)
                advance(1)

    def _results(
        self, documents: Iterator[Document], options: LinkOptions, on_error: OnError
    ) -> Generator[LinkedText]:
        source = replace(self._source, concepts=options.concepts, ner=options.ner)
        asked: dict[str, Any] = {"on_error": on_error, "threshold": options.threshold}
        asked |= {"only_own": options.only_own, "only_types": options.only_types}
        if self._scheduler or self._workers not in (None, 1):
            yield from link_corpus(
                source, documents, workers=self._workers, scheduler=self._scheduler, **asked
            )
            return
        # Kept open, for a program that indexes a few documents at a time.
        if source not in self._linkers:
            self._linkers[source] = source.open()
        yield from self._linkers[source].link_many(documents, **asked)


def _stale(jobs: Iterable[Job], writer: BatchWriter, advance: Advance) -> Iterator[Job]:
    for job in jobs:
        wanted = (job.record.content["digest"], job.record.state["options"], job.record.state["version"])
        if job.known and (job.known.digest, job.known.options, job.known.version) == wanted:
            writer.keep(job)
            advance(1)
        else:
            yield job
