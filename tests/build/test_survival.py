"""Next month's dump, built over a live knowledge base while processes die and writes fail."""

import os
import shutil
import signal
from collections import Counter
from pathlib import Path

import pytest
from build_helpers import (
    CARRY_OVER,
    DROP_OLD_GRAPH,
    GRAPH,
    SHARDS,
    SWITCH,
    TABLES,
    assert_links,
    ingest,
    kill,
    kill_after,
    limit_files,
    own_data,
    run_into,
    start_in_january,
    stop_neo4j,
    train,
    write_dump,
)
from corpus_helpers import assert_is_sound, remove_corpus
from neo4j_fixtures import node_count

from elgraph import Linker
from elgraph.build.checkpoints import MODELS_PREFIX
from elgraph.build.switching import clean_up, drop_left_graph, stop_servers
from elgraph.errors import DatabaseError, KnowledgeBaseError
from elgraph.graph.connection import open_graph
from elgraph.graph.saved import delete_documents, list_documents
from elgraph.graph.server import java
from elgraph.home import Home
from elgraph.progress import Progress
from elgraph.training.stages import STAGES

TRAINING = [name for name, _ in STAGES]
COPY_HAND_MADE = "elgraph.graph.carry_over:copy_hand_made"
REMOVE_MARKS = "elgraph.graph.carry_over:remove_marks"
LAUNCH_JAVA = "elgraph.graph.server.java:launch"
WAIT_FOR_SERVER = "elgraph.graph.server.local_server:LocalServer._wait"


def whole_graph(home, server):
    """Every node and relationship of the live build, without its marks and what training gave it."""
    with open_graph(home, home.live(), server) as graph:
        rows = graph.connection.read(
            "MATCH (n {owner: $owner, build: $build}) WHERE NOT n:ElgraphBuild "
            "RETURN labels(n), properties(n), [(n)-[r]->(m) | [type(r), properties(r), m.title]]"
        )

    def plain(properties):
        return sorted(
            (key, repr(value)) for key, value in properties.items() if key not in ("owner", "build", "type")
        )

    return Counter(
        repr((sorted(labels), plain(node), sorted(repr((kind, plain(edge), to)) for kind, edge, to in edges)))
        for labels, node, edges in rows
    )


def assert_is_february(home, server, data, uninterrupted):
    live = home.live()
    assert list(home.builds.iterdir()) == [live.path]
    assert list(live.path.glob("*models*")) == [live.models]
    assert_links(home, server)
    with open_graph(home, live, server) as graph:
        assert own_data(graph) == data
        assert [document.id for document in list_documents(graph)] == ["document"]
        delete_documents(graph, ["document"])
        assert_is_sound(graph)
        remove_corpus(graph)
    assert whole_graph(home, server) == uninterrupted


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory, user_server):
    folder = tmp_path_factory.mktemp("uninterrupted")
    home = Home.at(folder / "home")
    ingest(home, write_dump(folder, 2), user_server, train=False)
    graph = whole_graph(home, user_server)
    assert any("Aardvark" in node and "FACT" in node for node in graph)
    return graph


def test_builds_on_the_users_server_survive(tmp_path, user_server, user_cypher, uninterrupted):
    home, february = Home.at(tmp_path / "home"), write_dump(tmp_path, 2)
    data = start_in_january(home, user_server, tmp_path)
    january, entered = home.live(), []

    def survive(accident, stage, command, *arguments, seed=0):
        code, stages, error = run_into(accident, stage, command, home, *arguments, user_server, seed=seed)
        if accident is kill:
            assert (code, error) == (-signal.SIGKILL, None), stage
        else:
            assert isinstance(error, KnowledgeBaseError), stage
            assert "File too large" in str(error) and "same command again" in str(error)
        assert_links(home, user_server)
        entered.extend(stages)

    for stage in [SHARDS, TABLES, GRAPH, *TRAINING, CARRY_OVER, SWITCH]:
        for seed in range(2 if stage in (SHARDS, TABLES, GRAPH, CARRY_OVER) else 1):
            survive(kill, stage, ingest, february, seed=seed)
        if stage in (SHARDS, TABLES, TRAINING[1]):
            survive(limit_files, stage, ingest, february)
        if stage != SWITCH:
            assert home.live() == january
    survive(kill, DROP_OLD_GRAPH, ingest, february)
    # No run went back to a stage that an earlier run had passed.
    in_order = [SHARDS, TABLES, GRAPH, *TRAINING, CARRY_OVER, SWITCH, DROP_OLD_GRAPH]
    assert entered == sorted(entered, key=in_order.index)

    first = ingest(home, february, user_server)
    for stage in [TRAINING[0], TRAINING[2], TRAINING[4], TRAINING[5]]:
        survive(kill, stage, train, seed=1)
        assert home.live() == first
    second = train(home, user_server)

    assert second.id == first.id != january.id and second.models != first.models
    assert_is_february(home, user_server, data, uninterrupted)
    assert node_count(user_cypher, home, january) == 0 < node_count(user_cypher, home, second)


def test_builds_on_our_server_survive(tmp_path, uninterrupted):
    home, february = Home.at(tmp_path / "home"), write_dump(tmp_path, 2)
    try:
        data = start_in_january(home, None, tmp_path)
        january = home.live()
        january_server = java.find(january.store, "server")
        with Linker.open(home) as running:
            running.graph.connection.run("CREATE CONSTRAINT codes FOR (n:Probe) REQUIRE n.code IS UNIQUE")
            running.graph.connection.run(
                "MATCH (e:ElgraphEntity {title: 'Mars'}) CREATE (:Probe {code: 4})-[:PAST {year: 1965}]->(e)"
            )
            # These leave an importer, and then a server that is still starting, without a parent.
            for accident, stage in [(kill_after, LAUNCH_JAVA), (kill, WAIT_FOR_SERVER)]:
                assert run_into(accident, stage, ingest, home, february, None)[0] == -signal.SIGKILL
                assert_links(home, None)

            _, _, error = run_into(stop_neo4j, "structure vectors", ingest, home, february, None)
            assert isinstance(error, DatabaseError) and "same command again" in str(error)
            assert home.live() == january
            assert_links(home, None)

            for accident, stage in [(kill_after, COPY_HAND_MADE), (kill, REMOVE_MARKS)]:
                assert home.live() == january
                assert run_into(accident, stage, ingest, home, february, None)[0] == -signal.SIGKILL
            assert not java.is_alive(january_server)

            ingest(home, february, None)
            read = running.graph.connection.read
            probes = read(
                "MATCH (n:Probe)-[r]->(e:ElgraphEntity) RETURN [labels(n), n {.*}, r {.*}, e.title]"
            )
            assert [probe for (probe,) in probes] == [[["Probe"], {"code": 4}, {"year": 1965}, "Mars"]]
            assert [name for (name,) in read("SHOW CONSTRAINTS YIELD name")] == ["codes"]
            assert running.link("Aardvark", [(0, 8)], threshold=0).links[0].title == "Aardvark"
        assert_is_february(home, None, data, uninterrupted)
    finally:
        stop_servers(home)


@pytest.mark.parametrize("is_copy", [False, True])
def test_models_that_windows_cannot_delete_yet_are_deleted_later(
    tmp_path, user_server, monkeypatch, capsys, is_copy
):
    def with_mapped_models(build):
        (folder := build.path / f"{MODELS_PREFIX}old").mkdir()
        (folder / "mapped.npy").touch()
        return folder

    def unlink_as_on_windows(path, **options):
        if Path(path).name == "mapped.npy":
            raise PermissionError(13, "The process cannot access the file")
        unlink(path, **options)

    home, unlink = Home.at(tmp_path / "home"), os.unlink
    january = ingest(home, write_dump(tmp_path, 1), user_server, train=False)
    if is_copy:
        home = Home.at(shutil.copytree(home.path, tmp_path / "copy"))
        shutil.rmtree(january.path)
    replaced = with_mapped_models(home.live())
    with monkeypatch.context() as patch:
        patch.setattr(os, "unlink", unlink_as_on_windows)
        february = ingest(home, write_dump(tmp_path, 2), user_server, train=False)
        retrained = with_mapped_models(february)
        if is_copy:
            drop_left_graph(home, january.id, user_server)
        clean_up(home, user_server, Progress())
    assert replaced.exists() and retrained.exists()
    assert capsys.readouterr().err.startswith(f"Files in {replaced.parent} are still in use.")

    clean_up(home, user_server, Progress())
    assert list(home.builds.iterdir()) == [february.path] and not retrained.exists()
    assert capsys.readouterr().err == ""
