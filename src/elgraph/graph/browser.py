"""The address at which Neo4j Browser opens with a saved document's query filled in."""

import json
from contextlib import suppress
from urllib.parse import quote, urlencode, urlsplit

from elgraph.errors import DatabaseError
from elgraph.graph.queries import Graph
from elgraph.graph.schema import node_marks
from elgraph.graph.server.config import DATABASE, STYLE_SHEET

__all__ = ["STYLE_SHEET", "browser_url", "document_query"]

# Browser draws 300 nodes at most, and a mention comes with about five candidates.
_MENTIONS_SHOWN = 45
_DEFAULT_PORTS = {"http": "7474", "https": "7473"}


def document_query(graph: Graph, document_id: str | int) -> str:
    """Cypher for a document's subgraph. Browser itself adds the relationships between the candidates."""
    id_, (owner, build) = _literal(str(document_id)), node_marks(graph.home, graph.build).values()
    return (
        f"MATCH (d:ElgraphDocument {{id: {id_}, owner: {owner}, build: {build}}})\n"
        "OPTIONAL MATCH (d)-[:HAS_MENTION]->(m)\n"
        f"WITH d, m ORDER BY m.start LIMIT {_MENTIONS_SHOWN}\n"
        "RETURN d, m, [path = (m)-[:CANDIDATE|LINKED_TO]->() | path] AS candidates"
    )


def browser_url(graph: Graph, document_id: str | int) -> str:
    """It holds no password: the user logs in, and presses run."""
    scheme = "https" if "+s" in urlsplit(graph.connection.server.uri).scheme else "http"
    port = _DEFAULT_PORTS[scheme]
    with suppress(DatabaseError):  # The user's login may not be allowed to read settings.
        name = f"server.{scheme}.advertised_address"
        for (value,) in graph.connection.read("SHOW SETTINGS $name YIELD value", name=name):
            port = value.rpartition(":")[2]
    server = graph.connection.server
    host = urlsplit(server.uri).hostname or ""
    fields = {
        "dbms": server.uri,
        "db": None if server.database == DATABASE else server.database,
        "cmd": "edit",
        "arg": document_query(graph, document_id),
    }
    query = urlencode({name: value for name, value in fields.items() if value}, quote_via=quote, safe=":/")
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}/browser/?{query}"


def _literal(text: str) -> str:
    """A URL cannot carry parameters. A JSON string is also a Cypher string, with the same meaning."""
    # Browser decodes its address before it splits it, and splits a query into statements.
    escapes = {ord(character): f"\\u{ord(character):04x}" for character in "&#;"}
    return json.dumps(text, ensure_ascii=False).translate(escapes)
