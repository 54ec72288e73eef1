"""Listing, reading back and deleting indexed documents, in flat memory."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

from elgraph.graph.bolt import Run
from elgraph.graph.corpus import unknown
from elgraph.graph.corpus.records import Mention, Passage, Record, Target, transaction_sized
from elgraph.graph.corpus.size import CorpusSize, corpus_size, edit_corpus, grow
from elgraph.graph.hand_made.id_table import IdTable
from elgraph.graph.kinds import META_PREFIX
from elgraph.graph.queries import Graph
from elgraph.graph.schema import DELETE_NODES, OURS
from elgraph.references import PAGE

ALL = f"MATCH (d:ElgraphIndexed {{{OURS}}})"
EACH = f"UNWIND $ids AS id MATCH (d:ElgraphIndexed {{id: id, {OURS}}})"
_CONTENT = ["text", "markup", "spans", "meta", "digest"]
_STATE = ["path", "place", "source", "options", "version", "change"]

_CHUNKS = "(d)<-[:FROM_DOCUMENT]-(c:ElgraphChunk)"
_LIST = f"""
{ALL} WHERE d.id >= '' WITH d ORDER BY d.id
RETURN d.id, COUNT {{ {_CHUNKS} }}, COUNT {{ {_CHUNKS}-[:MENTIONS]->() }},
  COUNT {{ {_CHUNKS}-[:MENTIONS]->(:ElgraphEntity) }}, d.path, d.version, d.meta
"""
_IDS = f"{ALL} RETURN d.id"
_SIZES = f"{EACH} RETURN id, size(d.text) + size(coalesce(d.meta, ''))"
_PASSAGES = f"""COLLECT {{
  MATCH {_CHUNKS}
  RETURN [c.text, c.start, c.end, [(c)-[m:MENTIONS]->(t {{{OURS}}}) WHERE m.start IS NOT NULL | [
    m.start, m.end, m.text, m.confidence, m.type, m.corrected,
    CASE WHEN t:ElgraphUnknown THEN [t.entity_id, t.name, t.qid]
      ELSE [coalesce(t.own_key, '{PAGE}' + t.title), t.title, t.qid] END]]]
  ORDER BY c.index
}}"""
_RECORDS = f"""
{EACH}
RETURN id, [name IN $content + [name IN keys(d) WHERE name STARTS WITH '{META_PREFIX}'] | [name, d[name]]],
  [name IN $state | d[name]], CASE WHEN $with_passages THEN {_PASSAGES} ELSE [] END
"""
_HOLDINGS = f"""
{EACH} OPTIONAL MATCH {_CHUNKS} OPTIONAL MATCH (c)-[m:MENTIONS]->(t {{{OURS}}})
RETURN count(DISTINCT d), count(DISTINCT c), count(m),
  collect(DISTINCT CASE WHEN t:ElgraphUnknown THEN t.entity_id END)
"""
_DELETE = f"{EACH} UNWIND [d] + [{_CHUNKS} | c] AS n {DELETE_NODES}"


@dataclass(frozen=True, slots=True)
class IndexedDocument:
    id: str
    passages: int
    mentions: int
    linked: int  # the mentions that lead to an entity
    path: str | None  # of its file
    version: str  # of the knowledge base that linked it
    meta: dict[str, Any]


def list_indexed(graph: Graph) -> Iterator[IndexedDocument]:
    """By id."""
    if corpus_size(graph).documents:
        for *first, meta in graph.connection.stream(_LIST):
            yield IndexedDocument(*first, json.loads(meta or "{}"))  # type: ignore[call-arg]


def id_batches(graph: Graph, finding: str = _IDS, **parameters: object) -> Iterator[list[str]]:
    """Those that this statement finds now, by default all. The graph may change while they are used."""
    ids = IdTable()
    ids.add(id_ for (id_,) in graph.connection.stream(finding, **parameters))

    def batches() -> Iterator[list[str]]:
        with closing(ids):
            yield from ids.batches()

    return batches()


def sized_batches(graph: Graph, ids: Sequence[str]) -> list[list[str]]:
    """Those of these ids that are stored, in lists that fit in a transaction."""
    sizes = dict(graph.connection.read(_SIZES, ids=ids)) if ids else {}
    return list(transaction_sized(sizes, lambda id_: sizes[id_] or 0))


def read_records(graph: Graph, ids: Sequence[str], *, with_passages: bool = True) -> list[Record]:
    rows = graph.connection.read(
        _RECORDS, ids=ids, content=_CONTENT, state=_STATE, with_passages=with_passages
    )
    return [
        Record(id_, dict(content), dict(zip(_STATE, state, strict=True)), [*map(_passage, passages)])
        for id_, content, state, passages in rows
    ]


def record_of(fields: dict[str, Any]) -> Record:
    """From the JSON of one, which can set no other properties than a document's."""
    content = {
        name: value
        for name, value in fields["content"].items()
        if name in _CONTENT or name.startswith(META_PREFIX)
    }
    state = {name: fields["state"][name] for name in _STATE}
    # A refresh would load whatever spaCy pipeline this names, and so run its code.
    options = json.loads(state["options"])
    state["options"] = json.dumps({name: value for name, value in options.items() if name != "ner"})
    return Record(str(fields["id"]), content, state, [*map(_passage, fields["passages"])])


def delete_documents(graph: Graph, ids: Sequence[str]) -> int:
    """Returns how many there were."""
    return sum(edit_corpus(graph, partial(_delete, batch)) for batch in sized_batches(graph, ids))


def _delete(ids: list[str], run: Run) -> int:
    ((*counts, keys),) = run(_HOLDINGS, ids=ids)
    run(_DELETE, ids=ids)
    unknown.tidy(run, keys)
    grow(run, CorpusSize(*(-count for count in counts)))
    return counts[0]


def _passage(row: list[Any]) -> Passage:
    text, start, end, mentions = row
    found = [Mention(*values, Target(*target)) for *values, target in mentions]  # type: ignore[call-arg]
    return Passage(text, start, end, sorted(found, key=lambda mention: mention[:2]))
