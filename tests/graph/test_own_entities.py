from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from neo4j_fixtures import meanings

from elgraph.errors import InputError, LimitError
from elgraph.graph.own_entities import (
    AddSummary,
    OwnEntity,
    add_entities,
    list_own,
    remove_entities,
)
from elgraph.graph.saved import save_document
from elgraph.wiki.names import via_bits

PROJECT = OwnEntity(
    "Mercury (our project)", "A billing system.", ("Hermes", "MRC"), ("nASA", "Sol"), "https://example.org/m"
)


@pytest.fixture
def graph(editable_graph):
    return editable_graph


def test_a_title_alone_is_enough(graph):
    revision = graph.revision()
    assert add_entities(graph, [OwnEntity("iZorb")]) == AddSummary(["iZorb"], [], {})
    (stored,) = list_own(graph)
    assert stored.id < 0
    rows, _ = graph.candidates(["izorb"])
    assert rows[["entity", "count", "via"]].tolist() == [(stored.id, 0, via_bits("own"))]
    assert graph.entities([stored.id]) == {
        stored.id: (stored.id, "iZorb", "", None, None, False, 0, b"", None)
    }
    assert graph.resolve(["iZorb"]) == {"iZorb": stored.id}
    assert graph.revision() != revision


def test_a_namesake_joins_wikipedias_candidates(graph, tiny_wiki):
    edges = [(kind, *map(list, ends)) for kind, *ends in graph.edges()]
    add_entities(graph, [PROJECT])
    (stored,) = list_own(graph)
    assert (stored.entity, stored.link_ids) == (PROJECT, [tiny_wiki.id("NASA"), tiny_wiki.id("Sun")])
    names = meanings(graph, "mercury", "hermes", "mrc", "mercuryourproject")
    wikipedias = map(tiny_wiki.id, ["Mercury (planet)", "Mercury (element)", "Thermometer"])
    assert names.pop("mercury") == [*wikipedias, stored.id]
    assert list(names.values()) == [[stored.id]] * 3
    entity = graph.entities([stored.id])[stored.id]
    assert (entity.description, entity.url) == (PROJECT.description, PROJECT.url)
    assert [(kind, *map(list, ends)) for kind, *ends in graph.edges()] == edges


def test_adding_again_replaces_and_keeps_the_id(graph):
    add_entities(graph, [PROJECT])
    (before,) = list_own(graph)
    update = OwnEntity(PROJECT.title, aliases=("Herald",))
    assert add_entities(graph, [update, update]) == AddSummary([], [PROJECT.title], {})
    assert [(stored.id, stored.entity) for stored in list_own(graph)] == [(before.id, update)]
    assert list(meanings(graph, "hermes", "herald")) == ["herald"]
    assert graph.entities([before.id])[before.id][2:5] == ("", None, None)


def test_adding_again_does_not_draw_the_documents_that_show_the_entity_again(graph, tiny_document):
    """There may be more of them than one transaction holds."""
    add_entities(graph, [OwnEntity("Zorbl")])
    save_document(graph, replace(tiny_document, links=(replace(tiny_document.links[2], title="Zorbl"),)))
    mention = "MATCH (m:ElgraphMention {owner: $owner, build: $build})"
    graph.connection.run(f"{mention} SET m.seen = true")
    add_entities(graph, [OwnEntity("Zorbl", "A moon.")])
    drawn = graph.connection.read(f"{mention}-[:LINKED_TO]->(e) RETURN [m.seen, e.own_description]")
    assert drawn[0][0] == [True, "A moon."]


def test_a_wikipedia_title_or_redirect_is_extended_and_each_is_undone_alone(graph, tiny_wiki):
    sun = tiny_wiki.id("Sun")
    original = graph.entities([sun])
    summary = add_entities(
        graph, [OwnEntity("Sun", "Our star.", ("Daystar",)), OwnEntity("sol", "", ("Helios",))]
    )
    assert summary == AddSummary([], [], {"Sun": "Sun", "sol": "Sun"})
    rows, places = graph.candidates(["sun", "daystar", "helios"])
    assert set(rows["entity"]) == {sun}
    assert sorted(zip(places, rows["via"], strict=True)) == [
        (0, via_bits("title", "anchor")),
        *((place, via_bits("own")) for place in range(3)),
    ]
    assert graph.entities([sun])[sun].description == "Our star."
    remove_entities(graph, ["Sun"])
    assert graph.entities([sun]) == original
    assert list(meanings(graph, "daystar", "helios")) == ["helios"]


def test_own_entities_link_to_each_other_and_a_link_outlives_its_target(graph):
    add_entities(graph, [OwnEntity("Ann", links=("Bob",)), OwnEntity("Bob", links=("Ann",))])
    ann, bob = list_own(graph)
    assert (ann.link_ids, bob.link_ids) == ([bob.id], [ann.id])
    remove_entities(graph, ["Bob"])
    assert [(stored.entity, stored.link_ids) for stored in list_own(graph)] == [(ann.entity, [])]
    assert add_entities(graph, [ann.entity]).updated == ["Ann"]
    add_entities(graph, [OwnEntity("Bob")])
    assert list_own(graph)[0].link_ids == [list_own(graph)[1].id] != [bob.id]


def test_a_refused_change_changes_nothing(graph, snapshot):
    add_entities(graph, [PROJECT])
    before = snapshot(graph), graph.revision()
    refused = {
        "'Bad' links to 'Plutoo'": [OwnEntity(PROJECT.title), OwnEntity("Bad", links=("Sun", "Plutoo"))],
        "given twice": [OwnEntity("Twin", "one"), OwnEntity("Twin", "other")],
        "letter or digit": [OwnEntity("?!")],
        "surrogate": [OwnEntity("Good"), OwnEntity("Half", "\ud83d")],
        "20,000 entities": [OwnEntity(f"E{number}") for number in range(20_001)],
        "200,000 aliases and links": [OwnEntity("Busy", aliases=["B"] * 100_000, links=["Sun"] * 100_001)],
        "50,000,000 characters": [OwnEntity(f"E{number}", "x" * 10_000) for number in range(5_000)],
    }
    for message, entities in refused.items():
        with pytest.raises(InputError, match=message):
            add_entities(graph, entities)
    with pytest.raises(InputError, match="'Venus' is not a title that you added"):
        remove_entities(graph, [PROJECT.title, "Venus"])
    assert (snapshot(graph), graph.revision()) == before


def test_text_stays_text(graph):
    titles = ["'}) DETACH DELETE n //", "`$owner` \\u0027 {x}", "Sun# toolkit", "=1+1 😀", "ﷺ" * 255]
    entities = [OwnEntity(title, title, (title,), (title,)) for title in sorted(titles)]
    assert len(add_entities(graph, entities).added) == len(titles)
    assert [stored.entity for stored in list_own(graph)] == entities


def test_adds_at_the_same_time_lose_nothing(graph):
    batches = [[OwnEntity(f"Team {n}", aliases=("Crew",)), OwnEntity("Shared")] for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        summaries = list(pool.map(lambda batch: add_entities(graph, batch), batches))
    assert sum(summary.added.count("Shared") for summary in summaries) == 1
    assert len({stored.id for stored in list_own(graph)}) == 5
    assert len(meanings(graph, "crew")["crew"]) == 4


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"title": " "}, InputError),
        ({"title": "x" * 256}, LimitError),
        ({"title": "A", "aliases": ["x" * 256]}, LimitError),
        ({"title": "A", "aliases": "Alias"}, InputError),
        ({"title": "A", "description": "x" * 10_001}, LimitError),
        ({"title": "A", "url": " Java\tScript:alert(1)"}, InputError),
        ({"title": "A", "url": "example.org"}, InputError),
    ],
)
def test_an_entity_checks_itself(fields, error):
    with pytest.raises(error):
        OwnEntity(**fields)
