"""Loading and deleting a build over Bolt, in small transactions, on a server that others may be using."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from elgraph.graph import blocks, rows
from elgraph.graph.bolt import Connection
from elgraph.graph.hand_made.marks import undo_copy
from elgraph.graph.kinds import KINDS
from elgraph.graph.schema import OUR_RELATIONSHIPS, OURS, RELEASE_NODE
from elgraph.progress import Progress

_BATCH = 10_000
_ENTITY_BATCH = 2_000  # An entity's in-links are up to 33 kB.
_SOURCES_PER_TRANSACTION = 250
_NODES_PER_STATEMENT = 1_000_000
_TABLES = ("entities", "refers_to", "redirects", "links", "facts")

# Batches go as a list for each column, which is much less to send than a map for each row.
_ENTITIES = f"""
UNWIND range(0, size($id) - 1) AS i
CREATE (:Entity:ElgraphEntity {{
  id: $id[i], title: $title[i], description: nullif($description[i], ''), qid: $qid[i],
  has_page: $has_page[i], inlink_count: $inlink_count[i], {OURS}}})
"""
_INLINKS = f"""
UNWIND range(0, size($block) - 1) AS i
CREATE (:ElgraphInlinks {{block: $block[i], bounds: $bounds[i], packed: $packed[i], {OURS}}})
"""
_CANDIDATES = f"""
UNWIND range(0, size($block) - 1) AS i
CREATE (:ElgraphCandidates {{block: $block[i], packed: $packed[i], {OURS}}})
"""
_NAMES = f"""
UNWIND range(0, size($key) - 1) AS i
CREATE (:Name:ElgraphName {{key: $key[i], count: $count[i], {OURS}}})
"""
_REFERS_TO = f"""
UNWIND range(0, size($key) - 1) AS i
MATCH (n:ElgraphName {{key: $key[i], {OURS}}})
MATCH (e:ElgraphEntity {{id: $entity[i], {OURS}}})
CREATE (n)-[:REFERS_TO {{count: $count[i], via: $via[i]}}]->(e)
"""
_REDIRECTS = f"""
UNWIND range(0, size($title) - 1) AS i
MATCH (e:ElgraphEntity {{id: $entity[i], {OURS}}})
CREATE (:Redirect:ElgraphRedirect {{title: $title[i], {OURS}}})-[:REDIRECTS_TO]->(e)
"""
_PAIRS = f"""
UNWIND range(0, size($source) - 1) AS i
MATCH (source:ElgraphEntity {{id: $source[i], {OURS}}})
MATCH (target:ElgraphEntity {{id: $target[i], {OURS}}})
"""
_LINKS = f"{_PAIRS} CREATE (source)-[:LINKS_TO]->(target)"
_FACTS = f"{_PAIRS} CREATE (source)-[:FACT {{relation: $relation[i]}}]->(target)"


def send_tables(connection: Connection, tables: Path, progress: Progress) -> None:
    total = sum(rows.row_count(tables, name) for name in _TABLES)
    with progress.task(f"Loading the graph into {connection.server.uri}", total) as advance:
        for cypher, batch in _statements(tables):
            _send(connection, cypher, batch.to_pydict())
            advance(0 if cypher in (_NAMES, _INLINKS, _CANDIDATES) else len(batch))


def delete_build(connection: Connection) -> None:
    """Delete this build's nodes and no others. If it is cut short, the next call does the rest."""
    undo_copy(connection)  # Only a build that never went live has one to undo.
    connection.run(f"MATCH (n:ElgraphBuild {{{OURS}}}) {RELEASE_NODE}")
    for label in KINDS:
        connection.run(unlink_statement(label))
    for label in KINDS:
        # Neo4j holds all rows of this statement in memory before it deletes any.
        release = (
            f"MATCH (n:{label} {{{OURS}}}) WITH n LIMIT {_NODES_PER_STATEMENT} "
            f"CALL (n) {{ {RELEASE_NODE} }} IN TRANSACTIONS OF {_BATCH} ROWS RETURN count(*)"
        )
        while connection.run(release)[0][0] == _NODES_PER_STATEMENT:
            pass


def unlink_statement(label: str) -> str:
    """Deletes our relationships from their sources, since those into a hub do not fit in one transaction.

    Matched outside the subquery, they would all be held in the server's memory first.
    """
    return (
        f"MATCH (n:{label} {{{OURS}}}) CALL (n) {{ {OUR_RELATIONSHIPS} DELETE r }} "
        f"IN TRANSACTIONS OF {_SOURCES_PER_TRANSACTION} ROWS"
    )


def _send(connection: Connection, cypher: str, columns: dict[str, list[Any]]) -> None:
    connection.write(lambda run: run(cypher, **columns))


def _statements(tables: Path) -> Iterator[tuple[str, pa.Table]]:
    for batch in rows.batches(tables, "entities", _ENTITY_BATCH, rows.ENTITY_PROPERTIES):
        yield _ENTITIES, batch
    for batch in blocks.pack_inlinks(tables, _ENTITY_BATCH):
        yield _INLINKS, batch
    for batch in blocks.pack_candidates(tables, _BATCH):
        yield _CANDIDATES, batch
    for nodes, refers in rows.names(tables, _BATCH):
        yield _NAMES, nodes
        yield _REFERS_TO, refers.drop_columns("name").append_column("key", nodes["key"].take(refers["name"]))
    for name, cypher in (("redirects", _REDIRECTS), ("links", _LINKS), ("facts", _FACTS)):
        for batch in rows.batches(tables, name, _BATCH):
            yield cypher, batch
