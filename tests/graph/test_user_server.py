import socket
from contextlib import contextmanager
from dataclasses import replace

import neo4j
import pytest
from neo4j_fixtures import meanings

from elgraph.errors import DatabaseError, InputError, KnowledgeBaseError
from elgraph.graph import bolt_import
from elgraph.graph.connection import ServerSettings, open_graph
from elgraph.graph.loading import check_server, drop_graph, load_graph
from elgraph.graph.own_entities import OwnEntity, add_entities, list_own, look_up, remove_entities
from elgraph.graph.saved import delete_documents, list_documents, save_document
from elgraph.graph.schema import node_marks
from elgraph.home import Home
from elgraph.progress import Progress

SILENT = Progress(enabled=False)


@pytest.fixture
def graph(tiny_wiki, user_server, tmp_path):
    with tiny_wiki.load(Home.at(tmp_path), user_server) as graph:
        yield graph


def test_both_ways_of_loading_give_the_same_graph(tiny_local_graph, tiny_user_graph, snapshot):
    assert snapshot(tiny_local_graph) == snapshot(tiny_user_graph) != []


def test_a_calendar_release_with_cypher_25_can_be_the_users_server(
    tiny_local_graph, tiny_wiki, tmp_path, snapshot
):
    server = tiny_local_graph.connection.server
    languages = tiny_local_graph.connection.read("SHOW DEFAULT DATABASE YIELD defaultLanguage")
    assert languages[0][0] == "CYPHER 25"
    with tiny_wiki.load(Home.at(tmp_path), server) as graph:
        loaded = snapshot(graph)
        drop_graph(graph.home, graph.build, server)
        assert snapshot(graph) == []
    assert loaded == snapshot(tiny_local_graph)


def test_others_nodes_with_our_labels_are_neither_read_nor_deleted(
    graph, tiny_wiki, tiny_document, user_server, user_cypher
):
    user_cypher(
        "CREATE (:Name:Theirs {key: 'pluto'})-[:REFERS_TO]->"
        "(:Entity:Theirs {id: 0, title: 'Pluto', build: $build})<-[:CANDIDATE]-(:Mention:Theirs)"
        "<-[:HAS_MENTION]-(:Document:Theirs {id: 'sky', owner: $owner, build: $build})",
        **node_marks(graph.home, graph.build),
    )
    assert (meanings(graph, "pluto"), graph.find(["Pluto"]), list_documents(graph)) == ({}, {}, [])
    assert graph.entities([0])[0].title == tiny_wiki.titles[0]
    add_entities(graph, [OwnEntity("Pluto")])
    save_document(graph, tiny_document)
    drop_graph(graph.home, graph.build, user_server)
    assert graph.connection.read("MATCH (n {owner: $owner}) WHERE NOT n:Theirs RETURN n") == []
    assert user_cypher("MATCH (:Theirs)-[r]->(:Theirs) RETURN count(r)")[0][0] == 3
    with pytest.raises(KnowledgeBaseError, match="does not hold the graph"):
        graph.revision()
    with pytest.raises(KnowledgeBaseError, match="does not hold the graph"):
        add_entities(graph, [OwnEntity("Late")])


def test_relationships_that_the_user_tied_to_our_nodes_survive(
    graph, tiny_document, user_server, user_cypher
):
    add_entities(graph, [OwnEntity("Acme")])
    save_document(graph, tiny_document)
    graph.connection.run(
        "MATCH (n:ElgraphEntity|ElgraphDocument {owner: $owner}) "
        "WHERE n.title IN ['Sun', 'Acme'] OR n:Document CREATE (:Report)-[:LINKS_TO]->(n)"
    )
    graph.connection.run(
        "MATCH (a:Entity {owner: $owner, title: 'Metal'}), (b:Entity {owner: $owner, title: 'Kiev'}) "
        "CREATE (a)-[:MINED_NEAR]->(b)"
    )
    remove_entities(graph, ["Acme"])
    delete_documents(graph, ["sky"])
    assert (look_up(graph, "Acme"), list_documents(graph)) == (None, [])
    drop_graph(graph.home, graph.build, user_server)
    tied = user_cypher("MATCH (:Report)-->(n) RETURN coalesce(n.title, n.id), labels(n)")
    assert dict(map(tuple, tied)) == {"Sun": ["Entity"], "Acme": ["Entity"], "sky": ["Document"]}
    assert user_cypher("MATCH (a)-[:MINED_NEAR]->(b) RETURN [a.title, b.title]")[0][0] == ["Metal", "Kiev"]


def test_a_graph_is_deleted_in_bounded_memory(graph, user_server, snapshot, monkeypatch):
    with neo4j.GraphDatabase.driver(user_server.uri, auth=("neo4j", user_server.password)) as driver:
        explain = f"EXPLAIN {bolt_import.unlink_statement('ElgraphEntity')}"
        step = driver.execute_query(explain, owner="", build="").summary.plan
    # The first child of each step feeds it its rows, and an Eager step would hold them all.
    while step.get("children"):
        assert not step["operatorType"].startswith("Eager")
        step = step["children"][0]
    monkeypatch.setattr(bolt_import, "_NODES_PER_STATEMENT", 2)
    drop_graph(graph.home, graph.build, user_server)
    assert snapshot(graph) == []


def test_homes_and_builds_share_a_server_without_meeting(graph, tiny_wiki, user_server, tmp_path, snapshot):
    before = snapshot(graph)
    tiny_wiki.rename("Sun", "Helios", leave_redirect=False)
    neighbour = Home.at(tmp_path / "neighbour")
    same_id = replace(tiny_wiki.build(neighbour, on_local_server=False), id=graph.build.id)
    for home, build in [
        (neighbour, same_id),
        (graph.home, tiny_wiki.build(graph.home, on_local_server=False)),
    ]:
        load_graph(home, build, user_server, SILENT)
        with open_graph(home, build, user_server) as other:
            add_entities(other, [OwnEntity("Venus", aliases=("Vesper",))])
            assert list(other.find(["Sun", "Helios"])) == ["Helios"]
        assert list(graph.find(["Sun", "Helios"])) == ["Sun"]
        assert (meanings(graph, "vesper"), list_own(graph), graph.revision()) == ({}, [], 0)
        drop_graph(home, build, user_server)
    assert snapshot(graph) == before


def test_a_load_that_was_cut_short_cannot_be_opened_and_is_made_whole(
    tiny_wiki, tiny_user_graph, user_server, tmp_path, snapshot
):
    home = Home.at(tmp_path)
    build = tiny_wiki.build(home, on_local_server=False)

    class Interrupting(Progress):
        @contextmanager
        def task(self, label, total=None):
            def advance(amount):
                raise KeyboardInterrupt

            yield advance

    with pytest.raises(KeyboardInterrupt):
        load_graph(home, build, user_server, Interrupting())
    with pytest.raises(KnowledgeBaseError, match="does not hold the graph"):
        open_graph(home, build, user_server)
    for _ in range(2):
        load_graph(home, build, user_server, SILENT)
    with open_graph(home, build, replace(user_server, uri=user_server.uri.replace("bolt", "neo4j"))) as graph:
        assert snapshot(graph) == snapshot(tiny_user_graph)


def test_the_other_kind_of_server_is_refused(graph, user_server):
    with pytest.raises(KnowledgeBaseError, match="Set NEO4J_URI"):
        open_graph(graph.home, graph.build, None)
    with pytest.raises(KnowledgeBaseError, match="Unset NEO4J_URI"):
        open_graph(graph.home, replace(graph.build, on_local_server=True), user_server)


@pytest.mark.parametrize(("field", "subject"), [("format", "The graph"), ("user_data_format", "Your data")])
def test_a_later_format_is_refused(graph, user_server, field, subject):
    graph.connection.run(f"MATCH (stamp:ElgraphBuild {{owner: $owner}}) SET stamp.{field} = 99")
    with pytest.raises(KnowledgeBaseError, match=f"^{subject}.* has format 99.*Install a newer elgraph"):
        open_graph(graph.home, graph.build, user_server)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"password": "wrong-secret"}, "refused the username or password"),
        ({"password": None}, "needs a password"),
        ({"database": "absent"}, "no database named 'absent'"),
    ],
)
def test_a_bad_login_gives_one_clear_line(user_server, capfd, change, message):
    server = replace(user_server, **change)
    with pytest.raises(DatabaseError, match=message) as error:
        check_server(server, SILENT)
    assert "\n" not in str(error.value)
    assert str(server.password) not in f"{error.value} {server}"
    assert capfd.readouterr().err == ""
    check_server(user_server, SILENT)


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_an_unreachable_server_gives_one_clear_line(scheme):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        uri = f"{scheme}://127.0.0.1:{not_listening.getsockname()[1]}"
        with pytest.raises(DatabaseError, match=f"^Cannot reach Neo4j at {uri}[^\n]*$"):
            check_server(ServerSettings(uri, "neo4j", "secret"), SILENT)


@pytest.mark.parametrize(
    "uri",
    [
        "bolt://neo4j:secret@host",
        "bolt://neo4j:secret",
        "neo4j://host?password=secret",
        "http://secret",
        "secret",
        "bolt://secret..",
    ],
)
def test_a_bad_address_is_refused_without_being_repeated(uri):
    with pytest.raises(InputError) as error:
        ServerSettings(uri)
    assert "secret" not in str(error.value)


def test_settings_come_from_the_environment(monkeypatch):
    assert ServerSettings.from_environment() is None
    for name, value in {"URI": "neo4j+s://[::1]:7", "USERNAME": "u", "PASSWORD": "p", "DATABASE": ""}.items():
        monkeypatch.setenv(f"NEO4J_{name}", value)
    assert ServerSettings.from_environment() == ServerSettings("neo4j+s://[::1]:7", "u", "p", None)
