import csv
import gzip
import io
import json
import os
import sys
import uuid
import zipfile
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elgraph import read_documents
from elgraph.errors import LimitError
from elgraph.formats.tables import csv_rows, json_rows

ROWS = [
    {"id": "007", "Body": ' Zürich, "Genève";\nand Bâle', "Desk": "Café"},
    {"id": "b", "Body": "", "Desk": "x"},
    {"id": "c", "Body": "Paris", "Desk": "y"},
]
EXPECTED = [(row["id"], row["Body"], {"Desk": row["Desk"]}) for row in ROWS]


def as_csv(rows, delimiter=",", end="\r\n", encoding="utf-8", above=""):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=end).writerows(
        [rows[0], *(row.values() for row in rows)]
    )
    return (above + text.getvalue()).encode(encoding)


def as_workbook(**sheets):
    workbook, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in rows:
            sheet.append(list(row))
    workbook.save(file)
    return file.getvalue()


def as_parquet(table):
    pq.write_table(table, file := io.BytesIO(), compression="zstd")
    return file.getvalue()


FILES = {
    "a.csv": as_csv(ROWS),
    "excel.CSV": as_csv(ROWS, ";", encoding="utf-8-sig", above="sep=;\r\nNews, March;;\r\n;;\r\n"),
    "mac.csv": as_csv(ROWS, end="\r"),
    "a.tsv": as_csv(ROWS, "\t", "\n"),
    "unicode.txt": as_csv(ROWS, "\t", encoding="utf-16"),
    "joined.csv": as_csv(ROWS[:1], encoding="utf-8-sig") + as_csv(ROWS[1:], encoding="utf-8-sig"),
    "a.csv.gz": gzip.compress(as_csv(ROWS)),
    "a.json": json.dumps(ROWS).encode(),
    "indented.json.gz": gzip.compress(json.dumps(ROWS, indent=1).encode("utf-16")),
    "jq.json": "\n".join(json.dumps(row, indent=1) for row in ROWS).encode(),
    "a.jsonl": "\n".join(json.dumps(row | {"Body": row["Body"] or None}) for row in ROWS).encode(),
    "a.parquet": as_parquet(pa.Table.from_pylist(ROWS)),
    "a.xlsx": as_workbook(news=[["News"], [], ROWS[0], *(row.values() for row in ROWS), [None, " "]]),
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, content, **options):
    with open(name, "wb") as file:  # noqa: PTH123
        file.write(content.encode() if isinstance(content, str) else content)
    errors = []
    return list(read_documents(name, on_error=errors.append, **options)), list(map(str, errors))


def fields(documents):
    return [(each.id, each.text, each.meta) for each in documents]


@pytest.mark.parametrize("name", FILES)
def test_every_way_of_saving_gives_the_same_documents(name):
    documents, errors = read(name, FILES[name])
    assert (fields(documents), errors) == (EXPECTED, [])


@pytest.mark.parametrize("name", sorted(FILES.keys() - {"excel.CSV"}))
def test_a_pipe_is_known_by_its_content(name, monkeypatch):
    out, into = os.pipe()
    os.write(into, FILES[name])
    os.close(into)
    with os.fdopen(out) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        assert fields(read_documents("-")) == EXPECTED


@pytest.mark.parametrize("name", FILES)
def test_columns_are_named_in_any_case_and_a_wrong_name_lists_them(name):
    documents, _ = read(name, FILES[name], text_column="desk", id_column="ID")
    assert (documents[0].id, documents[0].text, list(documents[0].meta)) == ("007", "Café", ["Body"])
    documents, [error] = read(name, FILES[name], text_column="story")
    assert documents == []
    assert "has no column 'story'. Its columns are 'id', 'Body', 'Desk'." in error


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("title,Text,body\nA,B,C\n", ["B"]),
        ("description,Article Text\nA,B\n", ["B"]),
        ("comments,review\n3,Fine\n", ["Fine"]),
        ("id,day,stars,remarks\nab,2024-01-02T10:00Z,4,Fine\n", ["Fine"]),
        (",remarks\n0,Fine\n", ["Fine"]),
        ('remarks\nOne, two\n""\n\nThree\n', ["One, two", "", "Three"]),
        (
            "Lincoln was born, they say, in Kentucky.\nHe left.\n",
            ["Lincoln was born, they say, in Kentucky.", "He left."],
        ),
        ("My export\n\ntext\nOne, two\n", ["One, two"]),
        ("Exported:,2024-01-02\nday,text\n1,One\n", ["One"]),
        ('day, text\n1, "One, two"\n', ["One, two"]),
        ('"Day\nsent",text\n1,One\n', ["One"]),
        ('id\ttext\n1\t"We will," he said.\n2\t"Open\n3\tShut\n', ['"We will," he said.', '"Open', "Shut"]),
        ("id,text\n", []),
        ("id,headline,comments\n1,One,\n", ["One"]),
        ('{"id": 1, "text": "One"}\n', ["One"]),
        (",text\n0,One\n", ["One"]),
        ("email,body\na@example.org,One\n", ["One"]),
        ("Reviews\nstars,review\n1,One\n", ["One"]),
        ("Comments,,\n,,\nid,stars,remarks\n1,2,One\n", ["One"]),
        ("Source,Reuters\nAuthor,Jo Doe\n,\nday,text\n1,One\n", ["One"]),
        ("Description,All the news of March\n\nday,text\n1,One\n", ["One"]),
        ("Report,March\nday,stars,remarks\n1,2,One\n", ["One"]),
        ("kind,text\nnews,One\n\nmail,Message\nnews,Two\n", ["One", "Message", "Two"]),
        ("He left.\nSummary\nOne\nComments\n", ["He left.", "Summary", "One", "Comments"]),
        ('"Dear Jo\nof Paris."\nHe left.\n', ["Dear Jo\nof Paris.", "He left."]),
        ('remarks\n"One\n\nSummary\nTwo"\n', ["One\n\nSummary\nTwo"]),
        ("Abraham Lincoln\nParis\n", ["Abraham Lincoln", "Paris"]),
        (",He left.\n,One\n", ["He left.", "One"]),
        ("0,1\n7,One\n", ["One"]),
        ('id\ttext\n1\t"One\n2\tTwo\n3\tThree"\n', ['"One', "Two", 'Three"']),
        ('{"status": "ok", "articles": [{"body": "One"}, {"body": "Two"}]}', ["One", "Two"]),
        ('{"text": "One", "replies": [{"text": "Two"}]}', ["One"]),
        ('{"headline": "He left", "tags": [{"name": "Two"}]}', ["He left"]),
        ('{"_text": "Two", "text": "One", "texts": ["Two"]}', ["One"]),
        ("text,2024,2025\nOne,1,2\n", ["One"]),
        ("text\n" + "long " * 50_000, ["long " * 50_000]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_texts_are_found_without_an_option(content, texts):
    documents, errors = read("a.csv", content)
    assert ([each.text for each in documents], errors) == (texts, [])
    assert csv.field_size_limit() == 131_072


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("headline,lead\nOne,Two\n", "'headline', 'lead'"),
        ("body,content\nOne,Two\n", "'body', 'content'"),
        ("text,Text\nOne,Two\n", "'text', 'Text.1'"),
        ("kind,payload\ntext,Hello\n", "'kind', 'payload'"),
    ],
)
def test_an_unclear_table_is_refused_with_its_columns(content, columns):
    documents, [error] = read("a.csv", content)
    assert documents == []
    assert error.endswith(f"--text-column. Its columns are {columns}.")


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_table_without_a_header_loses_no_row(name):
    rows = [["ham", "He left."], ["spam", "She came."], ["ham", "Message"], ["ham", "Paris"]]
    content = as_workbook(a=rows) if name == "a.xlsx" else "\n".join(map(",".join, rows))
    documents, [error] = read(name, content)
    assert (documents, "name the column by its place, as column_2" in error) == ([], True)
    documents, errors = read(name, content, text_column="column_2")
    assert ([[each.meta["column_1"], each.text] for each in documents], errors) == (rows, [])


def test_numbers_are_ids_unless_they_have_lost_digits():
    rows = [["id", "text"], [1.1, "One"], [1.2e18, "Two"]]
    [document], [error] = read("a.xlsx", as_workbook(a=rows))
    assert (document.id, "row 3" in error, "lost its last digits" in error) == ("1.1", True, True)


def test_prose_is_no_table_and_a_table_may_be_read_as_text():
    for text in (
        "Summary, text and more\nOf Paris.\n",
        "Text\nOf Paris.\n",
        "Summary\tHe left Paris.\nAuthor\tA\n",
        "[1] Paris\n",
    ):
        documents = read("a.txt", text, text_column="text")[0] + read("notes", text)[0]
        assert [each.text for each in documents] == [text, text]
    for name, text in (("a.csv", "id,text\n1,a\n"), ("a.html", "<p>a"), ("a.md", "`a`")):
        [document], _ = read(name, text, kind="text")
        assert (document.text, document.markup) == (text, None)


def test_a_bad_row_is_named_and_the_others_keep_their_ids():
    content = b'day,text\n1,"One\nline"\n\n2,Two, too\n3,"open\n4,"shut"\n5,Par\xffis\n6,Six\n'
    documents, errors = read("a.csv", content, encoding="utf-8")
    assert [each.id for each in documents] == ["a.csv:1", "a.csv:5"]
    causes = ["line 5: has more cells", "line 6: cannot be read as CSV up to line 7", "line 8: is not utf-8"]
    assert all(cause in error for cause, error in zip(causes, errors, strict=True))


def test_default_ids_and_sources_differ_between_rows_sheets_and_files(caplog):
    rows = [["id", "text"], [None, "One"], [7.0, "Two"], [None, "One"]]
    sheets = as_workbook(a=rows, sums=[["month", "sum"], ["May", 1]], hidden=rows, b=rows)
    documents = read("a.xlsx", sheets)[0] + read("a.json", '["One", {"text": "One"}]')[0]
    ids = ["a.xlsx:1", 7, "a.xlsx:3", "a.xlsx:b:1", 7, "a.xlsx:b:3", "a.json:1", "a.json:2"]
    assert [each.id for each in documents] == ids
    assert len({each.origin.file for each in documents}) == len(ids)
    assert documents[0].origin.file == next(read_documents("./a.xlsx")).origin.file
    assert "found no texts in 'sums'" in caplog.text


def test_a_table_as_spark_writes_it_keeps_its_partitions_and_far_dates():
    table = pa.table({"text": ["One", "Two"], "desk": ["a/b", None], "until": [datetime(9999, 12, 31)] * 2})
    pq.write_to_dataset(table, "news", ["desk"], use_deprecated_int96_timestamps=True, store_schema=False)
    found = {each.text: each.meta for each in read_documents("news")}
    until = "9999-12-31T00:00:00"
    assert found == {"One": {"desk": "a/b", "until": until}, "Two": {"desk": None, "until": until}}


def test_typed_values_become_json_without_loss():
    columns = {
        "text": pa.array([b"Paris"]),
        "id": pa.array([uuid.UUID(int=1).bytes], pa.uuid()),
        "day": [date(2024, 1, 2)],
        "at": pa.array([[1_000_001_001]], pa.list_(pa.timestamp("ns", "UTC"))),
        "price": [Decimal("1.10")],
        "big": pa.array([2**64 - 1], pa.uint64()),
        "nested": [{"a": [float("nan"), float("-inf"), 0.5]}],
        "map": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())),
        "mentions": [["@lincoln"]],
    }
    [document], _ = read("a.parquet", as_parquet(pa.table(columns)))
    assert (document.id, document.text, document.mentions) == (str(uuid.UUID(int=1)), "Paris", None)
    assert document.meta == {
        "day": "2024-01-02",
        "at": ["1970-01-01T00:00:01.000001+00:00"],
        "price": "1.10",
        "big": 2**64 - 1,
        "nested": {"a": [None, "-Infinity", 0.5]},
        "map": {"k": 1},
        "mentions": ["@lincoln"],
    }


def test_cells_of_a_workbook_keep_their_types():
    cells = [1984, date(2024, 1, 2), datetime(2024, 1, 2), "007", "a_x000D_\nb", None, True]
    [document], _ = read("a.xlsx", as_workbook(a=[["text", "day", "at", "code", "note", "none"], cells]))
    assert document.text == "1984"
    assert list(document.meta.values()) == ["2024-01-02", "2024-01-02T00:00:00", "007", "a\r\nb", None, True]


def test_json_keeps_its_keys_and_may_give_meta_markup_and_mentions():
    line = '{"text": "<b>a</b>", "markup": "html", "Big": 1%s, "n": NaN, "meta": {"id": 1}}' % ("0" * 30)
    [document], _ = read("a.jsonl", line)
    assert (document.markup, document.meta) == ("html", {"Big": 10**30, "n": None, "id": 1})
    spans = pa.Table.from_pylist([{"text": "a b", "mentions": [{"start": 2, "end": 3}]}])
    assert read("a.parquet", as_parquet(spans))[0][0].mentions == ((2, 3),)


CELLS = st.text(st.sampled_from('ab ,;|\t"\r\n\\é'), max_size=8)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6), st.sampled_from(",;\t|"), st.integers(1, 9))
def test_what_the_standard_library_writes_is_read_back(cells, delimiter, block):
    rows = [{"id": str(number), "text": text, "note": note} for number, (text, note) in enumerate(cells)]
    expected = [(row["id"], row["text"], {"note": row["note"]}) for row in rows]
    assert fields(read("a.csv", as_csv(rows, delimiter))[0]) == expected
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_rows, "_BLOCK_CHARACTERS", block)
        assert fields(read("a.json", json.dumps(rows, indent=block % 2 or None))[0]) == expected


def as_zip(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "count", "cause"),
    [
        ("a.json", '[{"text": "a"}, {"text": "b"', 1, "item 2: is not JSON"),
        ("a.json", '[{"text": "a"},', 1, "cut short"),
        ("a.json", '[3, {"text": "a"}]', 1, "item 1: must be a JSON object"),
        ("a.json", '{\n"old": [{"text": "a"}], "new": [{"text": "b"}]}', 0, "'old', 'new'"),
        ("a.jsonl", '{"text": "a", "b": %s}' % ("[" * 99 + "]" * 99), 0, "nested more deeply"),
        ("a.csv", 'text,"note\nOne,a\nTwo,b\n', 0, "quote in its header"),
        ("a.csv.gz", FILES["a.csv.gz"][:-9], 0, "gzip file that is damaged"),
        ("a.parquet", FILES["a.parquet"][:-9], 0, "is damaged, or is not Parquet"),
        ("a.xlsx", FILES["a.xlsx"][:-99], 0, "is damaged"),
        ("a.xlsx", "id,text\n", 0, "is damaged, or is not an xlsx"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 0, "encrypted or in an old format"),
        ("a.zip", as_zip({"a.txt": "Paris"}), 0, "Unpack it"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_file_is_named(name, content, count, cause):
    documents, [error] = read(name, content)
    assert len(documents) == count
    assert error.startswith(name) and cause in error


def test_nothing_expands_without_a_limit():
    blank = b" " * 21_000_000
    for name, content in (
        ("a.csv.gz", gzip.compress(blank)),
        ("a.parquet", as_parquet(pa.table({"text": [blank]}))),
        ("a.xlsx", as_zip({"[Content_Types].xml": "", "xl/sharedStrings.xml": blank})),
        ("a.docx", as_zip({"[Content_Types].xml": "", "word/document.xml": blank})),
    ):
        assert read(name, content) == ([], [f"{name}: expands past the limit of 500 times its size."])


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", 'text\nOne\n"' + "line\n" * 30_000), ("a.json", '["One", "' + "a" * 150_000)],
    ids=["csv", "json"],
)
def test_a_row_that_never_ends_is_refused_at_the_limit(name, content, monkeypatch):
    for module in (csv_rows, json_rows):
        monkeypatch.setattr(module, "MAX_LINE_CHARACTERS", 100_000)
    assert [each.text for each in read(name, content)[0]] == ["One"]
    with pytest.raises(LimitError, match="100,000 characters"):
        list(read_documents(name))
