"""What the user makes in our server with Cypher, carried to a server that already holds other data."""

import random
from collections import Counter
from contextlib import closing
from functools import partial

import neo4j
import pytest
from neo4j_fixtures import TinyWiki, remove_all

from elgraph.errors import DatabaseError
from elgraph.graph import carry_over as carrying
from elgraph.graph.bolt import Connection
from elgraph.graph.carry_over import carry_over, settle
from elgraph.graph.corrections import Correction, add_corrections
from elgraph.graph.hand_made import copying, id_table, search, values
from elgraph.graph.loading import drop_graph
from elgraph.graph.own_entities import OwnEntity, add_entities, remove_entities
from elgraph.graph.saved import delete_documents, save_document
from elgraph.graph.schema import node_marks
from elgraph.home import Home
from elgraph.progress import Progress

VALUES = """{
  text: 'é\\u0000😀', none: '', flag: false, least: -9223372036854775808, whole: 1.0, list: [1.5, 1.0 / 0],
  empty: [], words: ['a', ''], bytes: $bytes, `odd ``key.$x`: 1, ides: date('-0044-03-15'),
  days: [date('+12000-01-01'), date('2026-02-28')], local: localdatetime('0000-01-01T00:00:00.000000001'),
  twice: datetime('2020-10-25T02:30+01:00[Europe/Berlin]'), clock: time('10:00+01:02:03'),
  old: [datetime('1800-01-01T00:00[Europe/Berlin]')], noon: localtime('12:00:00.123456789'),
  span: duration({months: -14, days: 3, seconds: -1, nanoseconds: 5}), spans: [duration('P1D')],
  place: point({latitude: 1.5, longitude: 2.5, height: 3}), places: [point({x: 1, y: 2})]}"""
ODD_NAMES = ["a b", "`) DETACH DELETE n //", "x:y|z", "\\u0060", "\\\\u0060\\", "家😀", "$(name)"]
NAME = "coalesce({0}.name, {0}.title, {0}.key, {0}.text, {0}.wiki, {0}.id, {0}.json)".format


def everything(run):
    """A whole server by element id, with values as Neo4j prints them."""
    shown = "[k IN keys(x) | [k, valueType(x[k]), [v IN [] + x[k] | toString(v)]]]"
    nodes = run(f"MATCH (x) RETURN elementId(x), labels(x), {NAME('x')}, {shown}")
    edges = run(f"MATCH (a)-[x]->(b) RETURN elementId(x), [type(x)], [{NAME('a')}, {NAME('b')}], {shown}")
    return {id_: repr((sorted(kind), name, sorted(rest))) for id_, kind, name, rest in nodes + edges}


def added(before, run):
    now = everything(run)
    return Counter(shown for id_, shown in now.items() if id_ not in before)


def index_names(run):
    return {name for (name,) in run("SHOW INDEXES YIELD name")}


def restoring(server):
    """Cypher on a server, from which all that is new is deleted afterwards."""
    with closing(Connection(server, {})) as connection:
        run = connection.run
        ids = list(everything(run))
        indexes = index_names(run)
        yield run
        run("MATCH ()-[r]->() WHERE NOT elementId(r) IN $ids DELETE r", ids=ids)
        run("MATCH (n) WHERE NOT elementId(n) IN $ids DELETE n", ids=ids)
        for name in index_names(run) - indexes:
            if not name.startswith("elgraph_"):
                run("DROP CONSTRAINT $name IF EXISTS", name=name)
                run("DROP INDEX $name IF EXISTS", name=name)


@pytest.fixture
def theirs(user_server):
    yield from restoring(user_server)


@pytest.fixture
def ours(tiny_local_graph):
    yield from restoring(tiny_local_graph.connection.server)


@pytest.fixture
def old(tiny_local_graph, tiny_document, ours, snapshot):
    before = snapshot(tiny_local_graph)
    add_entities(
        tiny_local_graph, [OwnEntity("Acme", "A firm.", ("Helios",), ("Venus",), "https://example.org")]
    )
    save_document(tiny_local_graph, tiny_document)
    yield tiny_local_graph
    ours("MATCH (n) REMOVE n:Starred, n.note, n.since")
    ours("MATCH ()-[r]->() WHERE r.mine DELETE r")
    ours("MATCH (n) WHERE n.build IS NULL DETACH DELETE n")
    delete_documents(tiny_local_graph, ["sky"])
    remove_all(tiny_local_graph)
    assert snapshot(tiny_local_graph) == before


@pytest.fixture
def bare(tiny_local_graph):
    """Without own entities and documents, which take most of the time of a copy."""
    return tiny_local_graph


@pytest.fixture
def load(theirs, user_server, tmp_path):
    graphs = []

    def load_wiki(wiki=None):
        graphs.append((wiki or TinyWiki()).load(Home.at(tmp_path), user_server))
        return graphs[-1]

    yield load_wiki
    for graph in graphs:
        graph.close()


def move(old, new):
    carry_over(old, new)
    settle(new, Progress())


def test_a_graph_that_only_elgraph_wrote_has_nothing_hand_made(old):
    """It fails if a label, property or type of ours is missing from `KINDS`."""
    remove_all(old)
    add_entities(
        old,
        [
            OwnEntity(
                "Acme", "A firm.", ("Sun",), ("Sun",), "https://example.org", "1", "firm", meta={"a": 1}
            ),
            OwnEntity("Vesper", same_as="Venus"),
        ],
    )
    add_corrections(old, [Correction("Sol", "Sun", near=["sky"])])
    with closing(id_table.IdTable()) as nodes, closing(id_table.IdTable()) as relationships:
        search.find_hand_made(old.connection, nodes, relationships)
        assert [*nodes.batches(), *relationships.batches()] == []


def test_the_search_streams_and_reads_none_of_the_dumps_relationships(old):
    def steps(statement):
        pending = [driver.execute_query(f"EXPLAIN {statement}").summary.plan]
        for step in pending:
            pending += step.get("children", [])
        return " ".join(step["operatorType"] for step in pending)

    server = old.connection.server
    with neo4j.GraphDatabase.driver(server.uri, auth=(server.username, server.password)) as driver:
        for statement in (search.NODES, search.of_types(["STORED_AS"]), search.UNUSUAL_COUNTS):
            assert not any(step in steps(statement) for step in ("Eager", "Expand", "AllRelationshipsScan"))


def test_any_graph_arrives_once_and_whole_wherever_a_copy_is_cut_short(old, ours, theirs, load, monkeypatch):
    before, pick = everything(ours), random.Random(11)
    ours(
        f"CREATE (n:Entity:Document {VALUES})-[:LINKS_TO {VALUES}]->(n) SET n.name = 'values'",
        bytes=b"\0\xff",
    )
    ours("CREATE (:Entity {title: 'Sun'}), (:Entity {title: 'Sun'}), (:ElgraphEntity {title: 'Venus'}), ()")
    nodes = [{"name": f"mine {n}", "labels": pick.sample(ODD_NAMES, pick.randrange(3))} for n in range(12)]
    ours("UNWIND $nodes AS node CREATE (:$(node.labels) {name: node.name})", nodes=nodes)
    everyone = [id_ for (id_,) in ours(f"MATCH (n) RETURN elementId(n) ORDER BY {NAME('n')}, labels(n)")]
    mine = [id_ for id_ in everyone if id_ not in before]
    edges = [[id_, pick.choice(everyone), pick.choice(ODD_NAMES)] for id_ in everyone]
    for id_ in mine:
        edges += [[*pick.sample([id_, pick.choice(everyone)], 2), pick.choice(["FACT", "CANDIDATE"])]] * 2
    ours(
        "UNWIND $edges AS edge MATCH (a), (b) WHERE elementId(a) = edge[0] AND elementId(b) = edge[1] "
        "CREATE (a)-[:$(edge[2]) {mine: true}]->(b)",
        edges=edges,
    )
    ours(
        "MATCH (a:ElgraphEntity {title: 'Sun'}), (b:ElgraphEntity {title: 'Metal'}), (d:ElgraphDocument) "
        "CREATE (a)-[:RELATED_TO {mine: true}]->(b), (a)-[:REFERS_TO {mine: true}]->(b), "
        "(a)-[:DESCRIBES {mine: true}]->(d), (d)-[:LINKS_TO {mine: true}]->(b)"
    )
    made = added(before, ours)

    theirs("CREATE (:`a b` {name: 'mine 1'})-[:FACT]->(:Entity {title: 'Sun', elgraph_was: 'ElgraphEntity'})")
    already = everything(theirs)
    new = load()
    monkeypatch.setattr(id_table, "_BATCH", 40)
    monkeypatch.setattr(values, "_BATCH_CHARACTERS", 3000)
    write = copying._write

    def dying_after(last, graph, statement, rows):
        written = write(graph, statement, rows)
        if rows and statement is last:
            raise KeyboardInterrupt
        return written

    for last in (copying._ADD_TO_NODES, copying._CREATE_RELATIONSHIPS):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(copying, "_write", partial(dying_after, last))
            carry_over(old, new)
    move(old, new)
    assert everything(theirs).items() >= already.items()
    assert theirs("MATCH (n:ElgraphCopy) RETURN n") == []

    drop_graph(new.home, new.build, new.connection.server)
    # Our nodes that are tied outlive their build, and show where each relationship led.
    kept = Counter({shown: n for shown, n in added(already, theirs).items() if "elgraph_was" not in shown})
    assert kept == made


def test_ties_follow_titles_and_come_back_with_them(old, ours, theirs, load, tiny_wiki, capsys):
    add_entities(old, [OwnEntity("Pluto")])
    ours(
        "CREATE (me:Me) WITH me MATCH (e:ElgraphEntity) "
        "WHERE e.title IN ['Kiev', 'Metal', 'NASA', 'Sun', 'Venus', 'Acme', 'Pluto'] "
        "CREATE (me)-[:LIKES {was: e.title}]->(e) SET e:Starred, e.note = 'On ' + e.title"
    )
    ours(
        "MATCH (m:Mention {text: 'Venus'})<--(d) "
        "SET m.note = 'Checked', d:Starred, d.since = date('-0001-01-01')"
    )
    remove_entities(old, ["Pluto"])
    tiny_wiki.rename("Kiev", "Kyiv", leave_redirect=True)
    tiny_wiki.rename("Metal", "Alloy", leave_redirect=False)
    tiny_wiki.rename("NASA", "Agency", leave_redirect=False)
    tiny_wiki.redirects |= {"NASA": "Venus", "Acme": "Sun"}
    tiny_wiki.links["Pluto"] = ["Sun"]

    def likes():
        rows = theirs("MATCH (:Me)-[r]->(e:Entity:Starred) RETURN r.was, [e.title, e.build, e.note]")
        return dict(map(tuple, rows))

    new = load(tiny_wiki)
    build = node_marks(new.home, new.build)["build"]
    ours("MATCH (e:ElgraphEntity {title: 'Thermometer'}) SET e:Starred, e.note = 'Deleted before the rerun'")
    carry_over(old, new)
    ours("MATCH (e:ElgraphEntity {title: 'Thermometer'}) REMOVE e:Starred, e.note")
    move(old, new)
    assert "(nodes: 1, relationships: 7, stand-ins: 3)" in capsys.readouterr().err
    assert likes() == {
        "Kiev": ["Kyiv", build, "On Kiev"],
        "Metal": ["Metal", None, "On Metal"],
        "NASA": ["Venus", build, "On Venus"],
        "Pluto": ["Pluto", None, "On Pluto"],  # The new page is another Pluto than the one that was removed.
        **{title: [title, build, f"On {title}"] for title in ("Sun", "Venus", "Acme")},
    }
    assert theirs("MATCH (e {title: 'Thermometer'}) WHERE e:Starred OR e.note IS NOT NULL RETURN e") == []
    noted = "MATCH (d:ElgraphDocument:Starred)-->(m {note: 'Checked'}) RETURN [toString(d.since), m.start]"
    assert theirs(noted)[0][0] == ["-0001-01-01", 12]

    # The month after: the stand-ins are put on our server as the copy made them, and both titles are back.
    stand_ins = theirs(
        "MATCH (n:Starred) WHERE n.build IS NULL AND n.own_key IS NULL RETURN labels(n), properties(n)"
    )
    assert sorted(properties["note"] for _, properties in stand_ins) == ["On Metal", "On NASA"]
    theirs("MATCH (n:Me|Starred) DETACH DELETE n")
    ours("MATCH (n:Me) DETACH DELETE n")
    ours("MATCH (n:Starred) REMOVE n:Starred, n.note")
    for labels, properties in stand_ins:
        ours("CREATE (:Me)-[:LIKES {was: $p.title}]->(n:$($labels) $p)", labels=labels, p=properties)
    new = load()
    move(old, new)
    build = node_marks(new.home, new.build)["build"]
    assert likes() == {title: [title, build, f"On {title}"] for title in ("Metal", "NASA")}


def test_indexes_come_along_but_no_constraint_binds_what_was_on_the_server(bare, ours, theirs, load, capsys):
    theirs("CREATE (:Client {name: 'Ann'})")
    theirs("CREATE INDEX taken FOR (n:Client) ON (n.age)")
    theirs("CREATE INDEX alike FOR (n:Memo) ON (n.day)")
    ours("CREATE (:Memo {text: 'A slow comet', code: 1}), (:Client {name: 'Bo'})")
    for statement in (
        "FULLTEXT INDEX words FOR (n:Memo) ON EACH [n.text] "
        "OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}}",
        "VECTOR INDEX meaning FOR (n:Memo) ON n.vector OPTIONS {indexConfig: {`vector.dimensions`: 3}}",
        "TEXT INDEX `odd `` name` FOR ()-[r:`a `` b`]-() ON (r.`c d`)",
        "INDEX days FOR (n:Memo) ON (n.day)",
        "INDEX taken FOR (n:Memo) ON (n.author)",
        "CONSTRAINT codes FOR (n:Memo) REQUIRE n.code IS UNIQUE",
        "CONSTRAINT clients FOR (n:Client) REQUIRE n.name IS UNIQUE",
        "CONSTRAINT documents FOR (n:Document) REQUIRE n.id IS UNIQUE",
    ):
        ours(f"CREATE {statement}")
    new = load()
    before = index_names(theirs)
    carry_over(bare, new)
    record = carrying.unsettled_file(new.build).read_bytes()
    for _ in range(2):  # as after a kill just before the end
        carrying.unsettled_file(new.build).write_bytes(record)
        settle(new, Progress())
    assert index_names(theirs) - before == {"words", "meaning", "odd ` name", "codes"}
    theirs("CALL db.awaitIndex('words')")
    assert len(theirs("CALL db.index.fulltext.queryNodes('words', 'comets')")) == 1
    (file,) = new.home.path.glob("*.cypher")
    assert [line.split("`")[1] for line in file.read_text().splitlines()] == ["clients", "documents", "taken"]
    assert str(file) in capsys.readouterr().err


def test_a_copy_that_is_refused_or_whose_build_is_dropped_leaves_nothing(
    bare, ours, theirs, load, monkeypatch
):
    monkeypatch.setattr(id_table, "_BATCH", 1)
    ours("MATCH (e:ElgraphEntity {title: 'Sun'}) CREATE (:Me)-[:LIKES]->(e), (:Client {name: 'Ann'}), (:Me)")
    theirs("CREATE (:Client {name: 'Ann'})")
    theirs("CREATE CONSTRAINT clients FOR (n:Client) REQUIRE n.name IS UNIQUE")
    before, new = everything(theirs), load()
    with pytest.raises(DatabaseError, match=r"could not be copied.*Client.*Ann"):
        carry_over(bare, new)
    assert theirs("MATCH (n:Me) RETURN n") == []
    theirs("DROP CONSTRAINT clients")
    carry_over(bare, new)
    drop_graph(new.home, new.build, new.connection.server)
    assert everything(theirs) == before


def test_what_is_written_during_the_copy_is_not_lost(bare, ours, theirs, load, monkeypatch):
    copy, late = carrying.copy_hand_made, [1, 2, 3, 4]

    def copy_then_write(*graphs):
        made = copy(*graphs)
        if late:
            ours("CREATE (:Me {late: $late})", late=late.pop())
        return made

    monkeypatch.setattr(carrying, "copy_hand_made", copy_then_write)
    new = load()
    with pytest.raises(DatabaseError, match="keeps writing"):
        carry_over(bare, new)
    move(bare, new)
    assert sorted(number for (number,) in theirs("MATCH (n:Me) RETURN n.late")) == [1, 2, 3, 4]
