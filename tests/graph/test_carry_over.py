import re
from dataclasses import replace

import pytest
from neo4j_fixtures import meanings

from elgraph.graph.carry_over import carry_over, note_what_is_gone
from elgraph.graph.corrections import Correction, add_corrections, list_corrections
from elgraph.graph.own import writing
from elgraph.graph.own_entities import OwnEntity, add_entities, backup, list_own, remove_entities
from elgraph.graph.saved import delete_documents, read_records, save_document
from elgraph.graph.server import config as server_config
from elgraph.home import Home
from elgraph.progress import Progress

ENTITIES = [
    OwnEntity("Acme", "Our firm.", ("ACM",), ("Kiev", "Venus", "Zorbl"), "https://example.org"),
    OwnEntity("Kiev", aliases=("The capital",)),
    OwnEntity("Nimbus"),
    OwnEntity("Our star", id="7", same_as="Sun"),
    OwnEntity("Venus", "The morning star.", ("Vesper",), same_as="Venus"),
    OwnEntity("Zorbl", aliases=("Zb",)),
]


@pytest.fixture
def old(editable_graph, tiny_document):
    add_entities(editable_graph, ENTITIES)
    add_corrections(
        editable_graph, [Correction("K", "Kiev"), Correction("V", "Venus"), Correction("Z", "Zorbl")]
    )
    save_document(editable_graph, tiny_document)
    save_document(editable_graph, replace(tiny_document, id=2))
    return editable_graph


def test_the_same_dump_gives_the_same_graph_however_often_it_is_tried(
    old, tiny_wiki, user_server, tmp_path, snapshot, monkeypatch
):
    # Each entity is then a batch, so Acme is written before the Zorbl that it links to.
    monkeypatch.setattr(writing, "_FULL", (1, 1, 1))
    with tiny_wiki.load(Home.at(tmp_path), user_server) as new:
        carry_over(old, new)
        remove_entities(old, ["Nimbus"])
        delete_documents(old, [2])
        carry_over(old, new)

        def without_own_ids(graph):
            rows = (row for row in snapshot(graph) if "ElgraphNameFilter" not in row)
            return sorted(re.sub(r"-\d+(?=[\]),])|'first_revision', \d+", "own", row) for row in rows)

        assert without_own_ids(new) == without_own_ids(old)


def test_each_row_stays_what_it_was_when_the_dump_gains_loses_and_renames_titles(
    old, tiny_wiki, user_server, tmp_path, capsys
):
    qids = {title: tiny_wiki.entity(title)[3] for title in tiny_wiki.links}
    tiny_wiki.rename("Kiev", "Kyiv", leave_redirect=True)
    tiny_wiki.rename("Mercury (planet)", "Planet Mercury", leave_redirect=True)
    tiny_wiki.rename("Mercury (element)", "Hg", leave_redirect=False)
    tiny_wiki.rename("Venus", "Aphrodite", leave_redirect=False)
    # Only its Wikidata id tells where the Sun went, since its title now has another subject.
    tiny_wiki.rename("Sun", "The Sun", leave_redirect=False)
    tiny_wiki.links |= {"Zorbl": ["The Sun"], "Sun": ["Kyiv"]}
    tiny_wiki.qids = {"The Sun": qids["Sun"]}
    tiny_wiki.redirects["Nimbus"] = "The Sun"
    with tiny_wiki.load(Home.at(tmp_path), user_server) as new:
        carry_over(old, new)
        assert [stored.entity for stored in list_own(new)] == ENTITIES
        acme, kiev, nimbus, star, venus, zorbl = list_own(new)
        assert (kiev.id, star.id, venus.id) == (tiny_wiki.id("Kyiv"), tiny_wiki.id("The Sun"), None)
        assert max(acme.id, nimbus.id, zorbl.id) < 0
        names = meanings(new, "acm", "thecapital", "vesper", "zb")
        assert names == {"acm": [acme.id], "thecapital": [kiev.id], "zb": [zorbl.id]}
        assert [each.to for each in list_corrections(new)] == ["Kiev", "wiki:Venus", "own:Zorbl"]
        note_what_is_gone(new, Progress())
        assert capsys.readouterr().err.count("'Venus'") == 2

        saved = [replace(entity, from_backup=True) for entity in backup(new)]
        assert saved[0].links == ("Kiev", "wiki:Venus", "own:Zorbl")
        remove_entities(new, [entity.key for entity in saved])
        assert add_entities(new, saved).gone == ["Venus", "Venus"]
        assert list(backup(new)) == saved

        assert list(read_records(new)) == list(read_records(old))
        drawn = new.connection.read(
            "MATCH (:Document {owner: $owner, id: 'sky'})-[:HAS_MENTION]->(:Mention)-[:CANDIDATE]->(e) "
            "RETURN e.title, e:ElgraphAbsent, e.id"
        )
        assert set(map(tuple, drawn)) == {
            ("Planet Mercury", False, tiny_wiki.id("Planet Mercury")),
            ("Mercury (element)", True, None),
            ("Venus", True, None),
        }


@pytest.mark.parametrize("gigabytes", [8, 16, 32, 512])
def test_the_two_servers_of_a_refresh_leave_half_of_the_memory(tmp_path, monkeypatch, gigabytes):
    memory = gigabytes * 2**30
    monkeypatch.setattr(server_config, "machine_memory", lambda: memory)
    monkeypatch.setattr(server_config, "store_size", lambda store: 10 * memory)
    assert 2 * (server_config.page_cache_size(tmp_path) + server_config.heap_size()) <= memory / 2
