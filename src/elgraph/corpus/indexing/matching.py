"""Which stored document, if any, each document of a run is.

One with an id is known by that. Without one, a whole file is known by its path, and a row by its content and
its file, so that rows may be added or sorted. A row in the place of one that has gone is an edit of it.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from elgraph.corpus.indexing.ledger import Ledger
from elgraph.corpus.indexing.live_corpus import LiveCorpus
from elgraph.corpus.indexing.records import content_of, digest, storable
from elgraph.documents import Document, OnError, Origin, check_limit
from elgraph.errors import InputError
from elgraph.graph.corpus import identities
from elgraph.graph.corpus.identities import Known
from elgraph.graph.corpus.records import Record, transaction_sized
from elgraph.graph.queries import Graph
from elgraph.graph.saved import MAX_ID_CHARACTERS
from elgraph.graph.version import graph_version

_ROW = re.compile(r"(.*), (?:line|row) (\d+)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Job:
    record: Record  # without passages until it is linked
    origin: str
    known: Known | None = None

    @property
    def is_unnamed(self) -> bool:
        return self.record.state.get("source") is not None

    @property
    def characters(self) -> int:
        return len(self.record.content["text"]) + len(self.record.content["meta"] or "")

    def matched(self, known: Known | None, version: str) -> "Job":
        state = self.record.state | {"version": version}
        record = Record(known.id if known else self.record.id, self.record.content, state, [])
        return Job(record, self.origin, known)


class Matcher:
    def __init__(self, corpus: LiveCorpus, ledger: Ledger, options: str, on_error: OnError) -> None:
        self._corpus, self._ledger, self._options, self._on_error = corpus, ledger, options, on_error
        self._path: str | None = None  # of the last row
        self._shift = 0  # how far the last known row of that file has moved

    def jobs(self, documents: Iterable[Document | str]) -> Iterator[Job]:
        """Each has the version from before it is linked, so that a change meanwhile leaves it stale."""
        for batch in transaction_sized(self._distinct(documents), lambda job: job.characters):
            version, candidates = self._corpus.read(partial(_candidates, batch))
            for job, known in zip(batch, candidates, strict=True):
                matched = job.matched(self._claim(job, known), version)
                if not self._waits(matched):
                    yield matched
        for edits in transaction_sized(self._ledger.waiting(), lambda pair: pair[0].characters):
            stored = self._corpus.read(partial(_by_id, [id_ for _, id_ in edits if id_ is not None]))
            for job, id_ in edits:
                yield job.matched(None if id_ is None else stored.get(id_), job.record.state["version"])

    def _distinct(self, documents: Iterable[Document | str]) -> Iterator[Job]:
        for place, document in enumerate(documents):
            origin = getattr(document, "origin", None) or Origin(f"Document {place}")
            try:
                if not isinstance(document, Document):
                    document = Document.unnamed(f"text-{digest(str(document))[:8]}", document)
                if job := self._job(document, storable(str(origin))):
                    yield job
            except InputError as error:
                self._on_error(type(error)(f"{origin}: {error}"))

    def _job(self, document: Document, name: str) -> Job | None:
        """None for one that this run has had."""
        id_, origin = storable(str(document.id)), document.origin or Origin(name)
        is_unnamed = origin.default_id == document.id
        path, place = origin.file and storable(origin.file), None
        content, source = content_of(document), None
        if is_unnamed and path and not self._ledger.is_new_place(path, content["digest"]):
            return None
        if path and (row := _ROW.fullmatch(path)):
            path, place = row[1], int(row[2])
        if is_unnamed:
            id_ = id_[-MAX_ID_CHARACTERS:]
            source = f"{content['digest']}-{self._ledger.repeats(path, content['digest'])}"
        else:
            check_limit("Its id has", len(id_), "characters", MAX_ID_CHARACTERS)
            earlier = self._ledger.earlier_with_id(id_, content["digest"], name)
            if earlier and earlier[0] == content["digest"]:
                return None
            if earlier or not self._ledger.claim(id_):
                other = earlier[1] if earlier else "an earlier document"
                raise InputError(
                    f"repeats the id {id_!r:.100} of {other}, so it is not indexed. Give it another."
                )
        state = {"path": path, "place": place if is_unnamed else None, "source": source}
        return Job(Record(id_, content, state | {"options": self._options}, []), name)

    def _claim(self, job: Job, candidates: list[Known]) -> Known | None:
        if not job.is_unnamed:
            return next(iter(candidates), None)
        path = job.record.state["path"]
        here = (each for each in candidates if each.path == path)
        # A file that is no longer where it was has been moved.
        moved = (each for each in candidates if path and each.path and not os.path.lexists(each.path))
        return next((each for group in (here, moved) for each in group if self._ledger.claim(each.id)), None)

    def _waits(self, job: Job) -> bool:
        path, place = job.record.state["path"], job.record.state["place"]
        if place is None:
            return False
        if path != self._path:
            self._path, self._shift = path, 0
        if job.known:
            self._shift = place - (job.known.place or place)
            return False
        if self._ledger.is_new_file(path):
            self._corpus.read(partial(self._load_rows, path))
        return self._ledger.wait_for_place(path, place - self._shift, digest(job.record.content["text"]), job)

    def _load_rows(self, path: str, graph: Graph) -> None:
        rows = identities.unnamed_rows(graph, path)
        self._ledger.add_stored_rows(path, ((id_, place, digest(text)) for id_, place, text in rows))


def _by_id(ids: list[str], graph: Graph) -> dict[str, Known]:
    return identities.by_id(graph.connection.read, ids)


def _candidates(jobs: list[Job], graph: Graph) -> tuple[str, list[list[Known]]]:
    version, run = graph_version(graph), graph.connection.read
    named = _by_id([job.record.id for job in jobs if not job.is_unnamed], graph)
    states = [job.record.state for job in jobs if job.is_unnamed]
    paths = [each["path"] for each in states if each["path"] and each["place"] is None]
    files = identities.whole_files(run, paths)
    by_source = defaultdict(list)
    for known in identities.by_source(run, [each["source"] for each in states]):
        by_source[known.source].append(known)

    def of(job: Job) -> list[Known]:
        if not job.is_unnamed:
            return [named[job.record.id]] if job.record.id in named else []
        state = job.record.state
        earlier = files.get(state["path"]) if state["place"] is None else None
        return by_source[state["source"]] + ([earlier] if earlier else [])

    return version, [of(job) for job in jobs]
