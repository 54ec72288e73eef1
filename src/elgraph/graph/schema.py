"""What marks a node as ours, and the statements that index, stamp and delete such nodes.

Beside its readable label, each node has a private one and the properties `owner` and `build`. Every statement
matches on those three, so nodes of other homes and other programs are never touched.
"""

import zlib

from elgraph.errors import KnowledgeBaseError
from elgraph.graph.bolt import Connection
from elgraph.graph.kinds import IS_OUR_RELATIONSHIP, KINDS, STANDS_FOR
from elgraph.home import Build, Home
from elgraph.versions import GRAPH_FORMAT, USER_DATA_FORMAT

# For use inside a Cypher map. Statements are joined from constants only; values always go as parameters.
OURS = "owner: $owner, build: $build"

_OUR_TYPES = "|".join(dict.fromkeys(type_ for kind in KINDS.values() for type_ in kind.types))
_RANGE_INDEXES = {
    "elgraph_entity_id": "(n:ElgraphEntity) ON (n.id)",
    "elgraph_entity_title": "(n:ElgraphEntity) ON (n.title)",
    "elgraph_entity_qid": "(n:ElgraphEntity) ON (n.qid)",
    "elgraph_name_key": "(n:ElgraphName) ON (n.key)",
    "elgraph_redirect_title": "(n:ElgraphRedirect) ON (n.title)",
    "elgraph_own_title": "(n:ElgraphOwn) ON (n.title)",
    "elgraph_own_key": "(n:ElgraphOwn) ON (n.own_key)",
    "elgraph_own_former_key": "(n:ElgraphOwn) ON (n.former_key)",
    "elgraph_own_first_revision": "(n:ElgraphOwn) ON (n.first_revision)",
    "elgraph_own_end_revision": "(n:ElgraphOwn) ON (n.end_revision)",
    "elgraph_correction_key": "(n:ElgraphCorrection) ON (n.key)",
    "elgraph_document_id": "(n:ElgraphDocument) ON (n.id)",
    "elgraph_document_source": "(n:ElgraphDocument) ON (n.source)",
    "elgraph_candidates_block": "(n:ElgraphCandidates) ON (n.block)",
    "elgraph_inlinks_block": "(n:ElgraphInlinks) ON (n.block)",
    "elgraph_indexed_id": "(n:ElgraphIndexed) ON (n.id)",
    "elgraph_indexed_path": "(n:ElgraphIndexed) ON (n.path)",
    "elgraph_indexed_source": "(n:ElgraphIndexed) ON (n.source)",
    "elgraph_unknown_id": "(n:ElgraphUnknown) ON (n.entity_id)",
}
# All builds on a server share it, so a query must ask for `+scope:` and its build's `text_scope`.
PASSAGE_INDEX = "elgraph_chunk_text"
_INDEXES = {
    **{name: f"CREATE INDEX {name} IF NOT EXISTS FOR {on}" for name, on in _RANGE_INDEXES.items()},
    PASSAGE_INDEX: (
        f"CREATE FULLTEXT INDEX {PASSAGE_INDEX} IF NOT EXISTS FOR (n:ElgraphChunk) ON EACH [n.text, n.scope] "
        "OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}}"
    ),
}
INDEX_SECONDS = 24 * 3600

# The relationships `r` that we wrote from node `n`.
OUR_RELATIONSHIPS = f"MATCH (n)-[r:{_OUR_TYPES}]->({{{OURS}}}) WHERE {IS_OUR_RELATIONSHIP}"


def release_node(or_if: str = "false") -> str:
    """Cypher that deletes node `n`, once our relationships are gone.

    If the user has tied something to it, DETACH DELETE would take their relationship too. So then, `or_if`
    that condition holds, the node stays as a stand-in, and only stops being ours.
    """
    return f"""
WITH n, EXISTS {{ (n)--() }} OR {or_if} AS is_tied
FOREACH (_ IN CASE WHEN is_tied THEN [1] ELSE [] END |
  SET n.{STANDS_FOR} = head([label IN labels(n) WHERE label IN {list(KINDS)}])
  REMOVE n:{":".join(KINDS)}, n.owner, n.build, n.inlinks, n.candidates)
FOREACH (_ IN CASE WHEN is_tied THEN [] ELSE [1] END | DELETE n)
"""


RELEASE_NODE = release_node()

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


def node_marks(home: Home, build: Build) -> dict[str, int | str]:
    """The `owner` and `build` of a build's nodes. Small numbers fit inside a property's slot."""
    ids = {"owner": home.owner, "build": build.id}
    return {name: text if build.format == 1 else zlib.crc32(text.encode()) for name, text in ids.items()}


def text_scope(home: Home, build: Build) -> str:
    """The one word that marks a build's passages in the full-text index."""
    return "o{owner}b{build}".format_map(node_marks(home, build))


def create_indexes(connection: Connection) -> None:
    """Create our indexes, which all builds on a server share, and wait until they are filled."""
    states = dict(connection.read("SHOW INDEXES YIELD name, state"))
    if all(states.get(name) == "ONLINE" for name in _INDEXES):
        return
    # A full disk fails an index for good.
    for name in _INDEXES:
        if states.get(name) == "FAILED":
            connection.run(f"DROP INDEX {name} IF EXISTS")
    connection.write(lambda run: [run(statement) for statement in _INDEXES.values()])
    # db.awaitIndexes would wait for other programs' indexes too.
    connection.run(
        "UNWIND $names AS name CALL db.awaitIndex(name, $seconds) RETURN count(*)",
        names=list(_INDEXES),
        seconds=INDEX_SECONDS,
    )


def write_stamp(connection: Connection, home: Home, build: Build, **counts: int) -> None:
    """Mark a graph as whole. It is the last write of a load, and the first to be undone."""
    connection.run(
        f"MERGE (stamp:ElgraphBuild {{{OURS}}}) SET stamp += $facts",
        facts={
            "format": GRAPH_FORMAT,
            "user_data_format": USER_DATA_FORMAT,
            "home": home.owner,
            "id": build.id,
            "wiki": build.wiki,
            **counts,
            "revision": 0,
            "last_own_id": 0,
        },
    )


def missing_graph(connection: Connection, build: Build) -> KnowledgeBaseError:
    return KnowledgeBaseError(
        f"Neo4j at {connection.server.uri} does not hold the graph of build {build.id}. Check that it is the "
        "server and database that you built on."
    )
