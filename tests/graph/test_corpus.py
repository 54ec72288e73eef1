import random
from collections import Counter
from contextlib import closing
from functools import partial

import pytest
from corpus_helpers import assert_is_sound, drawn, remove_corpus, stored_records
from neo4j_fixtures import node_count

from elgraph.errors import KnowledgeBaseError
from elgraph.graph.carry_over import carry_over, copy_ahead, settle
from elgraph.graph.corpus.records import Mention, Passage, Record, Target
from elgraph.graph.corpus.size import corpus_size, edit_corpus
from elgraph.graph.corpus.stored import delete_documents
from elgraph.graph.corpus.storing import CorpusWriter, Outcome
from elgraph.graph.corpus.unknown import description
from elgraph.graph.hand_made.id_table import IdTable
from elgraph.graph.hand_made.search import find_hand_made
from elgraph.graph.loading import drop_graph
from elgraph.graph.own_entities import OwnEntity, add_entities, remove_entities
from elgraph.home import Home
from elgraph.progress import Progress

KEYS = ["wiki:Sun", "wiki:Venus", "nil:zorbl", "nil:quux"]


def record(graph, id_, *passages, **meta):
    """Each passage is its text and the keys that it mentions."""
    made, start = [], 0
    for text, *keys in passages:
        pages = graph.find([key.partition(":")[2] for key in keys])
        mentions = []
        for at, key in enumerate(keys):
            name = key.partition(":")[2]
            target = Target(key, name, pages[name].qid if name in pages else None)
            mentions.append(Mention(at, at + 1, name, 0.5, "place", None, target))
        made.append(Passage(text, start, start + len(text), mentions))
        start += len(text)
    text = "".join(each.text for each in made)
    content = {"text": text, "markup": None, "spans": None, "meta": None, "digest": repr((text, meta))}
    state = dict.fromkeys(["path", "place", "source"]) | {"options": "{}", "version": "1"}
    content |= {f"meta_{name}": value for name, value in meta.items()}
    return Record(id_, content, state | {"change": repr(passages)}, made)


def store(graph, *records):
    return edit_corpus(graph, partial(CorpusWriter(graph).store, records=records))


@pytest.fixture
def graph(tiny_user_graph, snapshot):
    before = snapshot(tiny_user_graph)
    yield tiny_user_graph
    remove_corpus(tiny_user_graph)
    assert snapshot(tiny_user_graph) == before


def test_after_any_writes_and_deletions_the_graph_holds_just_the_last_of_each_document(graph):
    pick, expected = random.Random(0), {}
    for _ in range(25):
        records = [
            record(
                graph,
                id_,
                *(
                    (pick.choice("aab"), *pick.choices(KEYS, k=pick.randrange(3)))
                    for _ in range(pick.randrange(4))
                ),
                **dict.fromkeys(pick.sample("xy", pick.randrange(2)), 1),
            )
            for id_ in pick.sample("pqrs", 2)
        ]
        outcomes = [
            Outcome.ADDED
            if (old := expected.get(new.id)) is None
            else Outcome.UPDATED
            if old.content != new.content
            else Outcome.RELINKED
            if old.passages != new.passages
            else Outcome.UNCHANGED
            for new in records
        ]
        assert store(graph, *records) == outcomes
        expected |= {each.id: each for each in records}
        if pick.random() < 0.3:
            assert delete_documents(graph, [expected.pop(records[0].id).id]) == 1
        assert stored_records(graph) == expected
        assert_is_sound(graph)


def test_the_mentions_of_a_removed_entity_wait_for_its_return(graph):
    acme = OwnEntity("Acme", id="7")
    add_entities(graph, [acme])
    store(graph, record(graph, "d", ("a", "id:7", "id:7")))
    remove_entities(graph, ["7"])
    assert drawn(graph) == {("d", "UnknownEntity", "Acme"): 2}
    add_entities(graph, [acme])
    assert drawn(graph) == {("d", "Entity", "Acme"): 2}
    add_entities(graph, [OwnEntity("Acme", id="7", same_as="Sun")])
    assert drawn(graph) == {("d", "Entity", "Sun"): 2}
    remove_entities(graph, ["7"])
    assert drawn(graph) == {("d", "Entity", "Sun"): 2}
    assert_is_sound(graph)


@pytest.mark.parametrize(
    ("key", "fullest", "others"),
    [
        (
            "nil:david-hicks",
            "David Hicks",
            ["Mr Hicks", "Hicks", "DAVID HICKS", "David Hicks's", "Sir David Hicks"],
        ),
        ("nil:world-trade-body", "World Trade Body", ["WTB", "the World Trade Body"]),
        ("nil:иван-зорбл", "Иван Зорбл", ["Иваном Зорблом", "Зорбл"]),
    ],
)
def test_an_unknown_entity_has_its_fullest_name_however_rare_that_is(key, fullest, others):
    mentions = [(fullest, "place"), *[(other, "person") for other in others] * 2]
    assert description(key, others[0], mentions) == (fullest, "person")


def test_a_corpus_of_a_later_format_is_neither_read_nor_changed(graph):
    stamp = "MATCH (n:ElgraphBuild {owner: $owner, build: $build}) SET n.corpus_format = $format"
    graph.connection.run(stamp, format=2)
    for use in (corpus_size, lambda graph: store(graph, record(graph, "d"))):
        with pytest.raises(KnowledgeBaseError, match="Install a newer elgraph"):
            use(graph)
    graph.connection.run(stamp, format=1)


def test_the_corpus_and_what_hangs_on_it_go_to_a_new_dump_on_another_server_and_on_to_the_next(
    tiny_local_graph, tiny_wiki, user_server, user_cypher, tmp_path
):
    old, home, quiet = tiny_local_graph, Home.at(tmp_path), Progress(enabled=False)
    add_entities(old, [OwnEntity("Acme")])
    first = ("a", "wiki:Sun", "wiki:Kiev", "wiki:Venus"), ("b", "own:Acme", "nil:zorbl")
    store(old, record(old, "d", *first, day=1), record(old, "gone", ("c", "nil:quux")))
    with closing(IdTable()) as nodes, closing(IdTable()) as relationships:
        find_hand_made(old.connection, nodes, relationships)
        assert [*nodes.batches(), *relationships.batches()] == []
    old.connection.run(
        "MATCH (d:Document {id: 'd'})<--(c:Chunk {index: 1})-->(n:UnknownEntity) "
        "SET d:Starred, c.embedding = [0.5], n.note = 'ask' CREATE (:Desk)-[:READS {since: 1}]->(c)"
    )

    def additions(graph):
        found = (
            "MATCH (d:Starred {build: $build})<--(c:Chunk)-->(n:UnknownEntity), (:Desk)-[r:READS]->(c) "
            "RETURN d.id, d.meta_day, c.embedding, n.note, r.since"
        )
        return list(map(tuple, graph.connection.read(found)))

    first_wiki = type(tiny_wiki)()
    first_wiki.qids = {"The Sun": tiny_wiki.entity("Sun")[3]}
    first_wiki.rename("Sun", "The Sun", leave_redirect=False)
    first_wiki.rename("Kiev", "Kyiv", leave_redirect=True)
    first_wiki.rename("Venus", "Aphrodite", leave_redirect=False)
    try:
        with first_wiki.load(home, user_server) as new:
            copy_ahead(old, new, quiet)
            delete_documents(old, ["gone"])
            store(old, record(old, "late", ("e", "wiki:Sun")))
            carry_over(old, new)
            settle(new, quiet)
            same = {("d", "Entity", "Acme"): 1, ("d", "UnknownEntity", "zorbl"): 1}
            suns = {(id_, "Entity", "The Sun"): 1 for id_ in ("d", "late")}
            assert drawn(new) == same | suns | {
                ("d", "Entity", "Kyiv"): 1,
                ("d", "UnknownEntity", "Venus"): 1,
            }
            assert additions(new) == [("d", 1, [0.5], "ask", 1)]
            assert_is_sound(new)

            first_wiki.rename("Aphrodite", "Venus", leave_redirect=False)
            with first_wiki.load(home, user_server) as newest:
                carry_over(new, newest)
                drop_graph(home, new.build, user_server, newest.build)
                assert Counter(kind for _, kind, _ in drawn(newest)) == {"Entity": 5, "UnknownEntity": 1}
                assert additions(newest) == [("d", 1, [0.5], "ask", 1)]
                assert node_count(user_cypher, home, new.build) == 0
                assert user_cypher("MATCH (n:Chunk) WHERE n.build IS NULL RETURN n") == []
                assert_is_sound(newest)
    finally:
        for run in (old.connection.run, user_cypher):
            run("MATCH (n:Desk) DETACH DELETE n")
        old.connection.run("MATCH (n:UnknownEntity) REMOVE n.note")
        remove_corpus(old)
