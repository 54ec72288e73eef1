"""What marks a node as ours, and the statements that index, stamp and delete such nodes.

Beside its readable label, each node has a private one and the properties `owner` and `build`. Every statement
matches on those three, so nodes of other homes and other programs are never touched.
"""

from elgraph.errors import KnowledgeBaseError
from elgraph.graph.bolt import Connection
from elgraph.graph.kinds import IS_OUR_RELATIONSHIP, KINDS, STANDS_FOR
from elgraph.home import FORMAT_VERSION, Build

# For use inside a Cypher map. Statements are joined from constants only; values always go as parameters.
OURS = "owner: $owner, build: $build"

_OUR_TYPES = "|".join(dict.fromkeys(type_ for kind in KINDS.values() for type_ in kind.types))
_INDEXES = {
    "elgraph_entity_id": "(n:ElgraphEntity) ON (n.id)",
    "elgraph_entity_title": "(n:ElgraphEntity) ON (n.title)",
    "elgraph_name_key": "(n:ElgraphName) ON (n.key)",
    "elgraph_redirect_title": "(n:ElgraphRedirect) ON (n.title)",
    "elgraph_own_title": "(n:ElgraphOwn) ON (n.title)",
    "elgraph_document_id": "(n:ElgraphDocument) ON (n.id)",
}
_INDEX_SECONDS = 24 * 3600

# The relationships `r` that we wrote from node `n`.
OUR_RELATIONSHIPS = f"MATCH (n)-[r:{_OUR_TYPES}]->({{{OURS}}}) WHERE {IS_OUR_RELATIONSHIP}"

# Deletes node `n`, once our relationships are gone. If the user has tied something to it, DETACH DELETE would
# take their relationship too, so then the node stays as a stand-in, and only stops being ours.
RELEASE_NODE = f"""
WITH n, EXISTS {{ (n)--() }} AS is_tied
FOREACH (_ IN CASE WHEN is_tied THEN [1] ELSE [] END |
  SET n.{STANDS_FOR} = head([label IN labels(n) WHERE label IN {list(KINDS)}])
  REMOVE n:{":".join(KINDS)}, n.owner, n.build, n.inlinks, n.candidates)
FOREACH (_ IN CASE WHEN is_tied THEN [] ELSE [1] END | DELETE n)
"""

# Follows a clause that gives a few nodes `n`, and deletes them with our relationships to and from them.
DELETE_NODES = f"""
WITH collect(DISTINCT n) AS nodes
CALL (nodes) {{
  UNWIND nodes AS n
  MATCH (n)-[r:{_OUR_TYPES}]-({{{OURS}}})
  WITH DISTINCT r, startNode(r) AS n WHERE {IS_OUR_RELATIONSHIP}
  DELETE r
}}
UNWIND nodes AS n
{RELEASE_NODE}
"""

STAMP = f"MATCH (stamp:ElgraphBuild {{{OURS}}})"


def create_indexes(connection: Connection) -> None:
    """Create our indexes, which all builds on a server share, and wait until they are filled."""
    # A full disk fails an index for good.
    for name, state in connection.read("SHOW INDEXES YIELD name, state"):
        if name in _INDEXES and state == "FAILED":
            connection.run(f"DROP INDEX {name} IF EXISTS")
    connection.write(
        lambda run: [run(f"CREATE INDEX {name} IF NOT EXISTS FOR {on}") for name, on in _INDEXES.items()]
    )
    # db.awaitIndexes would wait for other programs' indexes too.
    connection.run(
        "UNWIND $names AS name CALL db.awaitIndex(name, $seconds) RETURN count(*)",
        names=list(_INDEXES),
        seconds=_INDEX_SECONDS,
    )


def write_stamp(connection: Connection, build: Build, *, articles: int, entities: int) -> None:
    """Mark a graph as whole. It is the last write of a load, and the first to be undone."""
    connection.run(
        f"MERGE (stamp:ElgraphBuild {{{OURS}}}) SET stamp += $facts",
        facts={
            "format": FORMAT_VERSION,
            "wiki": build.wiki,
            "articles": articles,
            "entities": entities,
            "revision": 0,
            "last_own_id": 0,
        },
    )


def missing_graph(connection: Connection, build: Build) -> KnowledgeBaseError:
    return KnowledgeBaseError(
        f"Neo4j at {connection.server.uri} does not hold the graph of build {build.id}. Check that it is the "
        "server and database that you built on, or build again with `elgraph ingest SOURCE`."
    )
