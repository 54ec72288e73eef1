"""Which stored document, if any, each document of a run is.

One with an id is known by that. Without one, a whole file is known by its path, and a row by its content and
its file, so that rows may be added or sorted. A new row is an edit of one that has gone if it has that
one's text, or its place and much of its text.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from elgraph.corpus.indexing.ledger import Ledger
from elgraph.corpus.indexing.likeness import is_edit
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
            pairs = list(zip(batch, candidates, strict=True))
            texts = self._texts([known[0].id for job, known in pairs if _is_from_other_file(job, known)])
            for job, known in pairs:
                id_, text = job.record.id, job.record.content["text"]
                if _is_from_other_file(job, known) and not is_edit(texts.get(id_, ""), text):
                    self._on_error(_taken_id(job, known[0]))
                elif not self._waits(matched := job.matched(self._claim(job, known), version)):
                    yield matched
        yield from self._held_back()

    def _held_back(self) -> Iterator[Job]:
        for batch in transaction_sized(self._ledger.waiting(), lambda pair: pair[0].characters):
            asked = [id_ for _, ids in batch for id_ in ids]
            stored, texts = self._corpus.read(partial(_by_id, asked)), self._texts(asked)
            for job, ids in batch:
                alike = (
                    id_ for id_ in ids if id_ in texts and is_edit(texts[id_], job.record.content["text"])
                )
                known = next((stored.get(id_) for id_ in alike if self._ledger.claim(id_)), None)
                yield job.matched(known, job.record.state["version"])

    def _texts(self, ids: list[str]) -> dict[str, str]:
        return self._corpus.read(partial(identities.texts, ids=ids)) if ids else {}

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
                    f"repeats the id {id_!r:.100} of {other}, so it is not indexed. Give it another, "
                    "or index its file apart with --id-prefix."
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
        same = self._ledger.same_text(path, place - self._shift, digest(job.record.content["text"]))
        if same:
            self._shift = place - same[1]
        return self._ledger.hold_back(path, place - self._shift, same[0] if same else None, job)

    def _load_rows(self, path: str, graph: Graph) -> None:
        rows = identities.unnamed_rows(graph, path)
        self._ledger.add_stored_rows(path, ((id_, place, digest(text)) for id_, place, text in rows))


def _is_from_other_file(job: Job, known: list[Known]) -> bool:
    """Whether it would replace another file's document by its id. Many files number their rows from 1."""
    if job.is_unnamed or not known or known[0].digest == job.record.content["digest"]:
        return False
    path = job.record.state["path"]
    return path is not None and known[0].path not in (None, path)


def _taken_id(job: Job, known: Known) -> InputError:
    return InputError(
        f"{job.origin}: is not indexed, since its id {known.id!r:.100} is that of another text, from "
        f"{known.path}. Keep both with --id-prefix, or delete that one with `elgraph indexed delete`."
    )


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
