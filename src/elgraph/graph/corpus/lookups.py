"""The reads that reports and searches share: what a corpus's entities are, and its passages in full."""

import json
import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from elgraph.errors import InputError
from elgraph.formats.passages import Mention, Passage
from elgraph.graph.corpus.size import CorpusSize, corpus_size
from elgraph.graph.own.rows import parts, rows_describing, with_rows
from elgraph.graph.queries import Entity, Graph
from elgraph.graph.schema import OURS
from elgraph.wiki.titles import page_url

# A known entity's number in this build, or an unknown one's `entity_id`.
Key = int | str
KEY = "coalesce(e.id, e.entity_id)"
MENTIONED = "(e:ElgraphEntity|ElgraphUnknown)"
# Gives the node `e` of each of `$known` and `$unknown`.
EACH_ENTITY = f"""
CALL () {{
  UNWIND $known AS key MATCH (e:ElgraphEntity {{id: key, {OURS}}}) RETURN e
  UNION ALL
  UNWIND $unknown AS key MATCH (e:ElgraphUnknown {{entity_id: key, {OURS}}}) RETURN e
}}
"""

_ENTITIES = f"""
{EACH_ENTITY}
RETURN collect([{KEY}, coalesce(e.title, e.name), e.qid, COUNT {{ (e)<-[:MENTIONS]-() }},
  coalesce(e.type, COLLECT {{ MATCH (e)<-[m:MENTIONS]-() RETURN m.type LIMIT 1 }}[0]),
  EXISTS {{ (e)<-[:DESCRIBES]-() }}])
"""
_FROM_FILE = f"MATCH (:ElgraphIndexed {{path: $path, {OURS}}}) RETURN true LIMIT 1"
_PASSAGES = f"""
UNWIND $ids AS id
MATCH (c:ElgraphChunk {{{OURS}}})-[:FROM_DOCUMENT]->(d:ElgraphIndexed) WHERE elementId(c) = id
RETURN collect([id, c.document, c.index, c.start, c.end, c.text, d.meta,
  [(c)-[m:MENTIONS]->{MENTIONED} | [m.start, m.end, {KEY}, m.type]]])
"""


class CorpusEntity(NamedTuple):
    name: str
    entity_id: str
    type: str | None
    known: bool
    url: str | None
    mentions: int

    @property
    def title(self) -> str | None:
        return self.name if self.known else None


class StoredPassage(NamedTuple):
    document: str
    number: int
    start: int
    end: int
    text: str
    meta: str | None
    mentions: list[tuple[int, int, Key, str | None]]  # start, end, entity and type, in the text's order

    def shown(self, entities: dict[Key, CorpusEntity], sought: Collection[Key], score: float = 0) -> Passage:
        mentions = tuple(
            Mention(start, end, self.text[start:end], entity.title, entity.entity_id, type_, key in sought)
            for start, end, key, type_ in self.mentions
            if (entity := entities.get(key))
        )
        return Passage(*self[:4], round(score, 4), self.text, mentions, json.loads(self.meta or "{}"))


def filled_size(graph: Graph) -> CorpusSize:
    if not (size := corpus_size(graph)).documents:
        raise InputError("No documents are indexed yet. Add some with `elgraph index FILE`.")
    return size


def is_indexed(graph: Graph, file: Path) -> bool:
    path = os.fsencode(file.resolve()).decode(errors="backslashreplace")
    return file.exists() and bool(graph.connection.read(_FROM_FILE, path=path))


def by_kind(keys: Collection[Key]) -> dict[str, list[Key]]:
    """The parameters of `EACH_ENTITY`."""
    return {
        "known": [key for key in keys if isinstance(key, int)],
        "unknown": [key for key in keys if isinstance(key, str)],
    }


def corpus_entities(graph: Graph, keys: Iterable[Key]) -> dict[Key, CorpusEntity]:
    """Those of these that exist, as the user has described them."""
    rows = [
        row for part in parts(set(keys)) for row in graph.connection.read(_ENTITIES, **by_kind(part))[0][0]
    ]
    own = rows_describing(graph, [key for key, *_, is_described in rows if is_described])
    found: dict[Key, CorpusEntity] = {}
    for key, name, qid, mentions, type_, _ in rows:
        if isinstance(key, str):
            found[key] = CorpusEntity(name, key, type_, False, None, mentions)
        else:
            url = page_url(graph.build.base_url, name) if key >= 0 and graph.build.base_url else None
            entity = with_rows(Entity(key, name, "", qid, url, True, 0, b"", type_), own.get(key, ()))
            found[key] = CorpusEntity(entity.title, entity.entity_id, entity.type, True, entity.url, mentions)
    return found


def stored_passages(graph: Graph, ids: Iterable[str]) -> dict[str, StoredPassage]:
    """By element id. One that has just been deleted is left out."""
    rows = (row for part in parts(set(ids)) for row in graph.connection.read(_PASSAGES, ids=part)[0][0])
    return {
        id_: StoredPassage(*fields, sorted(map(tuple, mentions), key=lambda each: each[:2]))  # type: ignore[call-arg]
        for id_, *fields, mentions in rows
    }


def mentioned_keys(passages: Iterable[StoredPassage]) -> set[Key]:
    return {key for passage in passages for _, _, key, _ in passage.mentions}
