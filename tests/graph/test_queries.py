import numpy as np
from neo4j_fixtures import edges_of, meanings

from elgraph.embeddings.edges import sample_edges
from elgraph.graph.server.local_server import LocalServer
from elgraph.home import Home
from elgraph.wiki.titles import page_url


def test_candidates_are_the_rows_of_the_table_best_first(tiny_graph, tiny_wiki):
    planet, element, thermometer = map(tiny_wiki.id, ["Mercury (planet)", "Mercury (element)", "Thermometer"])
    rows, places = tiny_graph.candidates(["mercury", "sun", "unknown", "", "x" * 20_000, "sun"])
    assert places.tolist() == [0, 0, 0, 1, 5]
    assert rows[["entity", "count", "lower", "upper", "via"]].tolist() == [
        (planet, 7, 0, 1, 0b101010),  # as stored: anchor, disambiguation and base; and so on
        (element, 5, 4, 0, 0b100010),
        (thermometer, 0, 0, 0, 0b100000000),
        *[(tiny_wiki.id("Sun"), 2_000_000, 300, 2, 0b11)] * 2,
    ]


def test_entities_come_back_exactly(tiny_graph, tiny_wiki):
    found = tiny_graph.entities(np.arange(-1, 50))
    expected = [tiny_wiki.entity(title) for title in tiny_wiki.titles]
    base = "https://en.wikipedia.org/wiki/"
    assert found == {row[0]: (*row[:4], page_url(base, row[1]), *row[4:], None, ()) for row in expected}
    assert {type(entity.inlinks) for entity in found.values()} == {bytes}
    assert (tiny_graph.article_count, tiny_graph.entity_count) == (9, 10)


def test_a_whole_block_of_entities_without_inlinks_comes_back_from_an_import(tiny_wiki, tmp_path):
    orphans = [f"Zone {letter}" for letter in "ABCDEFGHIJKLMNOP"]
    tiny_wiki.links |= {title: ["Sun"] for title in orphans}
    with tiny_wiki.load(Home.at(tmp_path), None) as graph:
        try:
            found = graph.entities([*map(tiny_wiki.id, orphans)])
        finally:
            LocalServer(graph.home, graph.build).stop()
    assert {entity.title: entity.inlinks for entity in found.values()} == dict.fromkeys(orphans, b"")


def test_titles_and_redirects_resolve(tiny_graph, tiny_wiki):
    expected = {title: tiny_wiki.id(title) for title in tiny_wiki.titles} | {"Sol": tiny_wiki.id("Sun")}
    assert {title: found.id for title, found in tiny_graph.find([*expected, "Pluto"]).items()} == expected


def test_nothing_asked_gives_nothing(tiny_graph):
    assert meanings(tiny_graph) == tiny_graph.entities([]) == tiny_graph.find([]) == {}


def test_the_graph_and_the_training_of_structure_have_the_same_links_and_facts(tiny_graph, tiny_wiki):
    assert edges_of(tiny_graph) == tiny_wiki.edges()
    inlinks = np.array([len(tiny_wiki.inlinks(title)) for title in tiny_wiki.titles])
    held_out = np.array([title == "Venus" for title in tiny_wiki.titles])
    edges, relations = sample_edges(tiny_graph.build.tables, inlinks, held_out, 100)
    names = ["LINKS_TO", "orbits", "see"]
    assert relations == len(names)
    assert sorted((names[kind], source, target) for source, kind, target in edges.T.tolist()) == [
        edge for edge in tiny_wiki.edges() if not held_out[edge[1]]
    ]
