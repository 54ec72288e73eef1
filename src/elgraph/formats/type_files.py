"""The user's table of entity types, from CSV or JSON Lines."""

from collections.abc import Mapping
from pathlib import Path

from elgraph.entity_types import type_named, unknown_type
from elgraph.errors import InputError
from elgraph.formats.json_lines import Record
from elgraph.formats.labels import WIKIDATA_PREFIX, id_addresses, qid_of, title_of
from elgraph.formats.record_files import Columns, read_rows, text_in
from elgraph.formats.text_files import open_text

# "item" is what Wikidata's query service usually calls it.
_COLUMNS = Columns(("title", "qid", "type"), required="type", other_names={"wikidata": "qid", "item": "qid"})


def read_types(path: str | Path, encoding: str | None = None) -> dict[str, str]:
    """The type of each title or Wikidata address in a file, or an error that names its first bad line."""
    table: dict[str, str] = {}
    with open_text(path, encoding) as file:
        # A failed export must not pass for the wish to forget the kept table.
        if not file.head.strip():
            raise InputError(f"{file.name}: is empty. To give no types, use only the header: title,type")
        for _ in read_rows(file, _COLUMNS, lambda row: _add(table, _label(row), text_in(row, "type"))):
            pass
    return table


def checked_types(types: Mapping[str, str]) -> dict[str, str]:
    """The same table, with each label and type in its one spelling."""
    table: dict[str, str] = {}
    addresses = id_addresses(types)
    for label, name in types.items():
        _add(table, addresses.get(label, label), name)
    return table


def _label(row: Record) -> str:
    if title := text_in(row, "title"):
        return title
    if not (given := text_in(row, "qid")):
        raise InputError('has no "title" and no "qid".')
    if not (qid := qid_of(given)):
        raise InputError(f"{given!r:.60} is not a Wikidata id, such as Q42.")
    return WIKIDATA_PREFIX + qid


def _add(table: dict[str, str], given: str, name: str) -> None:
    if not name:
        raise InputError(f"{given!r:.100} has no type.")
    if not (type_ := type_named(name)):
        raise InputError(unknown_type(name))
    # A table has no NIL, so "NIL" is a title here.
    if table.setdefault(label := title_of(given) or given, type_) != type_:
        raise InputError(f"{given!r:.100} is given as both {table[label]} and {type_}. Keep one.")
