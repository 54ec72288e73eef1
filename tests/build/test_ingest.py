"""What a build replaces, keeps and refuses. The user's server stands for both kinds: it loads fastest."""

import json
import shutil
import signal
import threading
from contextlib import closing

import pytest
from build_helpers import GRAPH, TABLES, ingest, kill_after, run_into, train, write_dump
from click.testing import CliRunner
from neo4j_fixtures import node_count

from elgraph import Linker
from elgraph.build import ingest as building
from elgraph.build import switching
from elgraph.build.stages import load
from elgraph.build.summary import describe
from elgraph.cli import main
from elgraph.errors import DatabaseError, InputError, KnowledgeBaseError
from elgraph.formats.gold import GoldDocument, GoldMention
from elgraph.formats.own_entity import OwnEntity
from elgraph.graph.connection import ServerSettings, connect, open_graph
from elgraph.graph.own_entities import add_entities, list_own
from elgraph.home import Home
from elgraph.versions import GRAPH_FORMAT


@pytest.fixture
def home(tmp_path):
    return Home.at(tmp_path / "home")


@pytest.fixture
def january(tmp_path):
    return write_dump(tmp_path, 1)


@pytest.fixture
def february(tmp_path):
    return write_dump(tmp_path, 2)


def add(home, server, title):
    with home.editing() as build, open_graph(home, build, server) as graph:
        add_entities(graph, [OwnEntity(title)])


def own_titles(home, server):
    with open_graph(home, home.live(), server) as graph:
        return [stored.entity.title for stored in list_own(graph)]


def test_an_untrained_build_waits_behind_a_trained_one(home, january, february, user_server):
    untrained = ingest(home, january, user_server, train=False)
    assert home.live() == untrained and dict(describe(untrained))["Models"].endswith("`elgraph train`")
    gold = [
        GoldDocument(str(n), "Mercury and Zinc", [GoldMention(0, 7, "Mercury (element)")]) for n in range(30)
    ]
    with pytest.raises(KnowledgeBaseError, match="no models to tune"):
        train(home, user_server, tune=gold)
    trained = train(home, user_server)

    waiting = ingest(home, february, user_server, train=False)
    assert (home.live(), building.waiting_build(home)) == (trained, waiting)
    add(home, user_server, "Added Meanwhile")
    assert train(home, user_server, tune=gold) == trained
    assert (train(home, user_server, untune=True).id, building.waiting_build(home)) == (trained.id, waiting)
    assert not trained.models.exists()

    assert train(home, user_server).id == home.live().id == waiting.id
    assert own_titles(home, user_server) == ["Added Meanwhile"]
    rows = dict(describe(home.live()))
    assert (rows["Articles"], rows["Redirects"], rows["Dump"]) == ("39", "1", february.name)
    assert rows["Left out"] == "redirects that loop: 1"

    record = home.live().models / "models.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"build": trained.id}))
    with pytest.raises(KnowledgeBaseError, match=r"belong to build .*`elgraph train`"):
        Linker.open(home, server=user_server)


def test_an_edit_during_the_switch_lands_in_the_new_build(home, january, february, user_server, monkeypatch):
    ingest(home, january, user_server, train=False)
    carry_over, edit = switching.carry_over, threading.Thread(target=add, args=(home, user_server, "Late"))

    def carry_over_then_edit(old, new):
        carry_over(old, new)
        edit.start()
        edit.join(0.5)

    monkeypatch.setattr(switching, "carry_over", carry_over_then_edit)
    ingest(home, february, user_server, train=False)
    edit.join()
    assert own_titles(home, user_server) == ["Late"]


def test_changed_sources_or_options_start_afresh(home, january, user_server):
    def killed_build(**options):
        code, *_ = run_into(kill_after, TABLES, ingest, home, january, user_server, train=False, **options)
        assert code == -signal.SIGKILL
        (folder,) = home.builds.iterdir()
        return folder

    first, with_red_links = killed_build(), killed_build(red_links=True)
    january.write_text(january.read_text().replace("Tungsten", "Wolfram"))
    build = ingest(home, january, user_server, train=False, red_links=True)
    assert len({first, with_red_links, build.path}) == 3 and list(home.builds.iterdir()) == [build.path]
    with open_graph(home, build, user_server) as graph:
        assert list(graph.find(["Tungsten", "Wolfram"])) == ["Wolfram"]


@pytest.mark.parametrize(
    ("language", "case", "title"), [("tr", "first-letter", "İl"), ("jbo", "case-sensitive", "il")]
)
def test_links_and_look_ups_follow_the_wikis_rule_of_case(home, january, user_server, language, case, title):
    xml = january.read_text().replace('lang="en"', f'lang="{language}"').replace("[[Zinc|", "[[il|")
    xml = xml.replace("<title>Zinc<", f"<title>{title}<").replace("<title>Cobalt<", "<title>Il<")
    january.write_text(xml.replace("</base>", f"</base><case>{case}</case>"), "utf-8")
    ingest(home, january, user_server, train=False)
    with open_graph(home, home.live(), user_server) as graph:
        ids = {name: found.id for name, found in graph.find([title, "Il", "il_", "mars"]).items()}
        assert ids["il_"] == ids[title] != ids["Il"]
        assert ("mars" in ids) == (case == "first-letter")
        entities = graph.entities(list(ids.values()))
        assert entities[ids[title]].inlink_count > 0 == entities[ids["Il"]].inlink_count
        summary = add_entities(graph, [OwnEntity("Ours", links=("il_",)), OwnEntity("il", aliases=("Zn",))])
        assert summary.extended == {"il": title}
        assert list_own(graph)[0].targets == (f"wiki:{title}",)


def test_the_users_files_are_never_deleted(home, january, february, user_server):
    old = ingest(home, january, user_server, train=False)
    files = [home.path / "notes.txt", home.builds / "mine/shards/a.txt", old.path / "notes.txt"]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")
    ingest(home, february, user_server, train=False)
    assert [file.read_text() for file in files] == ["mine"] * 3
    assert list(old.path.iterdir()) == [files[2]]


def test_a_new_build_in_a_copy_leaves_the_original_whole(home, january, february, user_server, tmp_path):
    old = ingest(home, january, user_server, train=False)
    add(home, user_server, "Shared")
    copy = Home.at(shutil.copytree(home.path, tmp_path / "copy"))
    ingest(copy, february, user_server, train=False)
    add(copy, user_server, "Only in the copy")
    assert own_titles(home, user_server) == ["Shared"]
    assert own_titles(copy, user_server) == ["Only in the copy", "Shared"]

    def drop(build, answer="y"):
        login = {"NEO4J_URI": user_server.uri, "NEO4J_PASSWORD": user_server.password}
        command = ["db", "drop", build.id, "--home", str(copy.path)]
        return CliRunner().invoke(main, command, env=login, input=answer)

    assert "has not left" in drop(copy.live()).stderr and "still uses" in drop(old).stderr
    home = Home.at(home.path.rename(tmp_path / "as if on another machine"))
    assert drop(old, "n").exit_code == 1 and own_titles(home, user_server) == ["Shared"]
    assert drop(old).exit_code == 0
    assert own_titles(copy, user_server) == ["Only in the copy", "Shared"]
    with pytest.raises(KnowledgeBaseError, match="does not hold the graph"):
        own_titles(home, user_server)


def test_a_copy_does_not_finish_the_originals_build(home, january, february, user_server, tmp_path):
    ingest(home, january, user_server, train=False)
    assert run_into(kill_after, GRAPH, ingest, home, february, user_server, train=False)[0] == -signal.SIGKILL
    copy = Home.at(shutil.copytree(home.path, tmp_path / "copy"))
    ingest(home, february, user_server, train=False)
    add(home, user_server, "Mine")
    with pytest.raises(KnowledgeBaseError, match="cannot be read"):  # The original has deleted that graph.
        ingest(copy, february, user_server, train=False)
    copy.pointer.unlink()
    _, stages, error = run_into(None, GRAPH, ingest, copy, february, user_server, train=False)
    assert (stages, error) == ([GRAPH], None)
    assert (own_titles(home, user_server), own_titles(copy, user_server)) == (["Mine"], [])


def test_a_moved_home_deletes_its_old_graph(home, january, february, user_server, user_cypher, tmp_path):
    old = ingest(home, january, user_server, train=False)
    moved = Home.at(home.path.rename(tmp_path / "moved"))
    new = ingest(moved, february, user_server, train=False)
    assert node_count(user_cypher, moved, old) == 0 < node_count(user_cypher, moved, new)


@pytest.mark.parametrize("damage", ["pointer", "owner", "graph"])
def test_no_build_goes_live_while_the_users_data_cannot_be_read(
    home, january, february, user_server, monkeypatch, damage
):
    def spoil():
        if damage == "graph":
            stamp.run("MATCH (n:ElgraphBuild {owner: $owner, build: $build}) SET n.format = 99")
        else:
            files[damage].write_text("{")

    def mend():
        stamp.run("MATCH (n:ElgraphBuild {owner: $owner, build: $build}) SET n.format = $to", to=GRAPH_FORMAT)
        for name, file in files.items():
            file.write_bytes(whole[name])

    old = ingest(home, january, user_server, train=False)
    add(home, user_server, "Mine")
    files = {"pointer": home.pointer, "owner": home.path / "elgraph.owner"}
    whole = {name: file.read_bytes() for name, file in files.items()}
    with closing(connect(home, old, user_server)) as stamp:
        spoil()
        with pytest.raises(KnowledgeBaseError, match=r"cannot be read.*delete .*elgraph\.json"):
            ingest(Home(home.path), february, user_server, train=False)
        assert list(home.builds.iterdir()) == [old.path]
        mend()
        if damage != "owner":  # which a running build has read already
            with monkeypatch.context() as patch, pytest.raises(KnowledgeBaseError, match="cannot be read"):
                patch.setattr(building, "load", lambda *arguments: (load(*arguments), spoil()))
                ingest(home, february, user_server, train=False)
            mend()
    assert home.live() == old
    assert ingest(home, february, user_server, train=False) == home.live() != old
    assert own_titles(home, user_server) == ["Mine"]


def test_without_its_pointer_a_home_starts_afresh_and_keeps_the_old_build(home, january, user_server):
    old = ingest(home, january, user_server, train=False)
    add(home, user_server, "Mine")
    home.pointer.unlink()
    assert ingest(home, january, user_server, train=False) == home.live()
    with open_graph(home, old, user_server) as graph:
        assert (len(list_own(graph)), own_titles(home, user_server)) == (1, [])


def test_a_failed_ingest_changes_nothing(home, january, february, user_server):
    live = ingest(home, january, user_server, train=False)
    with pytest.raises(DatabaseError, match="Set NEO4J_URI"):
        ingest(home, february, None)
    february.write_text(february.read_text()[:-500])
    with pytest.raises(InputError, match=february.name):
        ingest(home, february, user_server)
    assert home.live() == live and building.waiting_build(home) is None


def test_a_wrong_password_is_found_before_any_work(home, january, user_server):
    with pytest.raises(DatabaseError, match="password"):
        ingest(home, january, ServerSettings(user_server.uri, "nobody", "wrong", "neo4j"))
    assert not home.builds.exists()


def test_a_second_writer_is_refused(home, january):
    with home.write_lock():
        with pytest.raises(KnowledgeBaseError, match="Another `elgraph ingest`"):
            ingest(home, january, None)
        with pytest.raises(KnowledgeBaseError, match="Another `elgraph ingest`"):
            train(home, None)


def test_training_needs_a_knowledge_base(home):
    with pytest.raises(KnowledgeBaseError, match="no knowledge base"):
        train(home, None)


def test_a_dump_too_large_for_the_disk_is_refused_before_it_is_read(home, january):
    with january.open("r+b") as sparse:
        sparse.truncate(3 * shutil.disk_usage(january).free + 10**9)
    try:
        with pytest.raises(KnowledgeBaseError, match=r"needs about .* GB is free"):
            ingest(home, january, None)
    finally:
        january.unlink()
