import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from neo4j_fixtures import edges_of

from elgraph.documents import Document, Link, Origin
from elgraph.errors import InputError, LimitError
from elgraph.formats.linked_document import LinkedDocument
from elgraph.graph.own_entities import OwnEntity, add_entities, remove_entities
from elgraph.graph.saved import (
    MAX_SAVED_CANDIDATES,
    delete_documents,
    list_documents,
    read_records,
    save_document,
    store_record,
)

MENTIONS = "MATCH (:Document {owner: $owner})-[:HAS_MENTION]->(m:Mention)"


@pytest.fixture
def graph(editable_graph):
    return editable_graph


def rows(graph, cypher):
    return [tuple(row) for row in graph.connection.read(cypher)]


def test_the_subgraph_holds_mentions_scores_and_winners_and_the_record_relatedness(graph, tiny_document):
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
    candidates = (
        f"{MENTIONS}-[r:CANDIDATE]->(e:ElgraphEntity) WHERE m.start = 0 RETURN e.title, properties(r)"
    )
    assert dict(rows(graph, candidates)) == {
        "Mercury (planet)": {"rank": 1, "score": 0.75, "prior": 0.5, "context": 0.25},
        "Mercury (element)": {"rank": 2, "score": 0.0625, "prior": 0.5},
    }
    (record,) = read_records(graph)
    assert json.loads(record)["relations"] == json.loads(json.dumps([*map(asdict, tiny_document.relations)]))


def test_mentions_have_their_type_and_id_unless_the_first_version_saved_them(graph, tiny_document):
    identities = f"{MENTIONS} RETURN m.type, m.entity_id ORDER BY m.start"
    save_document(graph, tiny_document)
    assert rows(graph, identities) == [("place", "Q3"), ("place", "Q9"), ("place", "nil:zorbl")]
    [record] = map(json.loads, read_records(graph))
    for link in record["links"]:
        del link["type"], link["entity_id"]
    store_record(graph, json.dumps(record))
    assert rows(graph, identities) == [(None, None)] * 3


def test_saving_a_document_under_many_ids_adds_no_relationship_between_entities(graph, tiny_document):
    between = "MATCH (:Entity {owner: $owner})-[r]->(:Entity) RETURN elementId(r) AS id ORDER BY id"
    before = rows(graph, between)
    for number in range(20):
        save_document(graph, replace(tiny_document, id=number))
    assert len(list_documents(graph)) == 20 and tiny_document.relations
    assert rows(graph, between) == before != []


def test_saving_changes_nothing_that_linking_or_training_reads(graph, tiny_document):
    def reads():
        edges = edges_of(graph)
        names = graph.candidates(["mercury", "zorbl"])[0].tolist()
        return names, graph.entities(range(-3, 20)), graph.find(["Gone"]), edges, graph.revision()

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


def from_file(default_id, file, text="Venus"):
    return LinkedDocument(default_id, text, (), origin=Origin(default_id, default_id, file))


def unnamed(text):
    return LinkedDocument("document", text, (), origin=Document.unnamed("document", text).origin)


def texts(graph):
    return {record["id"]: record["text"] for record in map(json.loads, read_records(graph))}


def test_each_source_is_one_document_under_any_default_id(graph):
    random, expected, ids = np.random.default_rng(0), {}, {}
    for step in range(25):
        name, file = str(random.choice(["a", "./a"])), str(random.choice(["/x/a", "/y/a", "/z/a", "/z/é"]))
        saved = save_document(graph, from_file(name, file, str(step)))
        assert ids.setdefault(file, saved) == saved
        expected[file] = str(step)
    assert texts(graph) == {ids[file]: text for file, text in expected.items()}
    assert len(set(ids.values())) == 4


def test_only_an_id_that_the_user_gave_replaces_another_text(graph):
    first, second, again = (save_document(graph, unnamed(text)) for text in ("One", "Two", "Two"))
    assert (first, again) == ("document", second)
    assert save_document(graph, replace(unnamed("Mine"), id=second)) == second
    third = save_document(graph, unnamed("Two"))
    assert texts(graph) == {first: "One", second: "Mine", third: "Two"}


def test_a_record_without_a_source_is_known_by_its_text(graph):
    old = {"id": "a", "text": "Venus", "links": [], "relations": [], "saved_at": "2026-01-01T00:00:00+00:00"}
    store_record(graph, json.dumps(old))
    other = save_document(graph, from_file("a", "/y/a", "Sun"))
    assert save_document(graph, from_file("a", "/x/a", "Venus")) == "a" != other
    assert save_document(graph, from_file("./a", "/x/a", "Edited")) == "a"
    assert texts(graph) == {"a": "Edited", other: "Sun"}


def test_a_source_outlasts_being_drawn_again(graph):
    save_document(graph, from_file("a", "/x/a"))
    [record] = read_records(graph)
    delete_documents(graph, ["a"])
    store_record(graph, record)
    assert save_document(graph, from_file("./a", "/x/a", "Edited")) == "a"


def test_a_document_stays_whole_when_its_own_entity_goes_and_comes_back(graph):
    winner = f"{MENTIONS}-[:LINKED_TO]->(e:Entity) RETURN e.title, e:ElgraphEntity"
    add_entities(graph, [OwnEntity("Zorbl")])
    save_document(graph, LinkedDocument("z", "Zorbl", (Link(0, 5, "Zorbl", "Zorbl", None, None, 1.0),)))
    remove_entities(graph, ["Zorbl"])
    assert rows(graph, winner) == [("Zorbl", False)]
    add_entities(graph, [OwnEntity("Zorbl")])
    assert rows(graph, winner) == [("Zorbl", True)]


def test_namesakes_are_drawn_apart(graph):
    add_entities(graph, [OwnEntity("Sun", id="1"), OwnEntity("Sun", id="2")])
    references = ["id:1", "id:2", "wiki:Sun"]
    links = [
        Link(at, at + 1, "S", "Sun", None, None, 1.0, reference=each) for at, each in enumerate(references)
    ]
    save_document(graph, LinkedDocument("s", "SSS", tuple(links)))
    winners = f"{MENTIONS}-[:LINKED_TO]->(e) RETURN e.own_key, e:ElgraphEntity ORDER BY m.start"
    assert rows(graph, winners) == [("id:1", True), ("id:2", True), (None, True)]
    remove_entities(graph, ["2"])
    assert rows(graph, winners) == [("id:1", True), ("id:2", False), (None, True)]


def test_limits(graph, tiny_document):
    with pytest.raises(LimitError, match="id has over"):
        save_document(graph, replace(tiny_document, id="x" * 1001))
    with pytest.raises(LimitError, match="candidates"):
        save_document(graph, replace(tiny_document, links=tiny_document.links * MAX_SAVED_CANDIDATES))
