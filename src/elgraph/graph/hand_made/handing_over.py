"""Moving the user's additions from one node of ours to another in the same database."""

from contextlib import closing

from elgraph.graph.bolt import Connection
from elgraph.graph.hand_made.id_table import IdTable
from elgraph.graph.hand_made.values import ADDED_KEYS, ADDED_LABELS, OURS_BY_KIND
from elgraph.graph.kinds import CORPUS_KINDS, IS_OUR_RELATIONSHIP, KINDS
from elgraph.graph.schema import OURS

# The relationships `r` at node `source` that the user made.
_THEIR_RELATIONSHIPS = f"""
MATCH (source)-[r]-(other) WITH r, startNode(r) AS n, other
WHERE NOT coalesce(other.owner = $owner AND other.build = $build AND {IS_OUR_RELATIONSHIP}, false)
"""
# Follows a clause that gives `source`, `target`, and their private labels `kind` and `target_kind`.
# A property that the target has, or that we write on its kind, stays where it is.
HAND_OVER = f"""
CALL (source, target) {{
  {_THEIR_RELATIONSHIPS}
  WITH DISTINCT r, CASE n WHEN source THEN target ELSE n END AS first,
    CASE endNode(r) WHEN source THEN target ELSE endNode(r) END AS second
  WITH r, first, second, type(r) AS name, properties(r) AS its
  DELETE r
  CREATE (first)-[moved:$(name)]->(second) SET moved = its
}}
WITH source AS n, target, kind, target_kind
WITH n, target, {ADDED_LABELS} AS added_labels,
  [name IN {ADDED_KEYS} WHERE target[name] IS NULL AND NOT name IN $our_keys[target_kind] | [name, n[name]]]
  AS added
REMOVE n:$(added_labels) SET target:$(added_labels)
FOREACH (pair IN added | REMOVE n[pair[0]] SET target[pair[0]] = pair[1])
"""


def hand_over_corpus(old: Connection, live_build: int | str) -> None:
    """On the user's server: from an old build's corpus to the same nodes in the live one. Safe to repeat."""
    for label in CORPUS_KINDS:
        finding = f"""
        MATCH (n:{label} {{{OURS}}}) WITH n, n AS source, '{label}' AS kind
        WITH source, {ADDED_LABELS} <> [] OR {ADDED_KEYS} <> [] AS has_additions
        WITH source, has_additions
        WHERE has_additions OR EXISTS {{ {_THEIR_RELATIONSHIPS} RETURN r }}
        RETURN elementId(source)
        """
        moving = f"""
        UNWIND $ids AS id MATCH (key:{label} {{{OURS}}}) WHERE elementId(key) = id
        MATCH {KINDS[label].patterns[0]} WHERE n.owner = $owner AND n.build = $live_build
        WITH key AS source, n AS target, '{label}' AS kind, '{label}' AS target_kind
        {HAND_OVER}
        """
        with closing(IdTable()) as found:
            found.add(id_ for (id_,) in old.stream(finding, **OURS_BY_KIND))
            for ids in found.batches():
                old.run(moving, ids=ids, live_build=live_build, **OURS_BY_KIND)
