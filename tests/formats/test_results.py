import csv
import io
import json
import re
from dataclasses import replace

import networkx
import pyarrow.parquet as pq
import pytest

from elgraph.documents import Candidate, Link, Origin, Relation
from elgraph.formats.link_tables import parquet_chunks
from elgraph.formats.linked_document import LinkedDocument
from elgraph.formats.results import WRITERS, to_json

URL = "https://en.wikipedia.org/wiki/Paris"
CANDIDATES = (
    Candidate("Paris", URL, "Q90", 0.9, 0.8, 0.7, 0.6),
    Candidate("Paris, Texas", None, None, 0.05, 0.1, None, None),
)
STORY = LinkedDocument(
    7,
    "Paris 北京",
    (
        Link(0, 5, "Paris", "Paris", URL, "Q90", 0.9, CANDIDATES, "place", "Q90"),
        Link(6, 8, "北京", None, None, None, 0.25, entity_id="nil:北-京"),
    ),
    (Relation("Paris", "Paris, Texas", 0.5),),
)
TRICK = '=cmd|"<script>`\x1b[2J\x9b\u202e\r\n\x00'
TRICKY_CANDIDATE = Candidate(TRICK, None, None, 1, 1, 1, 1, TRICK)
TRICKY = LinkedDocument(
    TRICK,
    TRICK,
    (Link(0, len(TRICK), TRICK, TRICK, None, None, 1.0, (TRICKY_CANDIDATE,), TRICK, TRICK),),
)


def write(form, documents, top=0):
    return "".join(WRITERS[form](documents, top))


def test_json_has_the_documented_fields():
    first, second = map(json.loads, write("json", [STORY, LinkedDocument("b", "", ())]).splitlines())
    assert first["id"] == 7
    assert first["links"][0] == dict(  # noqa: C408
        start=0,
        end=5,
        text="Paris",
        title="Paris",
        url=URL,
        qid="Q90",
        confidence=0.9,
        type="place",
        entity_id="Q90",
        corrected=False,
    )
    assert [first["links"][1][name] for name in ("title", "type", "entity_id")] == [None, None, "nil:北-京"]
    assert second == {"id": "b", "links": []}


def test_json_lists_candidates_on_every_link_when_asked():
    paris, nil = json.loads(write("json", [STORY], top=2))["links"]
    assert [(each["title"], each["context"]) for each in paris["candidates"]] == [
        ("Paris", 0.7),
        ("Paris, Texas", None),
    ]
    assert nil["candidates"] == []
    assert to_json(STORY)["links"] == [paris, nil]


def test_the_table_aligns_wide_characters():
    assert write("table", [STORY, LinkedDocument("b", "", ())]).splitlines() == [
        "7",
        "Start  End  Mention  Entity  Confidence  Type   Id",
        "    0    5  Paris    Paris         0.90  place  Q90",
        "    6    8  北京     NIL           0.25  -      nil:北-京",
        "",
        "b",
        "No links.",
    ]


def test_the_table_lists_candidates_under_their_mention():
    assert write("table", [STORY], top=2).splitlines()[4].split() == [
        "2.",
        "Paris,",
        "Texas",
        "0.05",
        "0.10",
        "-",
        "-",
    ]


def test_csv_has_a_row_for_each_link():
    paris, nil = csv.DictReader(io.StringIO(write("csv", [STORY], top=3)))
    assert (paris["id"], paris["end"], paris["qid"], paris["confidence"]) == ("7", "5", "Q90", "0.9")
    assert (paris["candidate_2"], paris["candidate_2_score"], paris["candidate_3"]) == (
        "Paris, Texas",
        "0.05",
        "",
    )
    assert (nil["text"], nil["title"]) == ("北京", "")


@pytest.mark.parametrize("top", [0, 1])
def test_csv_keeps_the_positions_of_its_first_columns(top):
    header, paris, nil = csv.reader(io.StringIO(write("csv", [STORY], top)))
    first = ["id", "start", "end", "text", "title", "url", "qid", "confidence"]
    last = ["type", "entity_id", "corrected", "more_meta"]
    assert header == [*first, *["candidate_1", "candidate_1_score"] * top, *last]
    assert (paris[-4:-1], nil[-4:-1]) == (["place", "Q90", ""], ["", "nil:北-京", ""])


def test_meta_reaches_every_output_that_has_fields():
    documents = [replace(STORY, meta={"title": "=1", "tags": ["a"]}), replace(STORY, id=8, meta={"day": 3})]
    assert [json.loads(line)["meta"] for line in write("json", documents).splitlines()] == [
        each.meta for each in documents
    ]
    first, _, second, _ = csv.DictReader(io.StringIO(write("csv", documents)))
    assert [first[name] for name in ("title", "meta_title", "meta_tags", "more_meta")] == [
        "Paris",
        "'=1",
        '["a"]',
        "",
    ]
    assert (second["meta_title"], second["more_meta"]) == ("", '{"day": 3}')
    assert networkx.parse_graphml(write("graphml", documents)).nodes["8/document"]["meta"] == '{"day": 3}'


def read_parquet(documents, top=0):
    return pq.read_table(io.BytesIO(b"".join(parquet_chunks(documents, top))))


def test_parquet_has_the_rows_of_csv_with_types():
    paris, nil = read_parquet([STORY], top=1).to_pylist()
    assert list(paris) == next(csv.reader(io.StringIO(write("csv", [STORY], 1))))[:-1]
    assert [paris[name] for name in ("id", "end", "confidence", "corrected", "candidate_1")] == [
        7,
        5,
        0.9,
        False,
        "Paris",
    ]
    assert (nil["title"], nil["candidate_1_score"]) == (None, None)
    assert read_parquet([]).column_names[:3] == ["id", "start", "end"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([None, 2**60], [None, 2**60]),
        ([1, 0.5], [1.0, 0.5]),
        ([True, None], [True, None]),
        ([2**60, 0.5], [str(2**60), "0.5"]),
        ([10**30, 1], [str(10**30), "1"]),
        (["007", 7], ["007", "7"]),
        ([{"a": [1]}, "\ud83d"], ['{"a": [1]}', "?"]),
    ],
)
def test_a_parquet_column_fits_the_values_of_all_documents(values, expected, monkeypatch):
    monkeypatch.setattr("elgraph.formats.link_tables._CHARACTERS_AT_ONCE", 1)
    table = read_parquet([STORY, *(replace(STORY, id="b", meta={"x": value}) for value in values)])
    assert table["meta_x"].to_pylist()[::2] == [None, *expected]
    assert table["id"].to_pylist()[::2] == ["7", "b", "b"]


def test_an_extracted_text_comes_with_its_links(caplog):
    document = replace(STORY, origin=Origin("a.pdf", is_extracted=True))
    write("csv", [document, document])
    assert caplog.text.count("JSON and Parquet hold it") == 1
    assert json.loads(write("json", [document]))["text"] == STORY.text
    assert read_parquet([document, STORY])["document_text"].to_pylist() == [STORY.text, None, None, None]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_csv_cells_are_never_formulas(text):
    document = LinkedDocument(text, text, (Link(0, len(text), text, text, None, None, 1.0, entity_id=text),))
    [row] = csv.DictReader(io.StringIO(write("csv", [document])))
    assert {row[column][0] for column in ("id", "text", "title", "entity_id")} <= {"'", "\\"}


@pytest.mark.parametrize("form", WRITERS)
def test_no_format_can_steer_a_terminal(form):
    output = write(form, [TRICKY], top=1)
    assert "cmd" in output
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", output)


def test_json_loses_nothing():
    assert json.loads(write("json", [TRICKY]))["links"][0]["text"] == TRICK


def test_graphml_is_read_back_by_networkx():
    graph = networkx.parse_graphml(write("graphml", [STORY, TRICKY]))
    assert graph.edges["7/mention/0", "entity/Paris"]["kind"] == "LINKED_TO"
    assert graph.edges["entity/Paris", "entity/Paris, Texas"]["relatedness"] == 0.5
    assert [graph.nodes[f"7/mention/{n}"].get("type") for n in (0, 1)] == ["place", None]
    assert graph.nodes["7/mention/1"]["entity_id"] == "nil:北-京"
    assert [kind for _, kind in graph.nodes(data="kind")].count("Document") == 2


@pytest.mark.parametrize("form", ["table", "json", "csv", "nif"])
def test_writers_do_not_wait_for_the_last_document(form):
    documents = iter([STORY] * 3)
    assert any("Paris" in chunk for chunk in WRITERS[form](documents, 0))
    assert len(list(documents)) == 2
