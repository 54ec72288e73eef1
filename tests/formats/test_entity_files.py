import json

import pytest

from elgraph.errors import InputError, LimitError
from elgraph.formats.entity_files import backup_record, read_entities
from elgraph.formats.own_entity import LIMITS_AT_ONCE, OwnEntity

ENTITIES = [
    OwnEntity("Café Nord", 'Coffee, tea; "cake"', ("Nord", "CN"), ("Paris, Texas",), "https://example.org/n"),
    OwnEntity("Acme"),
]
CSV = '''title,description,aliases,links,url
Café Nord,"Coffee, tea; ""cake""",Nord|CN,"Paris, Texas",https://example.org/n
Acme,,,,
'''
SEMICOLONS = '''sep=;
Our entities;;;;

"URL"; Title ;DESCRIPTION;Alias;Links;
;;;;
https://example.org/n;Café Nord;"Coffee, tea; ""cake""";"Nord; CN";Paris, Texas;

;Acme
'''
TABS = """Title\tDescription\tAliases\tLinks\tURL
Café Nord\tCoffee, tea; "cake"\t["Nord", "CN"]\tParis, Texas\thttps://example.org/n
Title\tDescription\tAliases\tLinks\tURL
Acme"""
JSON_LINES = r"""{"Title": "Café Nord", "description": "Coffee, tea; \"cake\"", "aliases": ["Nord", "CN"], @

{"title": "Acme", "url": null}
""".replace("@", '"links": "Paris, Texas", "url": "https://example.org/n"}')


def read(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "ours").write_bytes(text.encode(encoding))
    return read_entities(tmp_path / "ours", **options)


@pytest.mark.parametrize(
    "text", [CSV, SEMICOLONS, TABS, JSON_LINES], ids=["csv", "semicolons", "tabs", "json"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_every_way_of_saving_gives_the_same_entities(tmp_path, text, encoding, end):
    assert read(tmp_path, text.replace("\n", end), encoding) == ENTITIES


def test_gbk(tmp_path):
    assert read(tmp_path, "title,aliases\n星河科技,星河\n", "gbk") == [
        OwnEntity("星河科技", aliases=("星河",))
    ]


def test_a_lone_column_may_hold_commas(tmp_path):
    assert read(tmp_path, "title\nAcme, Inc.\n") == [OwnEntity("Acme, Inc.")]


def test_a_bar_protects_a_semicolon(tmp_path):
    assert read(tmp_path, "title,aliases\nA,Steins;Gate|\n")[0].aliases == ("Steins;Gate",)


def test_an_empty_file_has_no_entities(tmp_path):
    assert read(tmp_path, "\n") == []


def test_other_columns_are_kept_and_pointed_out(tmp_path):
    notes = []
    text = 'ID,Title,Type,Same as,"City, state",Empty\n007,Acme,customer,Q1,"Troy, NY",\n'
    expected = OwnEntity("Acme", id="007", type="customer", same_as="Q1", meta={"city, state": "Troy, NY"})
    assert read(tmp_path, text, note=notes.append) == [expected]
    assert "'city, state'" in notes[0]


def test_ids_may_be_numbers_as_data_frames_write_them(tmp_path):
    (entity,) = read(tmp_path, '{"title": "A", "id": 7.0, "links": [8], "size": 0, "note": NaN}')
    assert entity == OwnEntity("A", links=["8"], id="7", meta={"size": 0})


def test_a_backup_is_read_as_it_was_written(tmp_path):
    entity = OwnEntity(
        "A", "B", ["C|D"], ["wiki:E"], None, "1", "t", "NIL", {"meta": {"Title": [1]}, "id": "x"}
    )
    (restored,) = read(tmp_path, json.dumps(backup_record(entity)))
    assert restored == entity and restored.from_backup


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,url\nAcme,\n", "no header with a 'title'"),
        ("title,note,Note\nA,B,C\n", "two 'note' columns"),
        ('{"title": "A", "id": 1.5}', '"id" must be a string or a whole number'),
        ('{"title": "A", "elgraph_format": 3}', "Install a newer elgraph"),
        ("id,title\n4.00638E+12,A\n", "a spreadsheet has rounded"),
        ("id,title\n1E+15,A\n", "a spreadsheet has rounded"),
        ('{"title": "A", "id": 1234567890123456789.0}', '"id" must be a string or a whole number'),
        ("title,Title\nA,B\n", "two 'title' columns"),
        ('\ntitle,description\nA,"two\nlines"\n,text\n', "line 5: has no title"),
        ("title,description\nA,Coffee, tea\n", "line 2: has more cells"),
        ('title,description\nA,"open\nB,shut\n', "line 2: cannot be read as CSV"),
        ('{"title": "A"}\n{"title": "B", "aliases": [1]}', 'line 2: "aliases"'),
    ],
)
def test_errors_name_the_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(("header", "row"), [("title\n", "Firm {}\n"), ("", '{{"title": "Firm {}"}}\n')])
def test_a_file_is_read_no_further_than_one_add_may_go(tmp_path, header, row, monkeypatch):
    monkeypatch.setitem(LIMITS_AT_ONCE, "entities", 200)
    (tmp_path / "many").write_text(header + "".join(map(row.format, range(201))) + '"never read')
    with pytest.raises(LimitError, match="200 entities"):
        read_entities(tmp_path / "many")


def test_a_markdown_fence_is_no_entity(tmp_path):
    (tmp_path / "a.csv").write_text("```csv\ntitle,aliases\nAcme Robotics,Acme\n```\n")
    assert [entity.title for entity in read_entities(tmp_path / "a.csv")] == ["Acme Robotics"]
