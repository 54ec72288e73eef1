import csv
import io
import json
import re

import networkx
import pytest

from elgraph.documents import Candidate, Link, Relation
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
    assert header == [*first, *["candidate_1", "candidate_1_score"] * top, "type", "entity_id", "corrected"]
    assert (paris[-3:], nil[-3:]) == (["place", "Q90", ""], ["", "nil:北-京", ""])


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
