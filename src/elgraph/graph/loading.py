"""Putting a build's tables into Neo4j, and taking them out again."""

from contextlib import closing

from elgraph.errors import DatabaseError
from elgraph.graph import rows, schema
from elgraph.graph.blocks import block_bits
from elgraph.graph.bolt import Connection, ServerSettings
from elgraph.graph.bolt_import import delete_build, send_tables
from elgraph.graph.bulk_import import import_tables
from elgraph.graph.connection import connect
from elgraph.graph.hand_made.handing_over import hand_over_corpus
from elgraph.graph.server import jars
from elgraph.graph.server.local_server import LocalServer
from elgraph.home import Build, Home
from elgraph.progress import Progress
from elgraph.whole_files import write_atomically

_OLDEST_SERVER = (5, 26)


def check_server(server: ServerSettings | None, progress: Progress) -> None:
    """Fail now, not after hours of parsing, if Neo4j cannot be fetched, reached or logged in to."""
    if server is None:
        jars.class_path(jars.LOCK_FILE, progress)
        return
    with closing(Connection(server, {})) as connection:
        kernel = "CALL dbms.components() YIELD name, versions WHERE name = 'Neo4j Kernel' RETURN versions[0]"
        version = connection.read(kernel)[0][0]
    # Neo4j's hosted service gives versions such as "5.27-aura".
    if tuple(map(int, version.replace("-", ".").split(".")[:2])) < _OLDEST_SERVER:
        raise DatabaseError(f"Neo4j at {server.uri} is version {version}. elgraph needs 5.26 or later.")


def load_graph(home: Home, build: Build, server: ServerSettings | None, progress: Progress) -> None:
    """Load the build's tables until they are indexed and answering. Safe to repeat after any interruption."""
    if server is None:
        _load_local(home, build, progress)
        return
    check_server(server, progress)
    with closing(connect(home, build, server)) as connection:
        if not connection.read(f"{schema.STAMP} RETURN true"):
            schema.create_indexes(connection)
            delete_build(connection)  # what an interrupted load has left
            send_tables(connection, build.tables, progress)
            _stamp(connection, home, build)


def drop_graph(
    home: Home, build: Build, server: ServerSettings | None, successor: Build | None = None
) -> None:
    """Delete this build's local server, and its nodes on the user's.

    There, what the user added to its corpus first moves to the `successor` that has carried that corpus over.
    """
    LocalServer(home, build).delete()
    if server is not None:
        with closing(connect(home, build, server)) as connection:
            if successor:
                hand_over_corpus(connection, schema.node_marks(home, successor)["build"])
            delete_build(connection)


def _load_local(home: Home, build: Build, progress: Progress) -> None:
    server = LocalServer(home, build, progress)
    # A store without this mark is made anew, since a kill or a full disk can leave it in any state.
    loaded = build.store / "data/loaded"
    if loaded.exists():
        server.start()
        return
    check_server(None, progress)
    with progress.task("Importing the graph"):
        import_tables(server, build)
    with closing(connect(home, build, None, progress)) as connection, progress.task("Indexing the graph"):
        schema.create_indexes(connection)
        _stamp(connection, home, build)
    write_atomically(loaded, build.id)


def _stamp(connection: Connection, home: Home, build: Build) -> None:
    articles, entities = rows.article_count(build.tables), rows.row_count(build.tables, "entities")
    schema.write_stamp(
        connection, home, build, articles=articles, entities=entities, block_bits=block_bits(build.tables)
    )
