"""Saved documents: a linked text kept whole as a record, and drawn from that record as a subgraph.

The record names entities by reference, so it can be drawn again in any build. Linking reads none of it.
Relatedness stays in the record: as arrows between entities it would show in every other document's drawing.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

from elgraph.documents import LinkedText, contribution_properties
from elgraph.errors import InputError, LimitError
from elgraph.formats.markup.visible_text import visible_text
from elgraph.graph.bolt import Run
from elgraph.graph.own.meanings import sole_meanings
from elgraph.graph.queries import Graph
from elgraph.graph.saved_ids import free_id, source_of
from elgraph.graph.schema import DELETE_NODES, OURS
from elgraph.references import OWN, PAGE
from elgraph.versions import USER_DATA_FORMAT

# A document is saved in one transaction, which must fit in the server's memory.
MAX_SAVED_CANDIDATES = 50_000
MAX_ID_CHARACTERS = 1_000
_OPENING_CHARACTERS = 500
_MENTION_PROPERTIES = ("text", "start", "end", "confidence", "type", "entity_id", "corrected")
_SCORES = ("score", "prior", "context", "coherence")

_DOCUMENT = f"MATCH (d:ElgraphDocument {{id: $id, {OURS}}})"
_RECORD = f"{_DOCUMENT}-[:STORED_AS]->(record:ElgraphRecord) RETURN record.json"
_LIST = f"""
MATCH (d:ElgraphDocument {{{OURS}}})
RETURN d.id, d.mentions, d.linked, d.saved_at, d.source ORDER BY d.id
"""
_DELETE = f"""
{_DOCUMENT}
UNWIND [d] + [(d)-[:HAS_MENTION|STORED_AS]->(part:ElgraphMention|ElgraphRecord) | part]
  + [(d)-[:HAS_MENTION]->(:ElgraphMention)-[:CANDIDATE|LINKED_TO]->(e:ElgraphAbsent) | e] AS n
{DELETE_NODES}
"""
# A title that this build lacks is drawn as a stand-in, which no name leads to.
_CREATE = f"""
CREATE (d:Document:ElgraphDocument {{{OURS}}})-[:STORED_AS]->(:ElgraphRecord {{json: $json, {OURS}}})
SET d += $document
WITH d, COLLECT {{
  UNWIND range(0, size($ids) - 1) AS i
  MATCH (e:ElgraphEntity {{id: $ids[i], {OURS}}})
  RETURN e ORDER BY i
}} AS known
CALL () {{
  UNWIND $absent AS entity
  CREATE (e:Entity:ElgraphAbsent {{title: entity[0], own_key: entity[1], {OURS}}})
  RETURN collect(e) AS absent
}}
WITH d, known + absent AS entities
CALL (d, entities) {{
  UNWIND $mentions AS mention
  CREATE (d)-[:HAS_MENTION]->(m:Mention:ElgraphMention {{{OURS}}})
  SET m += mention.properties
  FOREACH (_ IN CASE WHEN mention.winner IS NULL THEN [1] ELSE [] END | SET m:NilMention)
  WITH m, mention, entities
  CALL (m, mention, entities) {{
    UNWIND mention.candidates AS candidate
    WITH candidate, entities[candidate[0]] AS e
    CREATE (m)-[r:CANDIDATE]->(e) SET r = candidate[1]
  }}
  WITH m, mention, entities[mention.winner] AS e WHERE e IS NOT NULL
  CREATE (m)-[r:LINKED_TO]->(e) SET r = mention.scores
}}
"""
_ITS_DOCUMENTS = """
MATCH (e)<-[:CANDIDATE|LINKED_TO]-(:ElgraphMention)<-[:HAS_MENTION]-(d:ElgraphDocument)
RETURN DISTINCT d.id
"""
_SHOWING = f"UNWIND $ids AS id MATCH (e:ElgraphEntity {{id: id, {OURS}}}) {_ITS_DOCUMENTS}"
_SHOWING_RETURNED = f"""
MATCH (e:ElgraphAbsent {{{OURS}}})
WITH e, coalesce(e.own_key, '{OWN}' + e.title) AS key
WHERE EXISTS {{ (:ElgraphOwn {{own_key: key, {OURS}}})-[:DESCRIBES]->() }}
{_ITS_DOCUMENTS}
"""


@dataclass(frozen=True)
class SavedDocument:
    id: str
    mentions: int
    linked: int  # the mentions that are not NIL
    saved_at: str
    source: str | None  # None where the user gave the id


def save_document(graph: Graph, document: LinkedText) -> str:
    """Store the candidate subgraph, and return the id that it has. The ids 7 and "7" are the same.

    An id that the user gave replaces whatever is saved under it. A default id replaces only the same source.
    """
    name = str(document.id)
    if len(name) > MAX_ID_CHARACTERS:
        raise LimitError(f"Cannot save {name[:40]!r}...: its id has over {MAX_ID_CHARACTERS:,} characters.")
    if sum(max(1, len(link.candidates)) for link in document.links) > MAX_SAVED_CANDIDATES:
        raise LimitError(
            f"Cannot save {name!r}: it has over {MAX_SAVED_CANDIDATES:,} candidates. Split it into parts."
        )
    record = asdict(document) | {"saved_at": datetime.now(UTC).isoformat(timespec="seconds")}
    record["format"] = USER_DATA_FORMAT
    del record["origin"]
    if source := source_of(document):
        record["source"] = source

    def save(run: Run) -> str:
        chosen = free_id(run, name, source, document.text) if source else name
        # NumPy's numbers are not JSON's.
        draw(run, json.dumps(record | {"id": chosen}, default=lambda number: number.item()))
        return chosen

    return graph.edit(save)


def list_documents(graph: Graph) -> list[SavedDocument]:
    return [SavedDocument(*row) for row in graph.connection.read(_LIST)]


def delete_documents(graph: Graph, ids: Iterable[str | int]) -> None:
    """Delete all of these or, if one is not saved, none."""
    names = list(dict.fromkeys(map(str, ids)))

    def delete(run: Run) -> None:
        for name in names:
            if not run(f"{_DOCUMENT} RETURN true", id=name):
                raise InputError(f"No document is saved with the id {name!r}. Nothing was deleted.")
            run(_DELETE, id=name)

    graph.edit(delete)


def read_records(graph: Graph) -> Iterator[str]:
    """The JSON of each saved document, one at a time."""
    for document in list_documents(graph):
        yield from (record for (record,) in graph.connection.read(_RECORD, id=document.id))


def store_record(graph: Graph, record: str) -> None:
    graph.edit(partial(draw, record=record))


def take_down(run: Run, ids: Sequence[int]) -> list[str]:
    """Delete the documents that show these entities. Returns their records, to `draw` them again."""
    records = []
    for (name,) in run(_SHOWING, ids=list(ids)):
        records.append(run(_RECORD, id=name)[0][0])
        run(_DELETE, id=name)
    return records


def showing_returned(run: Run) -> list[str]:
    """The ids of the documents that show an entity of the user's as absent, although it is there again."""
    return [name for (name,) in run(_SHOWING_RETURNED)]


def draw_again(run: Run, name: str) -> None:
    for (record,) in run(_RECORD, id=name):
        draw(run, record)


def draw(run: Run, record: str) -> None:
    document = json.loads(record)
    links = document["links"]
    shown = [
        entity for link in links for entity in (link, *link["candidates"]) if entity["title"] is not None
    ]
    # In format 1, only its address tells a page from a namesake that the user has added since.
    pages = {link["title"] for link in links if link.get("qid") or "/wiki/" in (link.get("url") or "")}
    for entity in shown:
        if entity["title"] in pages and not entity.get("reference"):
            entity["reference"] = PAGE + entity["title"]
    titles = {_references(entity): entity["title"] for entity in shown}
    found = sole_meanings(run, (reference for references in titles for reference in references))
    ids = {each: found[reference].id for each in titles for reference in each[::-1] if reference in found}
    absent = sorted(titles.keys() - ids.keys())
    place = {references: index for index, references in enumerate([*ids, *absent])}
    properties = {
        "id": str(document["id"]),
        "opening": visible_text(document["text"], document.get("markup")).text[:_OPENING_CHARACTERS],
        "mentions": len(links),
        "linked": sum(link["title"] is not None for link in links),
        "saved_at": document["saved_at"],
        "source": document.get("source"),
    }
    run(_DELETE, id=properties["id"])
    run(
        _CREATE,
        json=record,
        document=properties,
        ids=list(ids.values()),
        absent=[[titles[each], None if each[-1].startswith(PAGE) else each[0]] for each in absent],
        mentions=[_mention(link, place) for link in links],
    )


def _references(entity: dict[str, Any]) -> tuple[str, ...]:
    """What a link or a candidate may be, best first. A record of format 1 has only titles."""
    title = entity["title"] or ""
    return (entity["reference"],) if entity.get("reference") else (OWN + title, PAGE + title)


def _mention(link: dict[str, Any], place: dict[tuple[str, ...], int]) -> dict[str, Any]:
    # A record of format 1 has no type, id, reason or contributions.
    reason, winner = link.get("reason") or {}, place.get(_references(link))
    candidates: list[tuple[int | None, dict[str, Any]]] = [
        (
            place[_references(each)],
            {"rank": rank}
            | {name: each[name] for name in _SCORES}
            | contribution_properties(each.get("contributions")),
        )
        for rank, each in enumerate(link["candidates"], 1)
    ]
    return {
        "properties": {name: link.get(name) for name in _MENTION_PROPERTIES}
        | {"cause": reason.get("cause"), "reason": reason.get("sentence")},
        "winner": winner,
        "scores": dict(candidates).get(winner, {}) | {"confidence": link["confidence"]},
        "candidates": candidates,
    }
