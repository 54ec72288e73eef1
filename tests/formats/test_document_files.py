import json

import pytest

from elgraph.documents import MAX_DOCUMENT_CHARACTERS, MAX_MENTIONS, Document
from elgraph.errors import InputError, LimitError
from elgraph.formats import json_lines
from elgraph.formats.document_files import read_documents


def read(*paths, **options):
    errors = []
    return list(read_documents(paths, on_error=errors.append, **options)), errors


def test_text_keeps_its_line_ends_and_loses_its_mark(tmp_path):
    file = tmp_path / "a.txt"
    file.write_bytes("One\r\nParis\rtwo\n".encode("utf-8-sig"))
    assert read(file) == ([Document(str(file), "One\r\nParis\rtwo\n")], [])


def test_empty_files_are_no_error(tmp_path):
    (tmp_path / "a.txt").touch()
    (tmp_path / "b.jsonl").touch()
    assert read(tmp_path) == ([Document(str(tmp_path / "a.txt"), "")], [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\n \n\n"])
def test_json_lines_as_people_save_them(tmp_path, encoding, end):
    lines = [
        '{"ID": 7, "Text": "Pelé left", "mentions": [{"Start": 0, "end": 4.0}]}',
        '{"id": "b", "text": "a\\u2028b", "mentions": [], "source": "web"}',
        '{"id": "c", "text": "", "mentions": null}',
    ]
    (tmp_path / "a.jsonl").write_bytes(end.join(lines).encode(encoding))
    expected = [
        Document(7, "Pelé left", ((0, 4),)),
        Document("b", "a\u2028b", (), meta={"source": "web"}),
        Document("c", ""),
    ]
    assert read(tmp_path / "a.jsonl") == (expected, [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "cut', "not JSON"),
        (b'"Paris"', "object"),
        (b'{"body": "Paris"}', '"text". Its keys are "body"'),
        (b'{"text": "Paris", "id": [1]}', '"id"'),
        (b'{"text": "Paris", "mentions": 3}', '"mentions"'),
        (b'{"text": "Paris", "mentions": [{"start": "0", "end": 5}]}', "whole numbers"),
        (b'{"text": "Paris", "mentions": [{"start": 0, "end": 6}]}', "6"),
        (b'{"text": "Par\xffis"}', "--encoding"),
        (b'{"text": ' + b"[" * 100_000, "not JSON"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_line_is_named_and_the_others_are_read(tmp_path, line, cause):
    file = tmp_path / "a.jsonl"
    file.write_bytes(b'{"text": "one"}\n\n' + line + b'\n{"text": "two"}')
    documents, [error] = read(file, encoding="utf-8")
    assert documents == [Document(f"{file}:1", "one"), Document(f"{file}:4", "two")]
    assert str(error).startswith(f"{file}, line 3: ")
    assert cause in str(error).partition("line 3")[2]


def test_json_lines_is_recognised_without_its_suffix_unless_told_otherwise(tmp_path):
    (tmp_path / "export").write_text('{"id": 1, "text": "a"}')
    assert read(tmp_path / "export")[0] == [Document(1, "a")]
    assert read(tmp_path / "export", kind="text")[0][0].text == '{"id": 1, "text": "a"}'


def test_folders_are_read_in_order_past_bad_files(tmp_path):
    litter = [".DS_Store", "Thumbs.db", "~$a.docx", "_SUCCESS", "page_files/style.css"]
    for name in ["page.html", "b.txt", "a.txt", "sub/c.txt", ".git/config", *litter, "out.csv"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.7")
    (tmp_path / "empty").mkdir()
    paths = [tmp_path / "missing.txt", tmp_path, tmp_path / "empty"]
    documents, errors = read(*paths, is_output=lambda file: file.name == "out.csv")
    assert [document.text for document in documents] == ["a.txt", "b.txt", "page.html", "sub/c.txt"]
    assert [str(error).split(": ")[0] for error in errors] == [
        str(tmp_path / name) for name in ("missing.txt", "a.pdf", "empty")
    ]


def test_reading_is_lazy_and_by_default_stops_at_an_error(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "one"}\nbroken\n')
    documents = read_documents([tmp_path / "a.jsonl"])
    assert next(documents).text == "one"
    with pytest.raises(InputError, match="line 2"):
        next(documents)


def test_limits_are_refused_and_reading_goes_on(tmp_path):
    (tmp_path / "a.txt").write_text("a" * (MAX_DOCUMENT_CHARACTERS + 1))
    mentions = ",".join(['{"start":0,"end":1}'] * (MAX_MENTIONS + 1))
    (tmp_path / "b.jsonl").write_text(
        f'{{"text": "{"a" * json_lines.MAX_LINE_CHARACTERS}"}}\n'
        f'{{"text": "a", "mentions": [{mentions}]}}\n'
        '{"id": 3, "text": "fine"}'
    )
    documents, errors = read(tmp_path)
    assert documents == [Document(3, "fine")]
    assert [type(error) for error in errors] == [LimitError] * 3


@pytest.mark.parametrize("ids", [("a", "a"), ("a\nb", "a\\nb"), ("urn:a b", "urn:a%20b")])
def test_ids_that_an_output_would_merge_are_repeats(tmp_path, ids):
    lines = (json.dumps({"id": name, "text": "One"}) for name in (*ids, "other"))
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    documents, [error] = read(tmp_path, distinct_ids=True)
    assert [document.id for document in documents] == [ids[0], "other"]
    assert "line 2: repeats the id" in str(error)
