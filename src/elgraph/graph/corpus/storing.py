"""Writing documents. Only what differs from the stored ones is written, so the user's additions stay."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise
from typing import Any

from elgraph.errors import KnowledgeBaseError
from elgraph.graph.bolt import Run
from elgraph.graph.corpus import unknown
from elgraph.graph.corpus.records import Mention, Passage, Record
from elgraph.graph.corpus.size import CorpusSize, grow
from elgraph.graph.kinds import META_PREFIX
from elgraph.graph.own.meanings import sole_meanings
from elgraph.graph.queries import Graph
from elgraph.graph.schema import DELETE_NODES, OURS, create_indexes, text_scope
from elgraph.references import PAGE, is_reference

_REMEMBERED_PAGES = 100_000

# An entity is told by its number, and an unknown one by its key.
_STORED = f"""
UNWIND $ids AS id MATCH (d:ElgraphIndexed {{id: id, {OURS}}})
RETURN id, elementId(d), d.digest, [name IN keys(d) WHERE name STARTS WITH '{META_PREFIX}'], COLLECT {{
  MATCH (d)<-[:FROM_DOCUMENT]-(c:ElgraphChunk)
  RETURN [elementId(c), c.text, c.start, c.end, [(c)-[m:MENTIONS]->(t {{{OURS}}}) | [
    elementId(m), m.start, m.end, m.text, m.confidence, m.type, m.corrected,
    CASE WHEN t:ElgraphUnknown THEN t.entity_id ELSE t.id END]]]
  ORDER BY c.index
}}
"""
_CREATE_DOCUMENTS = f"""
UNWIND $rows AS row CREATE (d:Document:ElgraphIndexed {{{OURS}}}) SET d += row RETURN collect(elementId(d))
"""
_UPDATE = "UNWIND $rows AS row MATCH (n) WHERE elementId(n) = row[0] SET n += row[1]"
_DELETE_MENTIONS = "UNWIND $ids AS id MATCH ()-[m:MENTIONS]->() WHERE elementId(m) = id DELETE m"
_DELETE = f"UNWIND $ids AS id MATCH (n) WHERE elementId(n) = id {DELETE_NODES}"
_UNCHAIN = """
UNWIND $ids AS id MATCH (c)-[r:NEXT_CHUNK]->(:ElgraphChunk) WHERE elementId(c) = id DELETE r
"""
_CREATE_PASSAGES = f"""
UNWIND $rows AS row MATCH (d) WHERE elementId(d) = row[0]
CREATE (c:Chunk:ElgraphChunk {{
  document: d.id, index: row[1], text: row[2], start: row[3], end: row[4], scope: $scope, {OURS}
}})-[:FROM_DOCUMENT]->(d)
RETURN collect(elementId(c))
"""
_CHAIN = """
UNWIND $rows AS row MATCH (c) WHERE elementId(c) = row[0] MATCH (next) WHERE elementId(next) = row[1]
CREATE (c)-[:NEXT_CHUNK]->(next)
"""
_CREATE_MENTIONS = f"""
WITH COLLECT {{ UNWIND $entities AS id MATCH (e:ElgraphEntity {{id: id, {OURS}}}) RETURN e }}
  + COLLECT {{ UNWIND $unknown AS key MATCH (n:ElgraphUnknown {{entity_id: key, {OURS}}}) RETURN n }}
  AS targets
WITH targets WHERE size(targets) = size($entities) + size($unknown)
UNWIND $rows AS row MATCH (c) WHERE elementId(c) = row[0]
UNWIND row[1] AS m
WITH c, m, targets[m[6]] AS target
CREATE (c)-[:MENTIONS {{
  start: m[0], end: m[1], text: m[2], confidence: m[3], type: m[4], corrected: m[5]
}}]->(target)
RETURN count(*)
"""


class Outcome(Enum):
    ADDED = auto()
    UPDATED = auto()  # its text or `meta` is another
    RELINKED = auto()  # only its links are
    UNCHANGED = auto()


@dataclass
class _Chunk:
    """A passage's node, and the mentions that it lacks."""

    id: str | None  # None until it is made
    document: int  # the place of its record
    index: int
    passage: Passage
    lacking: list[Mention]


@dataclass
class _Difference:
    """What one transaction must write. Nodes and relationships are named by their element ids."""

    new_documents: dict[int, dict[str, Any]] = field(default_factory=dict)
    updates: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    chunks: list[_Chunk] = field(default_factory=list)
    chains: list[list[_Chunk]] = field(default_factory=list)
    unchained: list[str] = field(default_factory=list)
    gone_chunks: list[str] = field(default_factory=list)
    gone_mentions: dict[str, int | str] = field(default_factory=dict)  # with what each led to


class CorpusWriter:
    def __init__(self, graph: Graph) -> None:
        create_indexes(graph.connection)
        self.graph = graph
        self._scope = text_scope(graph.home, graph.build)
        self._pages: dict[str, int | str] = {}

    def store(self, run: Run, records: Sequence[Record]) -> list[Outcome]:
        """Inside `edit_corpus`. The records have distinct ids."""
        targets = self._targets(run, records)
        stored = {id_: rest for id_, *rest in run(_STORED, ids=[record.id for record in records])}
        difference = _Difference()
        outcomes = [
            _compare(at, record, stored.get(record.id), targets, difference)
            for at, record in enumerate(records)
        ]
        documents = {at: stored[record.id][0] for at, record in enumerate(records) if record.id in stored}
        self._write(run, difference, documents, targets)
        return outcomes

    def _targets(self, run: Run, records: Sequence[Record]) -> dict[str, int | str]:
        """By key, its entity's number, or else the key."""
        keys = {each.target.key for record in records for part in record.passages for each in part.mentions}
        if len(self._pages) > _REMEMBERED_PAGES:
            self._pages.clear()
        asked = [key for key in keys if is_reference(key) and key not in self._pages]
        found = {key: each.id for key, each in sole_meanings(run, asked).items() if each.id is not None}
        self._pages |= {key: found.get(key, key) for key in asked if key.startswith(PAGE)}
        return {key: self._pages.get(key, found.get(key, key)) for key in keys}

    def _write(
        self, run: Run, difference: _Difference, documents: dict[int, str], targets: Mapping[str, int | str]
    ) -> None:
        def each(statement: str, name: str, items: Iterable[object]) -> list[Any]:
            listed = list(items)
            rows = run(statement, scope=self._scope, **{name: listed}) if listed else []
            return rows[0][0] if rows else []

        each(_DELETE_MENTIONS, "ids", difference.gone_mentions)
        each(_UNCHAIN, "ids", difference.unchained)
        each(_DELETE, "ids", difference.gone_chunks)
        each(_UPDATE, "rows", difference.updates)
        made = each(_CREATE_DOCUMENTS, "rows", difference.new_documents.values())
        documents |= zip(difference.new_documents, made, strict=True)
        new = [chunk for chunk in difference.chunks if chunk.id is None]
        rows = ([documents[chunk.document], chunk.index, *chunk.passage[:3]] for chunk in new)
        for chunk, id_ in zip(new, each(_CREATE_PASSAGES, "rows", rows), strict=True):
            chunk.id = id_
        each(_CHAIN, "rows", ([a.id, b.id] for chain in difference.chains for a, b in pairwise(chain)))
        added, doubtful = _create_mentions(run, [c for c in difference.chunks if c.lacking], targets)
        unknown.tidy(
            run, {*doubtful, *(key for key in difference.gone_mentions.values() if type(key) is str)}
        )
        passages, mentions = len(new) - len(difference.gone_chunks), added - len(difference.gone_mentions)
        grow(run, CorpusSize(len(made), passages, mentions))


def _compare(
    at: int, record: Record, stored: list[Any] | None, targets: Mapping[str, int | str], into: _Difference
) -> Outcome:
    node, digest, meta_names, chunks = stored or (None, None, [], [])
    is_moved = [chunk[1:4] for chunk in chunks] != [list(passage[:3]) for passage in record.passages]
    by_text: defaultdict[str, deque[list[Any]]] = defaultdict(deque)
    for chunk in chunks:
        by_text[chunk[1]].append(chunk)
    gone_before, chain = len(into.gone_mentions), []
    for index, passage in enumerate(record.passages):
        id_, lacking = None, passage.mentions
        if same := by_text.get(passage.text):
            id_, *_, mentions = same.popleft()
            lacking = _lacking(passage.mentions, mentions, targets, into)
            if is_moved:
                into.updates.append((id_, {"index": index, "start": passage.start, "end": passage.end}))
        chain.append(_Chunk(id_, at, index, passage, lacking))
    for id_, *_, mentions in (chunk for left in by_text.values() for chunk in left):
        into.gone_chunks.append(id_)
        _lacking([], mentions, targets, into)
    into.chunks += chain
    if is_moved:
        into.unchained += [chunk[0] for chunk in chunks]
        into.chains.append(chain)
    if node is None:
        into.new_documents[at] = {"id": record.id} | record.content | record.state
        return Outcome.ADDED
    if digest != record.content["digest"]:
        into.updates.append((node, dict.fromkeys(meta_names) | record.content | record.state))
        return Outcome.UPDATED
    into.updates.append((node, record.state))
    is_relinked = len(into.gone_mentions) > gone_before or any(chunk.lacking for chunk in chain)
    return Outcome.RELINKED if is_relinked else Outcome.UNCHANGED


def _lacking(
    wanted: list[Mention], stored: list[list[Any]], targets: Mapping[str, int | str], into: _Difference
) -> list[Mention]:
    """The wanted mentions that are not stored. The stored ones that are not wanted go."""
    spare, lacking = defaultdict(list), []
    for id_, *values in stored:
        spare[tuple(values)].append(id_)
    for mention in wanted:
        if same := spare.get((*mention[:-1], targets[mention.target.key])):
            same.pop()
        else:
            lacking.append(mention)
    into.gone_mentions |= {id_: values[-1] for values, ids in spare.items() for id_ in ids}
    return lacking


def _create_mentions(
    run: Run, chunks: list[_Chunk], targets: Mapping[str, int | str]
) -> tuple[int, list[str]]:
    """Returns their number, and the unknown entities whose names or types they may change."""
    entities: dict[int, None] = {}
    of_unknown = defaultdict(list)
    for mention in (mention for chunk in chunks for mention in chunk.lacking):
        if isinstance(target := targets[mention.target.key], str):
            of_unknown[target].append(mention)
        else:
            entities[target] = None
    doubtful = unknown.create_missing(run, of_unknown) if of_unknown else []
    place = {target: at for at, target in enumerate([*entities, *of_unknown])}
    rows = [
        [chunk.id, [[*each[:-1], place[targets[each.target.key]]] for each in chunk.lacking]]
        for chunk in chunks
    ]
    made = run(_CREATE_MENTIONS, entities=list(entities), unknown=list(of_unknown), rows=rows)[0][0]
    if made != sum(len(chunk.lacking) for chunk in chunks):
        raise KnowledgeBaseError("The graph lacks some of its entities. Run `elgraph ingest SOURCE` again.")
    return made, doubtful
