"""Homes that version 0.1.0 has really written, brought to the present format."""

import json
import shutil
import signal
from contextlib import closing
from dataclasses import asdict

import pytest
from build_helpers import (
    CARRY_OVER,
    DROP_OLD_GRAPH,
    GRAPH,
    OWN,
    SWITCH,
    TABLES,
    assert_has_the_types_of_its_links,
    assert_links,
    ingest,
    kill,
    own_data,
    run_into,
    upgrade,
    write_dump,
)
from click.testing import CliRunner
from neo4j_fixtures import node_count, read_recipes
from release_fixtures import login

from elgraph import KnowledgeBaseError, Linker
from elgraph.build.switching import stop_servers
from elgraph.build.upgrade import _old_settings
from elgraph.cli import main
from elgraph.graph.connection import connect, open_graph
from elgraph.graph.server import java
from elgraph.home import Build, Home
from elgraph.linker.settings import _PRESETS

INGEST = "ingest enwiki-20260101-pages-articles.xml --workers 1"
TRAINED = f"{INGEST} --preset quick --set scorer_mentions=200 --set ranker_mentions=200"
UNTRAINED = f"{INGEST} --no-train"
ADD, SAVE = "add own.jsonl", "link stories.jsonl --save --threshold 0"
STORY = "Zorblax flew past Mercury, Venus and Mars."
OTHER_COMMANDS = [
    *("ingest dump.xml", "train", "train --untune", "link -", "browse -", "evaluate gold.jsonl"),
    *("add own.jsonl", "remove Venus", "own", "correct Venus --nil", "corrections"),
    *("saved list", "saved delete --all", "info", "serve"),
    *("db start", "db status", "db drop old --yes"),
]


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home, beside the files that the commands above read."""

    def write(name, rows):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))

    monkeypatch.chdir(tmp_path)
    write_dump(tmp_path, 1)
    write("own.jsonl", map(asdict, OWN))
    mentions = [{"start": start, "end": end} for start, end in [(0, 7), (18, 25), (27, 32), (37, 41)]]
    write("stories.jsonl", [{"id": id_, "text": STORY, "mentions": mentions} for id_ in ("story.txt", 2)])
    label = {"start": 0, "end": 7, "title": "Mercury (element)"}
    write("gold.jsonl", [{"id": n, "text": f"Mercury and Zinc {n}", "mentions": [label]} for n in range(30)])
    home = Home.at(tmp_path / "home")
    yield home
    stop_servers(home)


def elgraph(home, server, command, code=0):
    environment = {"ELGRAPH_HOME": str(home.path), **login(server)}
    result = CliRunner().invoke(main, command.split(), env=environment, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def cypher(home, server, statement, **parameters):
    """On the live graph, whatever its format."""
    with closing(connect(home, home.live(any_format=True), server)) as connection:
        return [tuple(row) for row in connection.run(statement, **parameters)]


def saved_documents(home, server):
    """Their records, and all that is drawn of them but for relatedness and the winners' added scores."""
    return cypher(
        home,
        server,
        "MATCH (d:Document {owner: $owner, build: $build})-[:STORED_AS]->(record) "
        "MATCH (d)-[:HAS_MENTION]->(m)-[r]->(e) "
        "RETURN d.id, d.saved_at, record.json, m.start, type(r), e.title, e:ElgraphEntity, "
        "CASE WHEN r:LINKED_TO THEN r.confidence ELSE properties(r) END "
        "ORDER BY d.id, m.start, type(r), e.title",
    )


def own_entities(home, server):
    with open_graph(home, home.live(), server) as graph:
        return own_data(graph)[0]


def test_a_tuned_home_on_our_running_server(home, release, tmp_path):
    def old_recipes_answers():
        recipes, parameters = read_recipes(release.folder)
        answers = {name: cypher(home, None, recipe, **parameters) for name, recipe in recipes.items()}
        ((direct, shared),) = answers.pop("Why two entities are related")
        return answers, sorted([node["title"] for node in path.nodes] for path in direct + shared)

    (tmp_path / "more.csv").write_text("title,description,links\nZinc,Our stock,\nAnn,,Bob\nBob,,\n")
    backing_up = ("add more.csv", "remove Bob", "own", "remove Zinc Ann")
    printed = release.run(home, None, TRAINED, "train --tune gold.jsonl", ADD, *backing_up, SAVE)
    backup = [line for line in printed.splitlines(keepends=True) if line.startswith('{"title"')]
    next(tmp_path.glob("*.xml")).unlink()
    old_server = java.find(home.live(any_format=True).store, "server")
    cypher(
        home,
        None,
        "MATCH (a:ElgraphEntity {title: 'Mars'}), (b:ElgraphEntity {title: 'Zorblax Labs'}) "
        "SET a.note = 'Red' CREATE (:Probe {code: 4})-[:PAST {year: 1965}]->(a) "
        "CREATE (a)-[:RELATED_TO {by: 'hand'}]->(b)",
    )
    documents, answers = saved_documents(home, None), old_recipes_answers()
    assert len(documents) > 16 and all(answers[0].values()) and answers[1]
    assert cypher(home, None, "MATCH ()-[r:RELATED_TO {document: '2'}]->() RETURN r LIMIT 1")

    for command in OTHER_COMMANDS:
        assert "Run `elgraph upgrade`" in elgraph(home, None, command, code=1), command
    with pytest.raises(KnowledgeBaseError, match="Run `elgraph upgrade`"):
        Linker.open(home)

    assert java.is_alive(old_server)
    told = elgraph(home, None, "upgrade")
    assert "`elgraph train --tune` again" in told and "next `elgraph ingest`" in told
    assert "types may be missing" in told
    live = home.live()
    assert list(home.builds.iterdir()) == [live.path] and not java.is_alive(old_server)
    settings = json.loads((live.models / "models.json").read_text())["settings"]
    assert (settings["name"], settings["scorer_mentions"]) == ("quick", 200)
    assert_links(home, None)
    assert (own_entities(home, None), saved_documents(home, None)) == (OWN, documents)
    assert old_recipes_answers() == answers
    assert_has_the_types_of_its_links(home, None)
    assert cypher(home, None, "MATCH (m:Mention) RETURN DISTINCT m.type, m.entity_id") == [(None, None)]
    made = "MATCH (p:Probe)-[r]->(a:ElgraphEntity) RETURN p {.*}, r {.*}, a.title, a.note"
    assert cypher(home, None, made) == [({"code": 4}, {"year": 1965}, "Mars", "Red")]
    related = "MATCH (a)-[r:RELATED_TO]->(b:ElgraphEntity) RETURN a.title, r {.*}, b.title"
    assert cypher(home, None, related) == [("Mars", {"by": "hand"}, "Zorblax Labs")]

    assert "`elgraph train --tune` again" in elgraph(home, None, "upgrade") and home.live() == live

    # The old backup has a page's description, and a link whose target is gone.
    (tmp_path / "backup.jsonl").write_text("".join(backup))
    elgraph(home, None, "remove Venus")
    assert "--if-page-exists extend" in elgraph(home, None, "add backup.jsonl", code=1)
    elgraph(home, None, "add backup.jsonl --if-page-exists extend")
    restored = [json.loads(line) for line in elgraph(home, None, "own").splitlines()]
    assert [row["same_as"] for row in restored] == ["NIL", "Venus", "Zinc", "NIL"]
    assert all(row.items() >= json.loads(line).items() for row, line in zip(restored, backup, strict=True))


def test_a_moved_home_on_the_users_server_survives_kills(home, release, user_server, user_cypher, tmp_path):
    def size():
        return user_cypher("RETURN COUNT { () }, COUNT { ()-[:RELATED_TO]->() }")[0].values()

    nodes, related = size()
    waiting = f"ingest {write_dump(tmp_path, 2).name} --workers 1 --no-train"
    release.run(home, user_server, TRAINED, ADD, SAVE, waiting)
    for dump in tmp_path.glob("*.xml"):
        dump.unlink()
    home = Home.at(home.path.rename(tmp_path / "moved"))
    old, documents = home.live(any_format=True), saved_documents(home, user_server)
    assert size()[1] > related and len(list(home.builds.iterdir())) == 2
    cypher(home, user_server, "MATCH (e:Entity {title: 'Mars', build: $build}) CREATE (:Lander)-[:ON]->(e)")

    copy_shards, entered = "elgraph.build.upgrade:sync_folder", []
    stages = [copy_shards, TABLES, GRAPH, "scorer", CARRY_OVER, SWITCH, DROP_OLD_GRAPH]
    # The first graph to be dropped is that of the waiting build.
    for stage in [DROP_OLD_GRAPH, *stages]:
        if stage == CARRY_OVER:
            release.run(home, user_server, "saved list")  # The old version works until the switch.
        code, passed, error = run_into(kill, stage, upgrade, home, user_server)
        assert (code, error) == (-signal.SIGKILL, None), stage
        assert saved_documents(home, user_server) == documents
        entered += [each for each in passed if each in stages]
    assert entered[1:] == sorted(entered[1:], key=stages.index)

    live, notes = upgrade(home, user_server)
    assert list(home.builds.iterdir()) == [live.path] and not any("tune" in note for note in notes)
    assert_links(home, user_server)
    assert (own_entities(home, user_server), saved_documents(home, user_server)) == (OWN, documents)
    assert live.summary["sources"] == old.summary["sources"]
    # Beside the new graph, there are only the user's node and the stand-in that it is tied to.
    assert size() == [nodes + node_count(user_cypher, home, live) + 2, related]
    assert user_cypher("MATCH (:Lander)-[:ON]->(e) RETURN e.title")[0][0] == "Mars"


def test_old_pages_give_types_by_their_titles_and_a_new_dump_by_its_categories(
    home, release, user_server, tmp_path
):
    def types():
        return dict(cypher(home, user_server, "MATCH (e:Entity {build: $build}) RETURN e.title, e.type"))

    (dump,) = tmp_path.glob("*.xml")
    text = dump.read_text().replace("Halley Comet", "Lake Halley")
    dump.write_text(text.replace("'''Zinc'''", "[[Category:1999 films]] '''Zinc'''"))
    release.run(home, user_server, TRAINED)
    kept = dump.rename(tmp_path / "kept.xml")
    upgrade(home, user_server)
    assert types()["Lake Halley"] == "place" and None not in types().values() and types()["Zinc"] != "work"
    ingest(home, kept, user_server)
    assert (types()["Lake Halley"], types()["Zinc"]) == ("place", "work")


def test_an_untrained_copy_leaves_the_originals_graph_until_it_is_dropped(
    home, release, user_server, user_cypher, tmp_path
):
    release.run(home, user_server, UNTRAINED, ADD)
    old, copy = home.live(any_format=True), Home.at(shutil.copytree(home.path, tmp_path / "copy"))
    nodes = node_count(user_cypher, home, old)
    assert f"`elgraph db drop {old.id}`" in elgraph(copy, user_server, "upgrade")
    assert copy.live().models is None and own_entities(copy, user_server) == OWN
    assert node_count(user_cypher, home, old) == nodes > 0
    shutil.rmtree(home.path)
    elgraph(copy, user_server, f"db drop {old.id} --yes")
    assert node_count(user_cypher, copy, old) == 0 and own_entities(copy, user_server) == OWN


def test_without_its_shards_a_home_takes_a_dump_and_without_its_graph_nothing(
    home, release, user_server, user_cypher, tmp_path
):
    release.run(home, user_server, UNTRAINED, ADD)
    old, pointer = home.live(any_format=True), home.pointer.read_bytes()
    user_cypher("MATCH (n:ElgraphBuild {build: $id}) SET n.build = 'hidden'", id=old.id)
    assert "cannot be read, so no new build goes live" in elgraph(home, user_server, "upgrade", code=1)
    user_cypher("MATCH (n:ElgraphBuild {build: 'hidden'}) SET n.build = $id", id=old.id)

    (shard,) = old.shards.glob("pages-*")
    shard.write_bytes(shard.read_bytes()[:-9])
    assert "Run `elgraph ingest SOURCE` instead" in elgraph(home, user_server, "upgrade", code=1)
    assert (home.pointer.read_bytes(), list(home.builds.iterdir())) == (pointer, [old.path])
    new = ingest(home, write_dump(tmp_path, 2), user_server, train=False)
    assert list(home.builds.iterdir()) == [new.path] and node_count(user_cypher, home, old) == 0
    assert own_entities(home, user_server) == OWN


@pytest.mark.parametrize(("stored", "used"), [(0.1, 0.07), (0.3, 0.3)])
def test_a_fitted_setting_comes_along_only_if_the_user_chose_it(tmp_path, monkeypatch, stored, used):
    monkeypatch.setitem(_PRESETS["quick"], "namesake_share", 0.07)
    fields = {"name": "quick", "scorer_mentions": 200, "namesake_share": stored}
    (tmp_path / "models.json").write_text(json.dumps({"settings": fields}))
    settings = _old_settings(Build("old", tmp_path, models=tmp_path, format=1))
    assert (settings.scorer_mentions, settings.namesake_share) == (200, used)


@pytest.mark.parametrize("command", [*OTHER_COMMANDS, "demo", "upgrade"])
def test_a_later_format_is_refused_by_every_command(home, command):
    for each in (home, Home(home.path / "demo")):
        each.path.mkdir()
        each.pointer.write_text('{"format": 99}')
    assert "Install a newer elgraph" in elgraph(home, None, command, code=1)
    assert not home.builds.exists()
