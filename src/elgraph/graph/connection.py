"""Opening the graph of a build, on our server or on the user's."""

from elgraph.errors import DatabaseError, KnowledgeBaseError
from elgraph.graph.bolt import Connection, ServerSettings
from elgraph.graph.queries import Graph
from elgraph.graph.schema import node_marks
from elgraph.graph.server.local_server import LocalServer
from elgraph.home import Build, Home, is_read_only
from elgraph.progress import Progress

__all__ = ["ServerSettings", "catch_up", "connect", "open_graph"]


def open_graph(
    home: Home,
    build: Build,
    server: ServerSettings | None,
    progress: Progress | None = None,
    *,
    even_if_stopped: bool = True,
) -> Graph:
    """The graph of `build`. With no `server` it is on ours, which is started if need be.

    A client that only follows a new build passes `even_if_stopped=False`, so as not to undo a `db stop`.
    """
    if build.on_local_server and server is not None:
        raise KnowledgeBaseError(
            f"The knowledge base in {home.path} is on elgraph's Neo4j, not on {server.uri}. "
            "Unset NEO4J_URI, or build it there with `elgraph ingest SOURCE`."
        )
    if not build.on_local_server and server is None:
        raise KnowledgeBaseError(
            f"The knowledge base in {home.path} is on your Neo4j server. "
            "Set NEO4J_URI and NEO4J_PASSWORD to reach it."
        )
    if server is None and not even_if_stopped and not LocalServer(home, build).revive():
        raise KnowledgeBaseError(f"Build {build.id} is no longer the live one in {home.path}.")
    connection = connect(home, build, server, progress)
    try:
        return Graph(connection, home, build)
    except BaseException:
        connection.close()
        raise


def catch_up(graph: Graph) -> None:
    """Let the graph of a read-only home show what has been written to that home elsewhere."""
    if graph.build.on_local_server and is_read_only(graph.build.store):
        LocalServer(graph.home, graph.build).start()


def connect(
    home: Home, build: Build, server: ServerSettings | None, progress: Progress | None = None
) -> Connection:
    """A connection whose statements all get `$owner` and `$build`, the marks of this build's nodes."""
    scope = node_marks(home, build)
    if server is not None:
        return Connection(server, scope)
    local = LocalServer(home, build, progress)
    return Connection(local.start().login, scope, _LocalKeeper(local))


class _LocalKeeper:
    def __init__(self, server: LocalServer) -> None:
        self._server = server

    def locate(self) -> ServerSettings | None:
        return status.login if (status := self._server.revive()) else None

    def replace(self, failed_at: float) -> None:
        self._server.restart(failed_at)

    def give_up(self, failed_at: float) -> DatabaseError:
        return self._server.give_up(failed_at)
