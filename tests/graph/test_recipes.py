"""Runs the Cypher of docs/recipes.md as it is written there."""

import math
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pytest
from annotated_corpus import stored
from neo4j_fixtures import read_recipes

from elgraph.documents import Link
from elgraph.graph.own_entities import OwnEntity, add_entities
from elgraph.graph.saved import save_document
from elgraph.linker.gcs.milne_witten import milne_witten

RECIPES, PARAMETERS = read_recipes(Path(__file__).parents[2])


def run(graph, heading, **parameters):
    """As the page says to on a shared server, with the home's owner in the first pattern."""
    cypher = RECIPES[heading].replace("{", "{owner: $owner, ", 1)
    ((owner, _),) = homes(graph)
    return [tuple(row) for row in graph.connection.read(cypher, **PARAMETERS | parameters, owner=owner)]


def homes(graph):
    rows = graph.connection.read(RECIPES["One home on a shared server"])
    return [(owner, build) for home, _, build, owner in rows if home == graph.home.owner]


def test_each_recipe_gives_what_it_says(editable_graph, tiny_document, tiny_wiki):
    graph = editable_graph
    for id_ in ("story.txt", "other.txt"):
        save_document(graph, replace(tiny_document, id=id_))
    others = ("The corpus", "One home")
    answers = {heading: run(graph, heading) for heading in RECIPES if not heading.startswith(others)}
    assert [build for _, build in homes(graph)] == [graph.build.id]

    ((direct, shared),) = answers.pop("Why two entities are related")
    assert sorted(path.relationships[0].start_node["title"] for path in direct) == [
        "Mercury (planet)",
        "Venus",
    ]
    assert sorted(path.nodes[1]["title"] for path in shared) == ["NASA", "Sun"]
    assert answers == {
        "One mention's candidates": [
            (0, "Mercury (planet)", True, 0.75, 0.5, 0.25, None),
            (0, "Mercury (element)", False, 0.0625, 0.5, None, None),
        ],
        "Milne-Witten relatedness": [(2, pytest.approx(1 - math.log(4 / 2) / math.log(9 / 3)))],
        "How a saved document's winners are related": [
            (
                "Mercury (planet)",
                "Venus",
                2,
                pytest.approx(tiny_wiki.milne_witten("Mercury (planet)", "Venus")),
            )
        ],
        "All documents that mention an entity": [
            ("other.txt", ["Mercury"], 0.75),
            ("story.txt", ["Mercury"], 0.75),
        ],
        "The entities that two documents share": [
            ("Mercury (planet)", ["Mercury"]),
            ("Venus", ["Venus"]),
            ("nil:zorbl", ["Zorbl"]),
        ],
        "Who and what the saved documents are about": [
            ("Q3", "Mercury (planet)", ["Mercury"], 2),
            ("Q9", "Venus", ["Venus"], 2),
            ("nil:zorbl", None, ["Zorbl"], 2),
        ],
        "What a name can mean": [
            ("Mercury (planet)", 7, "anchor,disambiguation,base"),
            ("Mercury (element)", 5, "anchor,base"),
            ("Thermometer", 0, "acronym"),
        ],
        "Mentions worth a second look": [
            (24, "Zorbl", None, 0.5),
            (0, "Mercury", "Mercury (planet)", 0.75),
            (12, "Venus", "Venus", 1.0),
        ],
    }


def test_each_recipe_for_the_corpus_gives_what_it_says(tiny_graph):
    texts = {
        "a": "[Mercury|Mercury (planet)] and [Venus] orbit.\n\n"
        "[Hermes|Mercury (planet)] met [Zorbl|nil:zorbl].",
        "b": "[Zorbl|nil:zorbl] saw [Mercury|Mercury (planet)] twice: [it|Mercury (planet)].",
        "c": "[NASA] put [Mercury|Mercury (element)] in orbit: [Zorbl|nil:zorbl], [Ann|nil:ann].",
    }
    with stored(tiny_graph, texts, {"a": {"date": "2024-01-31"}, "b": {"date": "2024-02-01"}}) as graph:
        answers = [
            run(graph, heading, type="person", document="a", other="b")
            for heading in RECIPES
            if heading.startswith("The corpus")
        ]
    assert answers == [
        [("Zorbl", 3, 3), ("Ann", 1, 1)],
        [
            ("a", ["Hermes"], "Hermes met Zorbl."),
            ("a", ["Mercury"], "Mercury and Venus orbit."),
            ("b", ["Mercury", "it"], "Zorbl saw Mercury twice: it."),
        ],
        [("Zorbl", 2), ("Venus", 1)],
        [("Mercury (planet)",), ("Zorbl",)],
        [("2024-01", 1), ("2024-02", 1)],
        [("a", ["Venus"]), ("c", ["NASA"])],
        [("a", "Mercury and Venus orbit.")],
    ]


def test_milne_witten_by_traversal_equals_the_linkers_and_the_formula(editable_graph, tiny_wiki):
    graph, titles = editable_graph, tiny_wiki.titles
    add_entities(graph, [OwnEntity("Acme", links=("Sun", "Metal"))])  # only Wikipedia's links count
    entities = graph.entities(range(len(titles)))
    linkers, _ = milne_witten([entities[id_] for id_ in sorted(entities)], graph.article_count)
    assert 0 < linkers[tiny_wiki.id("Sun"), tiny_wiki.id("Venus")] < 1
    for a, b in combinations(range(len(titles)), 2):
        ((_, by_cypher),) = run(graph, "Milne-Witten relatedness", first=titles[a], second=titles[b])
        assert by_cypher == pytest.approx(tiny_wiki.milne_witten(titles[a], titles[b]))
        assert by_cypher == pytest.approx(linkers[a, b], abs=1e-5)


def test_each_related_pair_of_winners_comes_once_with_the_formulas_value(
    editable_graph, tiny_document, tiny_wiki
):
    links = [Link(at, at + 1, "x", title, None, None, 1.0) for at, title in enumerate(tiny_wiki.titles * 2)]
    save_document(editable_graph, replace(tiny_document, id="story.txt", links=tuple(links)))
    rows = run(editable_graph, "How a saved document's winners are related")
    values = {pair: tiny_wiki.milne_witten(*pair) for pair in combinations(tiny_wiki.titles, 2)}
    assert sorted((first, second, value) for first, second, _, value in rows) == [
        (*pair, pytest.approx(value)) for pair, value in values.items() if value > 0
    ]
