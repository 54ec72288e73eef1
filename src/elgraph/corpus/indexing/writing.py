"""Storing a run's documents in whole batches, on a thread, so that Neo4j works while the next are linked."""

import secrets
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from elgraph.corpus.indexing.live_corpus import LiveCorpus
from elgraph.corpus.indexing.matching import Job
from elgraph.corpus.indexing.records import meta_properties
from elgraph.graph.bolt import Run
from elgraph.graph.corpus import identities
from elgraph.graph.corpus.records import Record, is_full
from elgraph.graph.corpus.size import edit_corpus
from elgraph.graph.corpus.storing import CorpusWriter, Outcome


@dataclass(frozen=True)
class IndexSummary:
    """Each document is in one of the first four."""

    added: int = 0
    updated: int = 0  # its text or `meta` is another
    relinked: int = 0  # only its links are
    unchanged: int = 0
    linked: int = 0  # how many had to be linked
    from_other_files: int = 0  # of those updated, how many replaced a document from another file


class BatchWriter:
    """Leaving its block without an error writes what is left."""

    def __init__(
        self, corpus: LiveCorpus, on_stored: Callable[[str], object], *, only_if_stored: bool = False
    ) -> None:
        self._corpus, self._on_stored, self._only_if_stored = corpus, on_stored, only_if_stored
        self._counts: Counter[str] = Counter()
        self._linked: list[Job] = []
        self._moved: list[Record] = []
        self._characters = 0
        self._thread = ThreadPoolExecutor(1)
        self._writing: Future[list[tuple[str, Outcome]]] | None = None

    @property
    def summary(self) -> IndexSummary:
        return IndexSummary(**self._counts)

    def keep(self, job: Job) -> None:
        """A document that need not be linked. It may have moved."""
        self._counts["unchanged"] += 1
        if job.known and any(getattr(job.known, name) != value for name, value in job.record.state.items()):
            self._moved.append(job.record)
            self._grow(job)

    def store(self, job: Job) -> None:
        self._counts["linked"] += 1
        if job.known and job.known.digest != job.record.content["digest"]:
            self._counts["from_other_files"] += job.known.path not in (None, job.record.state["path"])
        self._linked.append(job)
        self._grow(job)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        with self._thread:
            if raised is None:
                self._send()
                self._wait()

    def _grow(self, job: Job) -> None:
        self._characters += job.characters
        if is_full(len(self._linked) + len(self._moved), self._characters):
            self._send()

    def _send(self) -> None:
        self._wait()
        if self._linked or self._moved:
            self._writing = self._thread.submit(self._write, self._linked, self._moved)
            self._linked, self._moved, self._characters = [], [], 0

    def _wait(self) -> None:
        if self._writing:
            written, self._writing = self._writing.result(), None
            for id_, outcome in written:
                self._counts[outcome.name.lower()] += 1
                self._on_stored(id_)

    def _write(self, jobs: list[Job], moved: list[Record]) -> list[tuple[str, Outcome]]:
        change = {"change": secrets.token_hex(6)}
        settled: list[Record] = []
        unsettled: list[Record] = []
        for job in jobs:
            content = job.record.content | meta_properties(job.record.content["meta"])
            record = replace(job.record, content=content, state=job.record.state | change)
            (unsettled if job.is_unnamed and not job.known else settled).append(record)
        moved = [replace(record, state=record.state | change) for record in moved]
        with self._corpus.editing() as writer:
            return edit_corpus(writer.graph, partial(self._transaction, writer, settled, unsettled, moved))

    def _transaction(
        self,
        writer: CorpusWriter,
        settled: list[Record],
        unsettled: list[Record],
        moved: list[Record],
        run: Run,
    ) -> list[tuple[str, Outcome]]:
        if moved:
            identities.set_states(run, moved)
        if self._only_if_stored:
            # Another command may have replaced or deleted it since it was read.
            now = {id_: each.digest for id_, each in identities.by_id(run, [r.id for r in settled]).items()}
            settled = [record for record in settled if now.get(record.id) == record.content["digest"]]
        records = settled + identities.with_free_ids(run, unsettled, {record.id for record in settled})
        return list(zip((record.id for record in records), writer.store(run, records), strict=True))
