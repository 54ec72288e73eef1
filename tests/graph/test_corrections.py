import pytest

from elgraph.errors import InputError
from elgraph.graph.corrections import Correction, add_corrections, list_corrections, remove_corrections
from elgraph.graph.own_entities import OwnEntity, add_entities
from elgraph.graph.version import graph_version


def test_a_correction_replaces_the_one_with_its_name_and_words(editable_graph):
    graph, near = editable_graph, Correction("Star", "Venus", near=["morning", "dawn"])
    add_corrections(graph, [Correction("Star", "sol"), near, Correction("'}) n //", not_a_name=True)])
    version = graph_version(graph)
    assert add_corrections(graph, [Correction("Star", "Sun")]).unchanged == 1
    assert graph_version(graph) == version
    summary = add_corrections(graph, [Correction("Star", nil=True, near=["Dawn", "morning"])])
    assert (summary.added, summary.updated) == (0, 1) and graph_version(graph) != version
    add_entities(graph, [OwnEntity("Sol", id="1")])
    assert [(each.name, each.to) for each in list_corrections(graph)][1:] == [
        ("Star", "wiki:Sun"),
        ("Star", None),
    ]
    assert remove_corrections(graph, ["star"], near.near) == remove_corrections(graph, ["Star"]) == 1


def test_one_bad_correction_refuses_all(editable_graph):
    graph, good = editable_graph, Correction("Star", "Sun")
    add_entities(graph, [OwnEntity("Venus", id="1")])
    for message, bad in {
        r"nearest titles are 'Mercury \(planet\)'": Correction("M", "Mercury (plant)"),
        "'wiki:Venus', '1'": Correction("V", "Venus"),
        "corrected twice": Correction("Star", nil=True),
    }.items():
        with pytest.raises(InputError, match=message):
            add_corrections(graph, [good, bad])
    with pytest.raises(InputError, match="no correction of 'Star'"):
        remove_corrections(graph, ["Star"])
