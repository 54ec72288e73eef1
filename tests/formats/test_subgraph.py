import io
import sys

import networkx
import pytest

from elgraph.documents import Candidate, Link, Relation
from elgraph.errors import ElgraphError
from elgraph.formats.linked_document import LinkedDocument
from elgraph.formats.subgraph import to_networkx, to_py2neo

CITY = Candidate("Paris", "https://wiki.example/Paris", "Q90", 0.8, 0.9, 0.7, 0.0)
HERO = Candidate("Paris (mythology)", None, None, 0.1, 0.05, None, None)
DOCUMENT = LinkedDocument(
    "d",
    "Paris, France, Zorblat, Paris",
    (
        Link(0, 5, "Paris", "Paris", CITY.url, "Q90", 0.8, (CITY, HERO), "place", "Q90"),
        Link(7, 13, "France", "France", None, None, 0.9),
        Link(15, 22, "Zorblat", None, None, None, 0.6, (), "person", "nil:zorblat"),
        Link(24, 29, "Paris", "Paris", CITY.url, "Q90", 0.8, (CITY,)),
    ),
    (Relation("Paris", "France", 0.7),),
)
EDGES = sorted(
    [("d", "HAS_MENTION", text) for text in ("Paris", "France", "Zorblat", "Paris")]
    + [(text, "LINKED_TO", text) for text in ("Paris", "France", "Paris")]
    + [("Paris", "CANDIDATE", "Paris (mythology)"), ("Paris", "RELATED_TO", "France")]
)


def test_networkx_graph_has_each_mention_and_each_entity_once():
    graph = to_networkx(DOCUMENT)
    label = graph.nodes(data="label")
    assert len(graph) == 1 + 4 + 3
    assert sorted((label[a], kind, label[b]) for a, b, kind in graph.edges(data="kind")) == EDGES
    assert graph.edges["d/mention/0", "entity/Paris"] == {
        "kind": "LINKED_TO", "confidence": 0.8, "score": 0.8, "prior": 0.9, "context": 0.7, "coherence": 0.0
    }  # fmt: skip
    assert graph.nodes["d/mention/0"]["start"] == 0


def test_mentions_and_their_winners_have_a_type_and_an_id():
    nodes = to_networkx(DOCUMENT).nodes
    keys = ("d/mention/0", "entity/Paris", "d/mention/2", "entity/Paris (mythology)")
    assert [(nodes[key].get("type"), nodes[key].get("entity_id")) for key in keys] == [
        ("place", "Q90"), ("place", "Q90"), ("person", "nil:zorblat"), (None, None)
    ]  # fmt: skip
    assert {node["type"] for node in to_py2neo(DOCUMENT).nodes} == {"place", "person", None}


def test_networkx_graph_survives_graphml():
    graph, file = to_networkx(DOCUMENT), io.BytesIO()
    networkx.write_graphml(graph, file)
    again = networkx.parse_graphml(file.getvalue())
    assert (again.nodes, again.adj) == (graph.nodes, graph.adj)


def test_py2neo_subgraph_is_the_same_graph():
    subgraph = to_py2neo(DOCUMENT)
    edges = [
        (edge.start_node["label"], type(edge).__name__, edge.end_node["label"])
        for edge in subgraph.relationships
    ]
    assert sorted(edges) == EDGES
    assert sorted(node["title"] for node in subgraph.nodes if node.has_label("Entity")) == [
        "France", "Paris", "Paris (mythology)"
    ]  # fmt: skip
    assert len(to_py2neo(LinkedDocument("empty", "", ())).nodes) == 1


def test_py2neo_names_its_extra_when_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "py2neo", None)
    with pytest.raises(ElgraphError, match=r"elgraph\[py2neo\]"):
        to_py2neo(DOCUMENT)
