"""Unknown entities: one node for each NIL `entity_id`, and one for each mentioned entity that has gone.

Such a node lives as long as it is mentioned. Mentions move between it and an entity in small transactions,
after each of which the corpus is whole.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from elgraph.graph.bolt import Run
from elgraph.graph.corpus.records import Mention
from elgraph.graph.hand_made.handing_over import HAND_OVER
from elgraph.graph.hand_made.values import ADDED_KEYS, ADDED_LABELS, OURS_BY_KIND
from elgraph.graph.own.meanings import sole_meanings
from elgraph.graph.schema import OURS, release_node
from elgraph.references import ID, OWN, is_reference
from elgraph.wiki.names import name_key

_MOVED_AT_ONCE = 10_000
_SAMPLE = 200

_EACH = f"UNWIND $keys AS key MATCH (n:ElgraphUnknown {{entity_id: key, {OURS}}})"
_DESCRIBED = f"{_EACH} RETURN collect([key, n.name, n.type])"
_FOUND = f"""
MATCH (n:ElgraphUnknown {{{OURS}}}) WHERE n.entity_id = $name OR n.name = $name
RETURN n.entity_id, n.name, n.type, COUNT {{ (n)<-[:MENTIONS]-(:ElgraphChunk) }} AS mentions
ORDER BY n.entity_id <> $name, mentions DESC LIMIT 1
"""
_CREATE = f"""
UNWIND $rows AS row
CREATE (:UnknownEntity:ElgraphUnknown {{entity_id: row[0], name: row[1], type: row[2], qid: row[3], {OURS}}})
"""
_SAMPLED = f"""
{_EACH}
RETURN key, n.name, n.type,
  COLLECT {{ MATCH (n)<-[m:MENTIONS]-(:ElgraphChunk) RETURN [m.text, m.type] LIMIT {_SAMPLE} }}
"""
_DESCRIBE = f"""
UNWIND $rows AS row MATCH (n:ElgraphUnknown {{entity_id: row[0], {OURS}}})
SET n.name = row[1], n.type = row[2]
"""
# Nobody asked for it to go, so any addition of the user's keeps it as a stand-in.
_DELETE = f"""
{_EACH} WITH n, 'ElgraphUnknown' AS kind
{release_node(f"{ADDED_LABELS} <> [] OR {ADDED_KEYS} <> []")}
"""

_MOVE = f"""
MATCH (source)<-[old:MENTIONS]-(c:ElgraphChunk)
WITH old, c, target LIMIT {_MOVED_AT_ONCE}
CREATE (c)-[new:MENTIONS]->(target) SET new = properties(old) DELETE old
"""
_BOTH = f"""
UNWIND $pairs AS pair
MATCH (source:ElgraphUnknown {{entity_id: pair[0], {OURS}}})
MATCH (target:ElgraphEntity {{id: pair[1], {OURS}}})
"""
_TO_ENTITY = f"""
{_BOTH} {_MOVE}
WITH c MATCH (c)-[:FROM_DOCUMENT]->(d:ElgraphIndexed) SET d.change = coalesce($change, d.change)
RETURN count(*)
"""
_HAND_OVER = f"""
{_BOTH} WITH source, target, 'ElgraphUnknown' AS kind, 'ElgraphEntity' AS target_kind {HAND_OVER}
"""
_ONCE_OWN = f"""
UNWIND ['{ID}', '{OWN}'] AS prefix
MATCH (n:ElgraphUnknown {{{OURS}}}) WHERE n.entity_id STARTS WITH prefix RETURN n.entity_id
"""
_GOING = """
UNWIND $rows AS id MATCH (o:ElgraphOwn)-[:DESCRIBES]->(e:ElgraphEntity) WHERE elementId(o) = id AND e.id < 0
WITH e, o WHERE EXISTS { (e)<-[:MENTIONS]-(:ElgraphChunk) }
WITH e, collect(o) AS going WHERE size(going) = COUNT { (:ElgraphOwn)-[:DESCRIBES]->(e) }
RETURN e.id, e.own_key, e.title, going[0].type
"""
_FROM_ENTITIES = f"""
UNWIND $rows AS row
MATCH (source:ElgraphEntity {{id: row[0], {OURS}}})
MERGE (target:ElgraphUnknown {{entity_id: row[1], {OURS}}})
ON CREATE SET target:UnknownEntity, target.name = row[2], target.type = row[3]
WITH source, target
{_MOVE}
"""


class Description(NamedTuple):
    name: str
    type: str | None


def description(key: str, name: str, mentions: Iterable[Sequence[str | None]]) -> Description:
    """From the name that it has so far, and each mention's text and type."""
    names, types = Counter({name: 0}), Counter[str]()
    for text, type_ in mentions:
        names[text or name] += 1
        if type_:
            types[type_] += 1

    commonest = max(sorted(types), key=types.__getitem__, default=None)
    if is_reference(key):
        return Description(name, commonest)

    def fit(text: str) -> tuple[object, ...]:
        """The key's words and no others, so "David Hicks" before "Mr Hicks" and "David Hicks's"."""
        words, letters = key.partition(":")[2].split("-"), name_key(text, "")
        excess = abs(len(letters) - sum(map(len, words)))
        is_one_case = text.isupper() or text.islower()
        return sum(word in letters for word in words), -excess, not is_one_case, names[text], text

    return Description(" ".join((max(names, key=fit) if len(names) > 1 else name).split()), commonest)


def find(run: Run, name: str) -> tuple[str, Description, int] | None:
    """The key, description and number of mentions of the one with this key or name."""
    for key, fullest, type_, mentions in run(_FOUND, name=name):
        return key, Description(fullest, type_), mentions
    return None


def create_missing(run: Run, mentions: Mapping[str, Sequence[Mention]]) -> list[str]:
    """Make a node for each key that has none. Returns the others that these mentions describe otherwise."""
    stored = {key: Description(*rest) for key, *rest in run(_DESCRIBED, keys=list(mentions))[0][0]}
    rows, differing = [], []
    for key, its in mentions.items():
        found = description(key, its[0].target.name, ((each.text, each.type) for each in its))
        if key not in stored:
            rows.append([key, *found, its[0].target.qid])
        elif found != stored[key]:
            differing.append(key)
    run(_CREATE, rows=rows)
    return differing


def tidy(run: Run, keys: Collection[str]) -> None:
    """Describe these anew by their mentions, and delete those that have none."""
    rows, unmentioned = [], []
    for key, name, type_, mentions in run(_SAMPLED, keys=list(keys)) if keys else ():
        if not mentions:
            unmentioned.append(key)
        elif (found := description(key, name, mentions)) != (name, type_):
            rows.append([key, *found])
    if rows:
        run(_DESCRIBE, rows=rows)
    if unmentioned:
        run(_DELETE, keys=unmentioned, **OURS_BY_KIND)


def move_to_entities(run: Run, entities: Mapping[str, int], change: str | None = None) -> bool:
    """Move some mentions from each key to its entity. Their documents get this `change`.

    Once none is left, the user's additions follow, the nodes go, and this returns False.
    """
    pairs = list(entities.items())
    if not (moved := run(_TO_ENTITY, pairs=pairs, change=change)[0][0]):
        run(_HAND_OVER, pairs=pairs, **OURS_BY_KIND)
        tidy(run, entities)
    return bool(moved)


def returned(run: Run) -> dict[str, int]:
    """By key, the entity of each node that stands for one of the user's which is there again."""
    found = sole_meanings(run, [key for (key,) in run(_ONCE_OWN)])
    return {key: meaning.id for key, meaning in found.items() if meaning.id is not None}


def move_from_entities(run: Run, rows: list[str]) -> bool:
    """Move some mentions off the entities that go with these rows of the catalogue. False if none is left."""
    if going := run(_GOING, rows=rows):
        run(_FROM_ENTITIES, rows=[list(row) for row in going])
    return bool(going)
