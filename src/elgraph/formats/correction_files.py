"""Corrections in and out, as CSV or JSON Lines."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from elgraph.errors import InputError
from elgraph.formats.correction import MAX_CORRECTIONS_AT_ONCE, Correction
from elgraph.formats.escaping import csv_text, json_text, unescaped_cell
from elgraph.formats.json_lines import Record
from elgraph.formats.record_files import FORMAT_FIELD, Columns, is_backup, names_in, read_rows, text_in
from elgraph.formats.text_files import open_text
from elgraph.versions import USER_DATA_FORMAT

FIELDS = ("name", "to", "nil", "not_a_name", "near")

_COLUMNS = Columns(
    FIELDS,
    required="name",
    other_names={"entity": "to"} | dict.fromkeys(("not a name", "not-a-name"), "not_a_name"),
)
_YES, _NO = ("true", "yes", "y", "x", "1", "1.0"), ("false", "no", "n", "", "0", "0.0", "none", "nan")


def read_corrections(path: str | Path, encoding: str | None = None) -> list[Correction]:
    """A file's corrections, to one past the limit; or an error that names its first bad line."""
    with open_text(path, encoding) as file:
        rows = read_rows(file, _COLUMNS, _correction)
        return list(islice(rows, MAX_CORRECTIONS_AT_ONCE + 1))


def near_words(text: str) -> tuple[str, ...]:
    """Phrases between commas, semicolons or bars; with none of those, words between spaces."""
    parts = re.split(r"[,;|，、\r\n]", text)
    return tuple(filter(str.strip, parts if len(parts) > 1 else text.split()))


def json_chunks(corrections: Iterable[Correction]) -> Iterator[str]:
    for correction in corrections:
        fields = {name: getattr(correction, name) for name in FIELDS}
        yield json_text(fields | {FORMAT_FIELD: USER_DATA_FORMAT}) + "\n"


def csv_chunks(corrections: Iterable[Correction]) -> Iterator[str]:
    yield csv_text([[*FIELDS, FORMAT_FIELD]])
    for each in corrections:
        flags = ["yes" * flag for flag in (each.nil, each.not_a_name)]
        near = "|".join(each.near)
        is_plain = near_words(near) == each.near and not near.startswith("[")
        yield csv_text(
            [[each.name, each.to, *flags, near if is_plain else json_text(each.near), USER_DATA_FORMAT]]
        )


def _correction(record: Record) -> Correction:
    # Only our CSV has the format's number as text, and guards its cells against spreadsheets.
    if (from_backup := is_backup(record)) and isinstance(record[FORMAT_FIELD], str):
        record = {name: unescaped_cell(cell) for name, cell in record.items()}
    # Other columns are ignored, but a misspelt "near" would make the correction hold everywhere.
    others = [name for name in record if name[:1] == "n" and name not in FIELDS and record[name]]
    if misspelt := get_close_matches("near", others, cutoff=0.55):
        raise InputError(f"has the field {misspelt[0]!r:.60}. Name it near, or give it a name unlike that.")
    if not (name := text_in(record, "name", numbers=True)):
        raise InputError("has no name.")
    near = record.get("near")
    is_plain = isinstance(near, str) and not near.startswith("[")
    return Correction(
        name,
        text_in(record, "to", numbers=True) or None,
        _flag(record, "nil"),
        _flag(record, "not_a_name"),
        near_words(record["near"]) if is_plain else names_in(record, "near"),
        from_backup=from_backup,
    )


def _flag(record: Record, field: str) -> bool:
    if (text := str(record.get(field)).strip().lower()) not in _YES + _NO:
        raise InputError(f'"{field}" must be yes, no or empty, not {text!r:.40}.')
    return text in _YES
