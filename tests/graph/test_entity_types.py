from itertools import count

import numpy as np
import pytest

from elgraph.entity_types import TYPES
from elgraph.graph import entity_types
from elgraph.graph.entity_types import SET_TYPES, write_types
from elgraph.graph.own_entities import OwnEntity, add_entities, look_up
from elgraph.progress import Progress

QUIET = Progress(enabled=False)


@pytest.fixture
def graph(editable_graph, monkeypatch):
    monkeypatch.setattr(entity_types, "ENTITIES_PER_TRANSACTION", 3)
    yield editable_graph
    write_types(editable_graph, np.zeros((editable_graph.entity_count, len(TYPES)), np.uint8), QUIET)


def random_shares(graph, seed):
    shares = np.random.default_rng(seed).integers(0, 256, (graph.entity_count, len(TYPES)), np.uint8)
    shares[seed] = 0
    return shares


def expected(shares):
    return [TYPES[row.index(max(row))] if any(row) else None for row in shares.tolist()]


def types(graph):
    return [entity.type for _, entity in sorted(graph.entities(range(graph.entity_count)).items())]


def test_each_entity_but_the_users_gets_its_likeliest_type(graph):
    add_entities(graph, [OwnEntity("Zorbl"), OwnEntity("Venus", aliases=("Hesperus",))])
    for shares in (random_shares(graph, 0), random_shares(graph, 1)):
        write_types(graph, shares, QUIET)
        assert types(graph) == expected(shares)
    own = look_up(graph, "Zorbl")
    assert own.type is None


@pytest.mark.parametrize("next_seed", [0, 1], ids=["the old types", "the new types"])
@pytest.mark.parametrize("transactions", [1, 3, 5])
def test_the_next_write_repairs_one_that_was_cut_short(graph, monkeypatch, transactions, next_seed):
    def edit_until_interrupted(work):
        if next(calls) == transactions:
            raise KeyboardInterrupt
        return edit(work)

    write_types(graph, random_shares(graph, 0), QUIET)
    edit, calls = graph.edit, count()
    monkeypatch.setattr(graph, "edit", edit_until_interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_types(graph, random_shares(graph, 1), QUIET)
    write_types(graph, shares := random_shares(graph, next_seed), QUIET)
    assert types(graph) == expected(shares)


def test_the_same_types_are_not_written_again(graph):
    write_types(graph, random_shares(graph, 0), QUIET)
    version = graph.connection.version()
    write_types(graph, random_shares(graph, 0), QUIET)
    assert graph.connection.version() == version


def test_a_batch_finds_its_entities_by_the_index(graph):
    with graph.connection._session() as session:
        parameters = {"first": 0, "types": [0], "names": [""], "owner": 0, "build": 0}
        plan = str(session.run(f"EXPLAIN {SET_TYPES}", parameters).consume().plan)
    assert "NodeIndexSeekByRange" in plan and "Scan" not in plan
