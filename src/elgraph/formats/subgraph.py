"""A linked document as a graph of mentions, candidates and their relatedness, for networkx and py2neo."""

from typing import TYPE_CHECKING, Any

from elgraph.documents import Candidate, Link, LinkedText, contribution_properties, entity_key
from elgraph.errors import ElgraphError
from elgraph.formats.escaping import json_text

if TYPE_CHECKING:
    import networkx
    import py2neo


def to_networkx(document: LinkedText) -> "networkx.DiGraph[str]":
    """Nodes have a `kind` (Document, Mention or Entity), edges a `kind` (HAS_MENTION, CANDIDATE,
    LINKED_TO or RELATED_TO). The edge to a winner is LINKED_TO, and has its scores as a candidate too.

    Missing values are left out, since GraphML and Neo4j cannot store them.
    """
    import networkx

    graph: networkx.DiGraph[str] = networkx.DiGraph()
    root = f"{document.id}/document"
    graph.add_node(root, kind="Document", label=str(document.id))
    if document.meta:
        graph.nodes[root]["meta"] = json_text(document.meta)
    for number, link in enumerate(document.links):
        mention = f"{document.id}/mention/{number}"
        fields = _fields(link, "text", "start", "end", "confidence", "type", "entity_id", "corrected")
        if link.reason:
            fields |= {"cause": link.reason.cause, "reason": link.reason.sentence}
        graph.add_node(mention, kind="Mention", label=link.text, **fields)
        graph.add_edge(root, mention, kind="HAS_MENTION")
        for candidate in link.candidates:
            entity = _add_entity(graph, candidate, "url", "qid", "description", "entity_id")
            scores = _fields(candidate, "score", "prior", "context", "coherence")
            scores |= contribution_properties(candidate.contributions)
            graph.add_edge(mention, entity, kind="CANDIDATE", **scores)
        if link.title is not None:
            entity = _add_entity(graph, link, "url", "qid", "type", "entity_id")
            graph.add_edge(mention, entity, kind="LINKED_TO", confidence=link.confidence)
    for relation in document.relations:
        source, target = (f"entity/{key}" for key in relation.keys)
        for node, title in ((source, relation.source), (target, relation.target)):
            graph.add_node(node, kind="Entity", label=title, title=title)
        graph.add_edge(source, target, kind="RELATED_TO", relatedness=relation.relatedness)
    return graph


def to_py2neo(document: LinkedText) -> "py2neo.Subgraph":
    """The same graph, with each `kind` as a node's label or a relationship's type. No server is needed."""
    try:
        from py2neo import Node, Relationship, Subgraph
    except ImportError as error:
        raise ElgraphError('to_py2neo() needs the py2neo extra: pip install "elgraph[py2neo]".') from error

    graph = to_networkx(document)
    nodes = {key: Node(values.pop("kind"), **values) for key, values in graph.nodes(data=True)}
    relationships = [
        Relationship(nodes[source], values.pop("kind"), nodes[target], **values)
        for source, target, values in graph.edges(data=True)
    ]
    return Subgraph(nodes.values(), relationships)


def _add_entity(graph: "networkx.DiGraph[str]", entity: Link | Candidate, *fields: str) -> str:
    key = f"entity/{entity_key(entity)}"
    graph.add_node(key, kind="Entity", label=entity.title, title=entity.title, **_fields(entity, *fields))
    return key


def _fields(record: object, *names: str) -> dict[str, Any]:
    return {
        name: value
        for name in names
        if (value := getattr(record, name)) not in (None, "") and value is not False
    }
