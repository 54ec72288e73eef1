import re
from dataclasses import replace

import pytest
from neo4j_fixtures import meanings

from elgraph.graph import own_entities
from elgraph.graph.carry_over import carry_over
from elgraph.graph.own_entities import OwnEntity, add_entities, list_own, remove_entities
from elgraph.graph.saved import delete_documents, read_records, save_document
from elgraph.graph.server import config as server_config
from elgraph.home import Home

ENTITIES = [
    OwnEntity("Acme", "Our firm.", ("ACM",), ("Kiev", "Venus", "Zorbl"), "https://example.org"),
    OwnEntity("Kiev", aliases=("The capital",)),
    OwnEntity("Nimbus"),
    OwnEntity("Venus", "The morning star.", ("Vesper",)),
    OwnEntity("Zorbl", aliases=("Zb",)),
]


@pytest.fixture
def old(editable_graph, tiny_document):
    add_entities(editable_graph, ENTITIES)
    save_document(editable_graph, tiny_document)
    save_document(editable_graph, replace(tiny_document, id=2))
    return editable_graph


def test_the_same_dump_gives_the_same_graph_however_often_it_is_tried(
    old, tiny_wiki, user_server, tmp_path, snapshot, monkeypatch
):
    # Each entity is then a batch, so Acme is written before the Zorbl that it links to.
    monkeypatch.setattr(own_entities, "_BATCH_SHARE", 0)
    with tiny_wiki.load(Home.at(tmp_path), user_server) as new:
        carry_over(old, new)
        remove_entities(old, ["Nimbus"])
        delete_documents(old, [2])
        carry_over(old, new)

        def without_own_ids(graph):
            return sorted(re.sub(r"-\d+(?=[\]),])", "own", row) for row in snapshot(graph))

        assert without_own_ids(new) == without_own_ids(old)


def test_all_stays_whole_when_the_dump_gains_loses_and_renames_titles(old, tiny_wiki, user_server, tmp_path):
    tiny_wiki.rename("Kiev", "Kyiv", leave_redirect=True)
    tiny_wiki.rename("Mercury (planet)", "Planet Mercury", leave_redirect=True)
    tiny_wiki.rename("Mercury (element)", "Hg", leave_redirect=False)
    tiny_wiki.rename("Venus", "Aphrodite", leave_redirect=False)
    tiny_wiki.links["Zorbl"] = ["Sun"]
    tiny_wiki.redirects["Nimbus"] = "Sun"
    with tiny_wiki.load(Home.at(tmp_path), user_server) as new:
        carry_over(old, new)
        assert [stored.entity for stored in list_own(new)] == ENTITIES
        acme, kiev, nimbus, venus, zorbl = list_own(new)
        assert (kiev.id, zorbl.id) == (tiny_wiki.id("Kyiv"), tiny_wiki.id("Zorbl"))
        assert max(acme.id, nimbus.id, venus.id) < 0
        assert acme.link_ids == [kiev.id, venus.id, zorbl.id]
        names = meanings(new, "acm", "thecapital", "vesper", "zb")
        assert list(names.values()) == [[acme.id], [kiev.id], [venus.id], [zorbl.id]]

        assert list(read_records(new)) == list(read_records(old))
        drawn = new.connection.read(
            "MATCH (:Document {owner: $owner, id: 'sky'})-[:HAS_MENTION]->(:Mention)-[:CANDIDATE]->(e) "
            "RETURN e.title, e:ElgraphAbsent, e.id"
        )
        assert set(map(tuple, drawn)) == {
            ("Planet Mercury", False, tiny_wiki.id("Planet Mercury")),
            ("Mercury (element)", True, None),
            ("Venus", False, venus.id),
        }


@pytest.mark.parametrize("gigabytes", [8, 16, 32, 512])
def test_the_two_servers_of_a_refresh_leave_half_of_the_memory(tmp_path, monkeypatch, gigabytes):
    memory = gigabytes * 2**30
    monkeypatch.setattr(server_config, "machine_memory", lambda: memory)
    monkeypatch.setattr(server_config, "store_size", lambda store: 10 * memory)
    assert 2 * (server_config.page_cache_size(tmp_path) + server_config.heap_size()) <= memory / 2
