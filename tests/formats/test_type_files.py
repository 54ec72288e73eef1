import pytest

from elgraph.errors import InputError
from elgraph.formats.labels import WIKIDATA_PREFIX
from elgraph.formats.type_files import checked_types, read_types

EXPECTED = {"Pelé": "person", "Acme, Inc.": "organisation", f"{WIKIDATA_PREFIX}Q84": "place"}


def read(tmp_path, text, name="types.csv", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return read_types(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('title,qid,type\nPelé,Q12897,person\n"Acme, Inc.",,organisation\n,Q84,place\nPelé,,person', "utf-8"),
        (
            "Our types\r\n\r\nType;Title;Wikidata;Note\r\nPER;Pelé\r\nOrganization;Acme,_Inc.\r\nLOC;;q84;x",
            "utf-16",
        ),
        (
            "title\ttype\titem\nhttps://en.wikipedia.org/wiki/Pel%C3%A9\tperson\nAcme, Inc.\torg\n"
            "\tplace\thttp://www.wikidata.org/entity/Q84\n",
            "utf-8-sig",
        ),
        (
            '{"title": "Pelé", "type": "person"}\n{"Title": "Acme, Inc.", "type": "organisation"}\n'
            '{"title": null, "qid": "Q84", "type": "place"}\n',
            "utf-8",
        ),
    ],
)
def test_a_table_is_read_however_it_was_saved(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding=encoding) == EXPECTED


def test_a_table_may_have_no_rows(tmp_path):
    assert read(tmp_path, "title,type\n") == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "title,type\nOslo,place\nRome,city",
            r"line 3: 'city' is not a type\. Use one of person, organisation",
        ),
        ("\n", "is empty"),
        ("title,type\nOslo", "line 2: 'Oslo' has no type"),
        ("name,type\nOslo,place", 'line 2: has no "title" and no "qid"'),
        ("qid,type\nOslo,place", "line 2: 'Oslo' is not a Wikidata id"),
        ("title,type\nOslo,place\nOslo,work", "line 3: 'Oslo' is given as both place and work"),
        ("Oslo,place\n", "has no header with a 'type' column"),
        ('{"title": "Oslo", "type": ["place"]}', 'line 1: "type" must be a string'),
    ],
)
def test_a_bad_row_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_mapping_is_checked_and_its_bare_ids_are_settled():
    assert checked_types({"Q84": "Place", "Q42": "person", "NIL": "other"}) == {
        f"{WIKIDATA_PREFIX}Q84": "place",
        f"{WIKIDATA_PREFIX}Q42": "person",
        "NIL": "other",
    }
    assert checked_types({"Q10": "product", "Oslo": "place"}) == {"Q10": "product", "Oslo": "place"}
    with pytest.raises(InputError, match="'city' is not a type"):
        checked_types({"Oslo": "city"})
