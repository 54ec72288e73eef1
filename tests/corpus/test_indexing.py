import json
from collections import Counter
from dataclasses import replace

import pytest
from corpus_helpers import assert_is_sound, drawn, remove_corpus

from elgraph import Document, Indexer, InputError
from elgraph.corpus.indexing.writing import IndexSummary
from elgraph.formats.document_files import read_documents
from elgraph.graph.corpus import records
from elgraph.graph.corrections import Correction, add_corrections
from elgraph.graph.own_entities import list_own

HICKS = {
    "a": "Lawyers for David Hicks flew to Angola on Monday. They said that Hicks was well.",
    "b": "The court in Algeria heard David Hicks again.",
    "c": "A man called Hicks left early.",
}
MENTIONS = """
MATCH (d:Document {owner: $owner, build: $build})<-[:FROM_DOCUMENT]-(c:Chunk)-[m:MENTIONS]->(n)
RETURN d.id, c.text, m.start, m.end, m.confidence, coalesce(n.title, n.entity_id), elementId(m)
"""


@pytest.fixture(scope="module")
def opened(trained_home):
    with Indexer.open(trained_home) as indexer:
        yield indexer


@pytest.fixture
def indexer(opened, linker):
    yield opened
    try:
        assert_is_sound(linker.graph)
    finally:
        remove_corpus(linker.graph)


@pytest.fixture
def index_file(indexer):
    def write_and_index(file, *texts, **options):
        file.parent.mkdir(exist_ok=True)
        file.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        summary = indexer.index(read_documents([file]), **options)
        return summary.added, summary.updated, summary.linked

    return write_and_index


def texts(linker):
    found = "MATCH (d:ElgraphIndexed {owner: $owner, build: $build}) RETURN d.id, d.text"
    return dict(linker.graph.connection.read(found))


def assert_has_the_links(linker, documents):
    stored = Counter(
        (id_, text[start:end], confidence, name)
        for id_, text, start, end, confidence, name, _ in linker.graph.connection.read(MENTIONS)
    )
    assert stored == Counter(
        (str(each.id), link.text, link.confidence, link.title or link.entity_id)
        for each in linker.link_many(documents)
        for link in each.links
    )


def test_the_graph_holds_what_link_answers(indexer, linker):
    meta = {"date": "2026-05-01", "n": 2**70, "tags": ["x"], "deep": {"a": None}, "`) //": 1.5}
    documents = [
        Document("long", "😀 Apollo 11 was flown by NASA, as Angola heard on the radio. " * 40, meta=meta),
        Document(7, "<p><b>Abraham</b> Lincoln met Zorbl &amp; Sons.<script>Angola</script>", markup="html"),
        Document("given", "They left Algeria for Angola.", ((22, 28),)),
        Document("empty", " "),
    ]
    assert indexer.index(documents) == IndexSummary(added=4, linked=4)
    assert_has_the_links(linker, documents)
    listed = {each.id: (each.passages, each.meta) for each in indexer.documents()}
    assert listed == {"7": (1, {}), "empty": (0, {}), "given": (1, {}), "long": (4, meta)}
    fields = "MATCH (d:ElgraphIndexed {id: 'long'}) RETURN d.meta_date, d.meta_tags, d.meta_deep"
    assert tuple(linker.graph.connection.read(fields)[0]) == ("2026-05-01", ["x"], None)
    assert indexer.index(documents) == IndexSummary(unchanged=4)

    before = {id_: name for *_, name, id_ in linker.graph.connection.read(MENTIONS)}
    add_corrections(linker.graph, [Correction("Abraham Lincoln", "Aristotle")])
    assert indexer.refresh() == IndexSummary(relinked=1, unchanged=3, linked=4)
    assert_has_the_links(linker, documents)
    after = {id_: name for *_, name, id_ in linker.graph.connection.read(MENTIONS)}
    assert {id_ for id_, name in before.items() if name == "Angola"} <= after.keys()
    assert "Aristotle" in after.values()
    assert indexer.refresh().linked == 0


def test_each_document_is_refreshed_with_its_own_options(indexer, linker):
    indexer.index([Document("all", HICKS["a"])])
    indexer.index([Document("places", HICKS["a"])], only_types=["place"])
    before = drawn(linker.graph)
    assert [name for id_, _, name in before if id_ == "places"] == ["Angola"]
    add_corrections(linker.graph, [Correction("Zorbl", nil=True)])
    assert (indexer.refresh().linked, drawn(linker.graph)) == (2, before)
    assert indexer.refresh(only_types=["place"]) == IndexSummary(relinked=1, unchanged=1, linked=1)


def test_an_unknown_entity_is_one_node_until_it_is_adopted(indexer, linker):
    indexer.index(Document(id_, text) for id_, text in HICKS.items())

    def hicks():
        return {key: count for key, count in drawn(linker.graph).items() if "Hicks" in key[2]}

    lone = {("c", "UnknownEntity", "Hicks"): 1}
    assert hicks() == lone | {
        ("a", "UnknownEntity", "David Hicks"): 2,
        ("b", "UnknownEntity", "David Hicks"): 1,
    }
    linker.graph.connection.run("MATCH (n:UnknownEntity {entity_id: 'nil:david-hicks'}) SET n.note = 'ask'")
    entity, mentions, _ = indexer.adopt("david hicks", id="P-7")
    assert (mentions, entity.title, [row.entity for row in list_own(linker.graph)]) == (
        3,
        "David Hicks",
        [entity],
    )
    adopted = lone | {("a", "Entity", "David Hicks"): 2, ("b", "Entity", "David Hicks"): 1}
    assert hicks() == adopted
    assert (
        linker.graph.connection.read("MATCH (n:ElgraphEntity {title: 'David Hicks'}) RETURN n.note")[0][0]
        == "ask"
    )
    indexer.refresh()
    assert hicks().items() > adopted.items() - lone.items()
    with pytest.raises(InputError, match="No indexed document mentions"):
        indexer.adopt("David Hicks")

    indexer.index([Document("d", "Then Zorblat Quux spoke.", ((5, 17),))])
    with pytest.raises(InputError, match="--same-as Angola"):
        indexer.adopt("Zorblat Quux", title="Angola")
    assert indexer.adopt("Zorblat Quux", title="David Hicks").entity == replace(
        entity, aliases=["Zorblat Quux"]
    )
    assert (hicks()["d", "Entity", "David Hicks"], len(list_own(linker.graph))) == (1, 1)


def test_rows_without_ids_are_known_wherever_they_move(indexer, index_file, linker, tmp_path):
    file = tmp_path / "news.jsonl"
    assert index_file(file, "one", "two", "two", "and then three") == (4, 0, 4)
    ids = {text: id_ for id_, text in texts(linker).items()}
    assert index_file(file, "new", "one", "two", "two", "and then 3") == (1, 1, 2)
    assert texts(linker)[ids["and then three"]] == "and then 3"
    assert index_file(file, "and then 3", "two", "one", "two") == (0, 0, 0)
    assert (indexer.prune([file], dry_run=True), indexer.prune([tmp_path])) == (1, 1)
    assert sorted(texts(linker).values()) == ["and then 3", "one", "two", "two"]

    moved = file.rename(tmp_path / "moved.jsonl")
    assert indexer.index(read_documents([moved, tmp_path])) == IndexSummary(unchanged=4)
    assert index_file(moved, "another", "day") == (2, 0, 2)
    assert indexer.delete_all(moved) == 6


def test_a_new_row_never_replaces_another_text_that_was_in_its_place(index_file, linker, tmp_path):
    file = tmp_path / "export.jsonl"
    index_file(file, "Monday was wet", "Rates rose")
    index_file(file, "Tuesday is dry", "Shares fell")
    assert index_file(file, "A late story", "Tuesday is dry", "Shares fell") == (1, 0, 1)
    assert index_file(file, "A late story", "Another one", "Shares fell") == (1, 0, 1)
    assert len(texts(linker)) == 6


def test_rows_are_known_by_their_texts_when_they_are_numbered_anew(indexer, tmp_path):
    def index(*rows):
        (tmp_path / "a.csv").write_text(",text\n" + "".join(f"{at},{row}\n" for at, row in enumerate(rows)))
        return indexer.index(read_documents(tmp_path / "a.csv"))

    index("one", "ok", "two", "ok")
    assert index("new", "one", "ok", "two", "ok") == IndexSummary(added=1, updated=4, linked=5)


def test_documents_without_ids_never_replace_those_of_another_file(indexer, linker, tmp_path, monkeypatch):
    for folder, word in (("a", "one"), ("b", "two"), ("a", "three")):
        (tmp_path / folder).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / folder)
        (tmp_path / folder / "notes.txt").write_text(word)
        (tmp_path / folder / "rows.jsonl").write_text(json.dumps({"text": "same"}))
        indexer.index(read_documents(["notes.txt", "rows.jsonl"]))
    for word in ("four", "five", "four"):
        indexer.index([word])
    assert sorted(texts(linker).values()) == ["five", "four", "same", "same", "three", "two"]
    assert texts(linker)["notes.txt"] == "three"


def test_bad_documents_are_reported_and_the_others_stored(indexer, linker):
    errors = []
    documents = [
        *(
            Document(id_, text)
            for id_, text in ((1, "first"), ("1", "second"), (1, "first"), (2, "cut \ud83d"))
        ),
        Document("x" * 1001, "long id"),
        Document(3, "long meta", meta={"a": "x" * 10_000_000}),
        None,
    ]
    assert indexer.index(documents, on_error=errors.append).added == 2
    assert texts(linker) == {"1": "first", "2": "cut \ufffd"}
    for error, cause in zip(
        errors, ("repeats the id '1'", "Its id has", "Its meta has", "a string"), strict=True
    ):
        assert cause in str(error)
    with pytest.raises(InputError, match="Nothing was deleted"):
        indexer.delete([1, 9])
    assert indexer.delete([1, "1"]) == 1


def test_a_run_that_breaks_off_resumes(indexer, linker, monkeypatch):
    monkeypatch.setattr(records, "_BATCH_DOCUMENTS", 100)
    documents = [Document(number, f"Angola {number}") for number in range(400)]

    def breaking():
        yield from documents[:350]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        indexer.index(breaking())
    stored = indexer.size().documents
    assert 0 < stored < 350
    assert indexer.index(documents) == IndexSummary(added=400 - stored, unchanged=stored, linked=400 - stored)


def test_a_refresh_undoes_nothing_that_happens_meanwhile(indexer, linker, trained_home, monkeypatch):
    indexer.index(Document(id_, text) for id_, text in HICKS.items())
    add_corrections(linker.graph, [Correction("Zorbl", nil=True)])
    read = indexer._stored_jobs

    def overtaken(*options):
        yield from read(*options)
        with Indexer.open(trained_home) as other:
            other.delete(["a"])
            other.index([Document("b", "Newer.")])

    monkeypatch.setattr(indexer, "_stored_jobs", overtaken)
    indexer.refresh()
    assert texts(linker) == {"b": "Newer.", "c": HICKS["c"]}
