import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from random import Random

import pytest
from neo4j_fixtures import edges_of, meanings

from elgraph.errors import InputError, LimitError
from elgraph.formats.entity_files import backup_record, read_entities
from elgraph.formats.own_entity import LIMITS_AT_ONCE
from elgraph.graph.own import changes, writing
from elgraph.graph.own.name_filter import NameFilter
from elgraph.graph.own_entities import (
    AddSummary,
    OwnEntity,
    add_entities,
    backup,
    list_own,
    look_up,
    remove_entities,
)
from elgraph.graph.saved import save_document
from elgraph.graph.version import graph_version, recorded_version

PROJECT = OwnEntity(
    "Mercury (our project)", "A billing system.", ("Hermes", "MRC"), ("nASA", "Sol"), "https://example.org/m"
)
# For logic that is the same on every server.
on_one_server = pytest.mark.parametrize("tiny_graph", ["user"], indirect=True)


@pytest.fixture
def graph(editable_graph):
    return editable_graph


def entities(graph):
    return [stored.entity for stored in list_own(graph)]


def test_a_namesake_joins_wikipedias_candidates(graph, tiny_wiki):
    edges = edges_of(graph)
    assert add_entities(graph, [PROJECT]) == AddSummary(added=[PROJECT.title])
    (stored,) = list_own(graph)
    assert (stored.entity, stored.targets) == (PROJECT, ("wiki:NASA", "wiki:Sun"))
    names = meanings(graph, "mercury", "hermes", "mrc", "mercuryourproject")
    wikipedias = map(tiny_wiki.id, ["Mercury (planet)", "Mercury (element)", "Thermometer"])
    assert names.pop("mercury") == [*wikipedias, stored.id]
    assert list(names.values()) == [[stored.id]] * 3
    entity = look_up(graph, PROJECT.title)
    assert (entity.description, entity.url, entity.entity_id) == (
        PROJECT.description,
        PROJECT.url,
        PROJECT.title,
    )
    assert edges_of(graph) == edges


@on_one_server
def test_a_row_with_an_id_is_the_users_whatever_its_title(graph, tiny_wiki):
    first, second = OwnEntity("Sun", "A cat.", id="1", type="pet", meta={"age": 3}), OwnEntity("Sun", id="2")
    tied = OwnEntity("Space agency", id="3", type="customer", same_as=f"Q{tiny_wiki.id('NASA')}", links=["1"])
    assert add_entities(graph, [first, second, tied]) == AddSummary(["1", "2"], [], {"3": "NASA"})
    cat, nasa = look_up(graph, "1"), look_up(graph, "NASA")
    assert (cat.title, cat.entity_id, cat.type, cat.meta, cat.url) == ("Sun", "1", "pet", {"age": 3}, None)
    assert (nasa.title, nasa.entity_id, nasa.type) == ("NASA", "3", "customer") and look_up(
        graph, "3"
    ) == nasa
    assert look_up(graph, "wiki:Sun").description == "About\nSun."
    for use in (
        lambda: look_up(graph, "Sun"),
        lambda: remove_entities(graph, ["Sun"]),
        lambda: add_entities(graph, [OwnEntity("Ann", links=["Sun"])]),
    ):
        with pytest.raises(InputError, match="'1', '2'"):
            use()
    with pytest.raises(InputError, match="only one id"):
        add_entities(graph, [OwnEntity("NASA", id="4", same_as="NASA")])
    assert add_entities(graph, [replace(first, title="Tom"), second]) == AddSummary([], ["1"], {}, ["2"])
    assert look_up(graph, "Tom").id == cat.id and list(meanings(graph, "tom")) == ["tom"]
    assert remove_entities(graph, ["1", "Tom", "Sun"]) == 2


@on_one_server
def test_a_title_that_wikipedia_has_gains_aliases_but_details_need_a_choice(graph, tiny_wiki):
    sun = look_up(graph, "Sun")
    assert add_entities(graph, [OwnEntity("sol", aliases=["Helios"])]).extended == {"sol": "Sun"}
    assert meanings(graph, "sol", "helios") == {"helios": [sun.id]}
    star, cat = OwnEntity("Sun", "Our star."), OwnEntity("Venus", url="https://example.org/cat")
    with pytest.raises(InputError, match=r"'Sun', 'Venus'.*--if-page-exists"):
        add_entities(graph, [star, cat])
    add_entities(graph, [star], if_page_exists="extend")
    add_entities(graph, [cat], if_page_exists="separate")
    # Each stays what it was, with no option.
    assert add_entities(graph, [star, replace(cat, description="A cat.")]).updated == ["Venus"]
    assert look_up(graph, "Sun").description == "Our star." and look_up(graph, "own:Venus").id < 0
    assert [entity.same_as for entity in backup(graph)] == ["Sun", "NIL", "Sun"]
    remove_entities(graph, ["Sun", "sol"])
    assert look_up(graph, "Sun") == sun


@on_one_server
def test_an_addition_stays_one_when_others_are_declared_separate(graph):
    addition = OwnEntity("Sun", aliases=["Helios"])
    add_entities(graph, [addition])
    summary = add_entities(graph, [addition, OwnEntity("Venus", "A cat.")], if_page_exists="separate")
    assert summary == AddSummary(added=["Venus"], unchanged=["Sun"])
    with pytest.raises(InputError, match="until you remove it"):
        add_entities(graph, [replace(addition, description="A dog.")], if_page_exists="separate")


@on_one_server
def test_a_backup_means_what_it_meant(graph, tmp_path):
    add_entities(graph, [OwnEntity("Ann", id="1", same_as="NASA", links=["Sun"])])
    file = tmp_path / "backup.jsonl"
    # As if the page had had another title then.
    file.write_text(json.dumps(backup_record(next(backup(graph)))).replace("NASA", "Venus"))
    remove_entities(graph, ["1"])
    add_entities(graph, [OwnEntity("Sun", id="2")])
    add_entities(graph, read_entities(file))
    assert [(row.page, row.targets) for row in list_own(graph)] == [("NASA", ("wiki:Sun",)), (None, ())]


@on_one_server
def test_adding_again_does_not_draw_the_documents_that_show_the_entity_again(graph, tiny_document):
    """There may be more of them than one transaction holds."""
    add_entities(graph, [OwnEntity("Zorbl", aliases=["Zed"])])
    save_document(graph, replace(tiny_document, links=(replace(tiny_document.links[2], title="Zorbl"),)))
    mention = "MATCH (m:ElgraphMention {owner: $owner, build: $build})"
    graph.connection.run(f"{mention} SET m.seen = true")
    add_entities(graph, [OwnEntity("Zorbl", "A moon.")])
    drawn = graph.connection.read(
        f"{mention}-[:LINKED_TO]->()<-[:DESCRIBES]-(o) RETURN m.seen, o.description"
    )
    assert drawn == [(True, "A moon.")] and meanings(graph, "zed") == {}


@on_one_server
def test_a_link_keeps_its_meaning_and_outlives_its_target(graph):
    ann = OwnEntity("Ann", links=("Bob", "Sun"))
    add_entities(graph, [ann, OwnEntity("Bob", links=("Ann",))])
    add_entities(graph, [OwnEntity("Sun", id="1")])
    remove_entities(graph, ["Bob"])
    assert add_entities(graph, [ann]).unchanged == ["Ann"]
    assert next(backup(graph)).links == ("own:Bob", "wiki:Sun")


@on_one_server
def test_a_row_that_comes_again_with_an_id_gains_it(graph):
    """0.1.0 ignored ids, so its users' files do this once."""
    old = [
        OwnEntity("Ann", links=["Bob"]),
        OwnEntity("Bob", "A cook."),
        OwnEntity("Cy", "A cat."),
        OwnEntity("Sun"),
    ]
    add_entities(graph, old)
    bob = look_up(graph, "Bob")
    new = [
        replace(old[1], id="1"),
        OwnEntity("Cy", "A dog.", id="2"),
        OwnEntity("Sun", id="3", links=["Bob"]),
    ]
    assert add_entities(graph, new) == AddSummary(["2"], ["1", "3"], namesakes=["Cy"])
    assert look_up(graph, "1").id == look_up(graph, "own:Bob").id == bob.id and look_up(graph, "3").id < 0
    with pytest.raises(InputError, match="has been given the id '1'"):
        add_entities(graph, [OwnEntity("Bob")])
    add_entities(graph, [replace(new[0], title="Robert")])
    assert [(each.label, each.links) for each in backup(graph)][::4] == [("Ann", ("id:1",)), ("3", ("id:1",))]


@on_one_server
def test_a_dry_run_and_a_refused_change_change_nothing(graph, snapshot, monkeypatch):
    add_entities(graph, [PROJECT])
    before = snapshot(graph), graph_version(graph)
    rows = [PROJECT, OwnEntity("New", links=["Other"]), OwnEntity("Other"), OwnEntity("Sol")]
    expected = AddSummary(["New", "Other"], [], {"Sol": "Sun"}, [PROJECT.title])
    assert add_entities(graph, rows, dry_run=True) == expected
    monkeypatch.setitem(LIMITS_AT_ONCE, "entities", 4)
    refused = {
        "'Bad' links to 'Venos'.*'Venus'": [
            OwnEntity(PROJECT.title),
            OwnEntity("Bad", links=("Sun", "Venos")),
        ],
        "same_as of 'Bad'": [OwnEntity("Bad", same_as="Q999")],
        "given twice": [OwnEntity("One", id="1"), OwnEntity("Other", id="1")],
        "letter or digit": [OwnEntity("?!")],
        "surrogate": [OwnEntity("Good"), OwnEntity("Half", "\ud83d")],
        "4 entities": [*rows, OwnEntity("Fifth")],
    }
    for message, bad in refused.items():
        with pytest.raises(InputError, match=message):
            add_entities(graph, bad)
    with pytest.raises(InputError, match="'Venus' is not a title or an id that you added"):
        remove_entities(graph, [PROJECT.title, "Venus"])
    assert (snapshot(graph), graph_version(graph)) == before
    assert add_entities(graph, rows) == expected
    assert before[1] != graph_version(graph) == recorded_version(graph.build)


def test_a_change_that_is_killed_at_any_step_is_made_whole_or_not_at_all(graph, monkeypatch):
    monkeypatch.setattr(writing, "_FULL", (2, 100, 1000))
    random, transaction, state, outcomes = Random(0), changes.Change.transaction, {}, set()
    for last in (1, 3, 2, 6, 4, 5, 9, 100):
        rows = [
            OwnEntity(f"Name {random.randrange(5)}", str(last), id=id_) for id_ in random.sample("abcde", 3)
        ]
        steps = iter(range(last))

        def dying(change, work, steps=steps):
            if next(steps, None) is None:
                raise KeyboardInterrupt
            return transaction(change, work)

        with monkeypatch.context() as patch:
            patch.setattr(changes.Change, "transaction", dying)
            try:
                add_entities(graph, rows)
            except KeyboardInterrupt:
                assert last < 100
        listed = entities(graph)
        now = {entity.id: entity for entity in listed}
        assert len(now) == len(listed) and now in (state, state | {row.id: row for row in rows})
        outcomes.add(now == state)
        state, keys = now, [entity.title.replace("Name ", "name") for entity in listed]
        assert sum(map(len, meanings(graph, *{f"name{n}" for n in range(5)}).values())) == len(keys)
        assert NameFilter().updated(graph).may_have_keys(keys).all()
        assert recorded_version(graph.build) in (None, graph_version(graph))
    assert outcomes == {True, False}


@on_one_server
def test_the_filter_is_read_in_steps_and_forgets_once_half_is_gone(graph):
    add_entities(graph, [OwnEntity("Ann", aliases=["Annie"]), OwnEntity("Bob", type="Pet")])
    first = NameFilter().updated(graph)
    add_entities(graph, [OwnEntity("C++")])
    assert first.updated(graph).may_have_keys(["ann", "c++", "dan"]).tolist() == [True, True, False]
    remove_entities(graph, ["Ann"])
    names = NameFilter().updated(graph)
    assert names.may_have([zlib.crc32(b"ann"), zlib.crc32(b"bob")]).tolist() == [False, True]
    assert names.may_have_type("pet")


def test_text_stays_text(graph):
    titles = ["'}) DETACH DELETE n //", "`$owner` \\u0027 {x}", "Sun# toolkit", "=1+1 😀", "ﷺ" * 255]
    rows = [
        OwnEntity(each, each, [each], [each], id=each, type=each, meta={each: each})
        for each in sorted(titles)
    ]
    assert len(add_entities(graph, rows).added) == len(titles)
    assert entities(graph) == rows


def test_adds_at_the_same_time_lose_nothing(graph):
    batches = [[OwnEntity(f"Team {n}", aliases=("Crew",)), OwnEntity("Shared")] for n in range(3)]
    with ThreadPoolExecutor(3) as pool:
        summaries = list(pool.map(lambda batch: add_entities(graph, batch), batches))
    assert sum(summary.added.count("Shared") for summary in summaries) == 1
    assert len({stored.id for stored in list_own(graph)}) == 4
    assert len(meanings(graph, "crew")["crew"]) == 3


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"title": " "}, InputError),
        ({"title": "x" * 256}, LimitError),
        ({"title": "A", "id": "x" * 256}, LimitError),
        ({"title": "A", "aliases": ["x" * 256]}, LimitError),
        ({"title": "A", "aliases": ["B"] * 200_001}, LimitError),
        ({"title": "A", "aliases": "Alias"}, InputError),
        ({"title": "A", "description": "x" * 10_001}, LimitError),
        ({"title": "A", "meta": {"a": {1}}}, InputError),
        ({"title": "A", "url": " Java\tScript:alert(1)"}, InputError),
        ({"title": "A", "url": "example.org"}, InputError),
    ],
)
def test_an_entity_checks_itself(fields, error):
    with pytest.raises(error):
        OwnEntity(**fields)
