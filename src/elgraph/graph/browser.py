"""A saved or indexed document as a drawing in Neo4j Browser: its query, and the address that fills it in."""

import json
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote, urlencode, urlsplit

from elgraph.errors import DatabaseError, InputError
from elgraph.graph.queries import Graph
from elgraph.graph.schema import node_marks
from elgraph.graph.server.config import DATABASE, STYLE_SHEET

__all__ = ["STYLE_SHEET", "Drawing", "browser_url", "drawing_of"]

NAMES_PER_PAGE = 20
_DEFAULT_PORTS = {"http": "7474", "https": "7473"}

# For each kind: the document's label; its distinct names, in the text's order; and what is drawn of them.
_QUERIES = {
    "saved": (
        "ElgraphDocument",
        """MATCH (d)-[:HAS_MENTION]->(m)
OPTIONAL MATCH (m)-[:LINKED_TO]->(e)
WITH m, e ORDER BY m.start
WITH m.text AS name, e, collect(m)[0] AS m ORDER BY m.start""",
        """WITH collect(m) AS mentions, collect(e) AS winners
UNWIND mentions AS m
RETURN m AS mention, [p = (m)-[:LINKED_TO]->() | p] AS winner,
  [p = (m)-[c:CANDIDATE]->(e) WHERE c.rank <= 3 AND c.score >= 0.1
    AND NOT (m)-[:LINKED_TO]->(e) | p] AS rivals,
  COLLECT { MATCH (m)-[:LINKED_TO]->(e) MATCH p = (e)-[:LINKS_TO]->(other) WHERE other IN winners
    RETURN p ORDER BY other.inlink_count, other.title LIMIT 1 } AS tie""",
    ),
    "indexed": (
        "ElgraphIndexed",
        """MATCH (d)<-[:FROM_DOCUMENT]-(c)-[m:MENTIONS]->(e)
WITH c, m, e ORDER BY c.index, m.start
WITH e, collect(c)[0] AS c, collect(m)[0] AS m ORDER BY c.index, m.start""",
        "RETURN c AS passage, m AS mention, e AS entity",
    ),
}


@dataclass(frozen=True)
class Drawing:
    kind: str  # "saved" or "indexed"
    query: str
    shown: range  # of the document's distinct names, from 0
    names: int


def drawing_of(
    graph: Graph, document_id: str | int, kind: str | None = None, page: int = 1
) -> Drawing | None:
    """None if no document has the id. Without a `kind`, a saved one comes before an indexed one."""
    id_, (owner, build) = _literal(str(document_id)), node_marks(graph.home, graph.build).values()
    for each in [kind] if kind else _QUERIES:
        label, names, drawn = _QUERIES[each]
        document = f"MATCH (d:{label} {{id: {id_}, owner: {owner}, build: {build}}})"
        if graph.connection.read(f"{document} RETURN true"):
            ((count,),) = graph.connection.read(f"{document}\n{names}\nRETURN count(*)")
            shown = range(count)[(page - 1) * NAMES_PER_PAGE : page * NAMES_PER_PAGE]
            if page > 1 and not shown:
                raise InputError(
                    f"There is no page {page}: a page has {NAMES_PER_PAGE} of the {count:,} names."
                )
            query = f"{document}\n{names} SKIP {shown.start} LIMIT {NAMES_PER_PAGE}\n{drawn}"
            return Drawing(each, query, shown, count)
    return None


def browser_url(graph: Graph, query: str) -> str:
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
        "arg": query,
    }
    encoded = urlencode({name: value for name, value in fields.items() if value}, quote_via=quote, safe=":/")
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}/browser/?{encoded}"


def _literal(text: str) -> str:
    """A URL cannot carry parameters. A JSON string is also a Cypher string, with the same meaning."""
    # Browser decodes its address before it splits it, and splits a query into statements.
    escapes = {ord(character): f"\\u{ord(character):04x}" for character in "&#;"}
    return json.dumps(text, ensure_ascii=False).translate(escapes)
