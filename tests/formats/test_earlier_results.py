import gzip

import pytest

from elgraph.documents import Candidate, Link, Origin
from elgraph.formats.document_files import read_documents
from elgraph.formats.earlier_results import holds_results
from elgraph.formats.link_tables import parquet_chunks
from elgraph.formats.linked_document import LinkedDocument
from elgraph.formats.results import WRITERS

LINK = Link(0, 5, "Paris", "Paris", None, "Q90", 0.9, (Candidate("Paris", None, None, 1, 1, 1, 1),))
RUNS = {
    "links": [LinkedDocument('é "a"\n.txt', "Paris", (LINK,))],
    "meta": [LinkedDocument(7, "", (), meta={"text": "a", 'b,"c"': 1})],
    "extracted": [LinkedDocument(7, "Paris", (LINK,), origin=Origin("a.pdf", is_extracted=True))],
    "none": [LinkedDocument(7, "", ())],
    "few": [*(LinkedDocument(number, "", ()) for number in range(3)), LinkedDocument("b", "Paris", (LINK,))],
    "late": [LinkedDocument(number, "", ()) for number in range(2000)],
    "long": [LinkedDocument("http://x/1", "Paris", (LINK,) * 500)],
}


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("run", RUNS)
def test_results_are_known_in_every_format_under_any_name(tmp_path, form, run):
    for top in (0, 2):
        text = "".join(WRITERS[form](RUNS[run], top))
        (tmp_path / f"{top}").write_bytes(text.encode())
        (tmp_path / f"powershell-{top}.txt").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    (tmp_path / "links.gz").write_bytes(gzip.compress(text.encode()))
    (tmp_path / "links.parquet").write_bytes(b"".join(parquet_chunks(RUNS["links"], 0)))
    (tmp_path / "story.txt").write_text("Paris")
    assert [document.text for document in read_documents([tmp_path])] == ["Paris"]


@pytest.mark.parametrize(
    "text",
    [
        '"id","start","end","text","title","url","qid","confidence","candidate_1","candidate_1_score"\n',
        "a.txt\nStart  End  Mention  Entity  Confidence\n    0    5  Paris    Paris         0.90\n",
    ],
)
def test_results_without_types_from_the_first_version_are_known(tmp_path, text):
    (tmp_path / "a").write_text(text)
    assert holds_results(tmp_path / "a")


def test_results_that_were_cut_short_are_known(tmp_path):
    (tmp_path / "a.jsonl").write_text("".join(WRITERS["json"](RUNS["long"], 0))[:200])
    assert holds_results(tmp_path / "a.jsonl")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "My notes\nNo links.\nBut much else.\n",
        '{"id": 1, "links": [], "text": "Paris"}\n',
        '{"id": 1, "links": [{"start": 0, "end": 5, "text": "Paris"}], "Text": "Paris"}\n',
        '{"id": 1, "text": "Paris", "links": []}\n',
        "id,start,end,text\n1,0,5,Paris\n",
        "<!doctype html>\n<html>\n<head>\n<meta charset=utf-8>\n<title>Paris</title>\n",
    ],
)
def test_a_users_text_is_not_taken_for_results(tmp_path, text):
    (tmp_path / "a").write_text(text)
    assert not holds_results(tmp_path / "a")
