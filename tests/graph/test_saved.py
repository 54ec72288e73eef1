from dataclasses import replace

import numpy as np
import pytest

from elgraph.documents import Link, LinkedDocument
from elgraph.errors import InputError, LimitError
from elgraph.graph.own_entities import OwnEntity, add_entities, remove_entities
from elgraph.graph.saved import MAX_SAVED_CANDIDATES, delete_documents, list_documents, save_document

MENTIONS = "MATCH (:Document {owner: $owner})-[:HAS_MENTION]->(m:Mention)"


@pytest.fixture
def graph(editable_graph):
    return editable_graph


def rows(graph, cypher):
    return [tuple(row) for row in graph.connection.read(cypher)]


def test_the_subgraph_holds_mentions_scores_winners_and_relatedness(graph, tiny_document):
    save_document(graph, tiny_document)
    assert [(saved.id, saved.mentions, saved.linked) for saved in list_documents(graph)] == [("sky", 3, 2)]
    winners = (
        f"{MENTIONS} OPTIONAL MATCH (m)-[r:LINKED_TO]->(e) RETURN m.start, m.text, e.title, r.confidence"
    )
    assert rows(graph, f"{winners} ORDER BY m.start") == [
        (0, "Mercury", "Mercury (planet)", 0.75),
        (12, "Venus", "Venus", 1.0),
        (24, "Zorbl", None, None),
    ]
    rivals = f"{MENTIONS}-[r:CANDIDATE]->(e:ElgraphEntity) WHERE m.start = 0 RETURN e.title, properties(r)"
    assert dict(rows(graph, rivals)) == {
        "Mercury (planet)": {"rank": 1, "score": 0.75, "prior": 0.5, "context": 0.25},
        "Mercury (element)": {"rank": 2, "score": 0.0625, "prior": 0.5},
    }
    related = "MATCH (a {owner: $owner})-[r:RELATED_TO]->(b) RETURN a.title, b.title, r.relatedness"
    assert set(rows(graph, related)) == {(r.source, r.target, r.relatedness) for r in tiny_document.relations}


def test_saving_changes_nothing_that_linking_or_training_reads(graph, tiny_document):
    def reads():
        edges = [(kind, *map(list, ends)) for kind, *ends in graph.edges()]
        names = graph.names(["mercury", "zorbl"], 30)
        return names, graph.entities(range(-3, 20)), graph.resolve(["Gone"]), edges, graph.revision()

    before = reads()
    gone = Link(24, 29, "Zorbl", "Gone", None, None, np.float32(0.5))
    save_document(graph, replace(tiny_document, links=(*tiny_document.links, gone)))
    assert reads() == before


def test_saving_again_replaces_that_document_only(graph, tiny_document, snapshot):
    save_document(graph, tiny_document)
    alone = snapshot(graph)
    save_document(graph, replace(tiny_document, id=7))
    save_document(graph, LinkedDocument("7", "", ()))
    assert [(saved.id, saved.mentions) for saved in list_documents(graph)] == [("7", 0), ("sky", 3)]
    with pytest.raises(InputError, match="'8'"):
        delete_documents(graph, ["sky", 8])
    delete_documents(graph, [7, "7"])
    assert snapshot(graph) == alone


def test_a_document_stays_whole_when_its_own_entity_goes_and_comes_back(graph):
    winner = f"{MENTIONS}-[:LINKED_TO]->(e:Entity) RETURN e.title, e:ElgraphEntity"
    add_entities(graph, [OwnEntity("Zorbl")])
    save_document(graph, LinkedDocument("z", "Zorbl", (Link(0, 5, "Zorbl", "Zorbl", None, None, 1.0),)))
    remove_entities(graph, ["Zorbl"])
    assert rows(graph, winner) == [("Zorbl", False)]
    add_entities(graph, [OwnEntity("Zorbl")])
    assert rows(graph, winner) == [("Zorbl", True)]


def test_limits(graph, tiny_document):
    with pytest.raises(LimitError, match="id has over"):
        save_document(graph, replace(tiny_document, id="x" * 1001))
    with pytest.raises(LimitError, match="candidates"):
        save_document(graph, replace(tiny_document, links=tiny_document.links * MAX_SAVED_CANDIDATES))
