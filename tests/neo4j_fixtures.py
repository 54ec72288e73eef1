"""Real Neo4j servers for tests, and small tables to load into them."""

import math
import re
import secrets
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from elgraph.documents import Candidate, Link, Relation
from elgraph.formats.linked_document import LinkedDocument
from elgraph.graph.bolt import Connection
from elgraph.graph.connection import ServerSettings, open_graph
from elgraph.graph.corrections import list_corrections, remove_corrections
from elgraph.graph.loading import load_graph
from elgraph.graph.own.names import rows_named
from elgraph.graph.own_entities import list_own, remove_entities
from elgraph.graph.saved import delete_documents, list_documents
from elgraph.graph.schema import node_marks
from elgraph.graph.server.local_server import LocalServer
from elgraph.home import Build, Home
from elgraph.progress import Progress
from elgraph.wiki.names import name_hash, name_key, via_bits

# Java's built-in web server, on an empty folder, starts at once and stands in for any job that takes long.
ENDLESS_JAVA = ["-m", "jdk.httpserver", "-b", "127.0.0.1", "-p", "0", "-d", "web"]


class Neo4j526(LocalServer):
    """The long-term support release, standing where a user's server would."""

    lock_file = Path(__file__).parent / "graph/server/neo4j-5.26.lock"
    main_class = "org.neo4j.server.CommunityEntryPoint"

    def settings(self, ports):
        unknown = ("fleet", "x_forward", "shutdown", "default_language")
        return {k: v for k, v in super().settings(ports).items() if not any(word in k for word in unknown)}

    @classmethod
    def running(cls, folder):
        server = cls(Home.at(folder), Build("user", folder))
        server.clear()
        try:
            status = server.start()
            yield ServerSettings(status.uri, status.username, status.password, "neo4j")
            psutil.Process(status.pid).kill()  # A clean stop of this release takes ten seconds.
        finally:
            server.stop()


def edges_of(graph):
    """The wiki's links and facts as (relation, source, target)."""
    rows = graph.connection.read(
        "MATCH (a:ElgraphEntity {owner: $owner, build: $build})-[r:LINKS_TO|FACT]->(b:ElgraphEntity) "
        "RETURN coalesce(r.relation, type(r)), a.id, b.id"
    )
    return sorted(map(tuple, rows))


class TinyWiki:
    """A few pages as plain Python values: the source of a build's tables, and the oracle for its graph."""

    def __init__(self):
        self.links = {
            "Mercury (planet)": ["Sun", "Venus", "NASA"],
            "Mercury (element)": ["Metal"],
            "Venus": ["Sun", "Mercury (planet)", "NASA"],
            "Sun": ["Venus", "Mercury (planet)"],
            "NASA": ["Venus", "Mercury (planet)", "Sun"],
            "Metal": ["Mercury (element)", "Sun"],
            "Thermometer": ["Mercury (element)", "Metal", "Venus"],
            "Kiev": ["São Paulo"],
            "O'Neil \"`}) DETACH DELETE n //\\ <b>😀": ["Kiev"],
        }
        self.qids = None  # by title; by default each page has one that is made from its id
        self.redirects = {"Quicksilver": "Mercury (element)", "Sol": "Sun"}
        self.facts = [
            ("Venus", "orbits", "Sun"),
            ("Mercury (planet)", "orbits", "Sun"),
            ("Metal", "see", "Sun"),
        ]
        # name, title, count, lower, upper, via; best first
        self.names = [
            ("Mercury", "Mercury (planet)", 7, 0, 1, "anchor,disambiguation,base"),
            ("Mercury", "Mercury (element)", 5, 4, 0, "anchor,base"),
            ("Mercury", "Thermometer", 0, 0, 0, "acronym"),
            ("Quicksilver", "Mercury (element)", 0, 0, 0, "redirect"),
            ("Sun", "Sun", 2_000_000, 300, 2, "title,anchor"),
            ("Venus", "Venus", 4, 0, 0, "title,anchor"),
        ]

    @property
    def titles(self):
        """In the order of their ids."""
        return sorted({*self.links, *(title for targets in self.links.values() for title in targets)})

    def id(self, title):
        return self.titles.index(title)

    def inlinks(self, title):
        return {source for source, targets in self.links.items() if title in targets}

    def packed_inlinks(self, title):
        return np.array(sorted(self.id(s) * 2654435761 % 2**32 for s in self.inlinks(title)), "<u4").tobytes()

    def milne_witten(self, first, second):
        x, y = self.inlinks(first), self.inlinks(second)
        if not x & y:
            return 0.0
        distance = math.log(max(len(x), len(y)) / len(x & y)) / math.log(
            len(self.links) / min(len(x), len(y))
        )
        return min(1.0, max(0.0, 1 - distance))

    def rename(self, old, new, *, leave_redirect):
        def renamed(value):
            if isinstance(value, dict):
                return {renamed(key): renamed(item) for key, item in value.items()}
            if isinstance(value, list | tuple):
                return type(value)(map(renamed, value))
            return new if value == old else value

        vars(self).update(renamed(vars(self)))
        if leave_redirect:
            self.redirects[old] = new

    def build(self, home, *, on_local_server):
        build_id = secrets.token_hex(6)
        folder = home.builds / build_id
        build = Build(
            build_id, folder, "enwiki", "en", "https://en.wikipedia.org/wiki/", None, on_local_server
        )
        build.tables.mkdir(parents=True)

        def write(name, columns, rows):
            types = {"i": pa.int32(), "s": pa.string(), "b": pa.bool_(), "x": pa.binary(), "h": pa.uint64()}
            schema = pa.schema([(column[:-2], types[column[-1]]) for column in columns.split()])
            table = pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema)
            pq.write_table(table, build.tables / f"{name}.parquet")

        write(
            "entities",
            "id:i title:s description:s qid:s has_page:b inlink_count:i inlinks:x",
            [self.entity(title) for title in self.titles],
        )
        by_key = defaultdict(list)
        for name, title, *rest in self.names:
            by_key[name_key(name, "en")].append((self.id(title), *rest))
        write(
            "refers_to",
            "key:s entity:i count:i lower:i upper:i via:s rank:i",
            [(key, *row, rank) for key in sorted(by_key) for rank, row in enumerate(by_key[key])],
        )
        write(
            "candidates",
            "name_hash:h entity:i count:i lower:i upper:i via:i",
            [
                (name_hash(key), *counts, via_bits(*via.split(",")))
                for key in sorted(by_key, key=name_hash)
                for *counts, via in by_key[key]
            ],
        )
        write("redirects", "title:s entity:i", [(name, self.id(to)) for name, to in self.redirects.items()])
        write("links", "source:i target:i", [(s, t) for r, s, t in self.edges() if r == "LINKS_TO"])
        facts = [(s, r, t) for r, s, t in self.edges() if r != "LINKS_TO"]
        write("facts", "source:i relation:s target:i", facts)
        return build

    def entity(self, title):
        has_page = title in self.links
        description, qid = (f"About\n{title}.", f"Q{self.id(title)}") if has_page else ("", None)
        qid = qid if self.qids is None else self.qids.get(title)
        count = len(self.inlinks(title))
        return self.id(title), title, description, qid, has_page, count, self.packed_inlinks(title)

    def edges(self):
        links = [("LINKS_TO", source, target) for source in self.links for target in self.links[source]]
        facts = [(relation, source, target) for source, relation, target in self.facts]
        return sorted(
            (relation, self.id(source), self.id(target)) for relation, source, target in links + facts
        )

    def load(self, home, server):
        build = self.build(home, on_local_server=server is None)
        load_graph(home, build, server, Progress(enabled=False))
        return open_graph(home, build, server)


def meanings(graph, *keys):
    """The entities of each key that has any, as linking is given them."""
    rows, places = graph.candidates(keys)
    found = {key: rows["entity"][places == place].tolist() for place, key in enumerate(keys)}
    for key, own in zip(keys, rows_named(graph, keys), strict=True):
        found[key] += [row.id for row in own]
    return {key: entities for key, entities in found.items() if entities}


def remove_all(graph):
    """The whole catalogue, and all corrections."""
    if keys := [stored.entity.key for stored in list_own(graph)]:
        remove_entities(graph, keys)
    if list_corrections(graph):
        remove_corrections(graph, None)


def read_recipes(root):
    """The Cypher of a manual's recipes by heading, and the parameters that it gives them."""
    page = (root / "docs/recipes.md").read_text(encoding="utf-8")
    recipes = re.findall(r"^## ([^\n]+)\n.*?^```cypher\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    parameters = re.findall(r'(\w+): "(.*?)"', re.search(r"^:params .*", page, re.MULTILINE)[0])
    return dict(recipes), dict(parameters)


def node_count(run, home, build):
    return run("MATCH (n {owner: $owner, build: $build}) RETURN count(n)", **node_marks(home, build))[0][0]


@pytest.fixture
def tiny_wiki():
    return TinyWiki()


@pytest.fixture(scope="session")
def user_server(tmp_path_factory):
    """The settings of a Neo4j 5.26 that all tests share. Each home has separate nodes there."""
    yield from Neo4j526.running(tmp_path_factory.mktemp("user-server"))


@pytest.fixture(scope="session")
def user_cypher(user_server):
    """Runs a statement on the user's server, as another program would."""
    with closing(Connection(user_server, {})) as connection:
        yield connection.run


@pytest.fixture(scope="session")
def tiny_local_graph(tmp_path_factory):
    """TinyWiki on our server, in a folder whose name is awkward for Java and for the importer."""
    folder = tmp_path_factory.mktemp("local-server") / "Zoë's home (1), #2 [a]"
    folder.mkdir()
    home = Home(folder.with_name("link"))
    home.path.symlink_to(folder)
    build = TinyWiki().build(home, on_local_server=True)
    try:
        load_graph(home, build, None, Progress(enabled=False))
        with open_graph(home, build, None) as graph:
            yield graph
    finally:
        LocalServer(home, build).stop()


@pytest.fixture(scope="session")
def tiny_user_graph(tmp_path_factory, user_server):
    with TinyWiki().load(Home.at(tmp_path_factory.mktemp("home")), user_server) as graph:
        yield graph


@pytest.fixture(params=["local", "user"])
def tiny_graph(request):
    """TinyWiki on each kind of server."""
    return request.getfixturevalue(f"tiny_{request.param}_graph")


@pytest.fixture
def snapshot():
    """Gives all of a graph as a sorted list, to show that nothing changed."""

    def take(graph):
        ours = "{owner: $owner, build: $build}"
        nodes = f"MATCH (n {ours}) WHERE NOT n:ElgraphBuild RETURN labels(n), properties(n)"
        name = "coalesce({0}.title, {0}.key, {0}.text, {0}.id)".format
        links = f"MATCH (a {ours})-[r]->(b) RETURN [type(r), {name('a')}, {name('b')}], properties(r)"
        rows = [(sorted(labels), values) for labels, values in graph.connection.read(nodes)]
        rows += graph.connection.read(links)
        return sorted(
            repr((kind, sorted((k, v) for k, v in values.items() if k not in ("owner", "build"))))
            for kind, values in rows
        )

    return take


@pytest.fixture
def editable_graph(tiny_graph, snapshot):
    """`tiny_graph`, emptied of the user's data afterwards, which must leave no trace."""
    before = snapshot(tiny_graph)
    yield tiny_graph
    delete_documents(tiny_graph, [document.id for document in list_documents(tiny_graph)])
    remove_all(tiny_graph)
    assert snapshot(tiny_graph) == before


@pytest.fixture
def tiny_document():
    """A text as the linker might explain it with TinyWiki."""

    def candidate(title, score):
        return Candidate(
            title, None, None, score, 0.5, 0.25 if score > 0.1 else None, None, "", ((0, 7, 1.0),)
        )

    candidates = (candidate("Mercury (planet)", 0.75), candidate("Mercury (element)", 0.0625))
    links = (
        Link(0, 7, "Mercury", "Mercury (planet)", None, None, 0.75, candidates, "place", "Q3"),
        Link(12, 17, "Venus", "Venus", None, None, 1.0, (candidate("Venus", 1.0),), "place", "Q9"),
        Link(24, 29, "Zorbl", None, None, None, 0.5, (), "place", "nil:zorbl"),
    )
    relations = (Relation("Mercury (planet)", "Venus", 0.5), Relation("Mercury (element)", "Venus", 0.125))
    return LinkedDocument("sky", "Mercury and Venus orbit Zorbl.", links, relations)
