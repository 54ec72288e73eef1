"""Rows with named fields, from JSON Lines or from CSV as people and spreadsheets save it."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from elgraph.errors import InputError
from elgraph.formats import json_lines
from elgraph.formats.json_lines import Record
from elgraph.formats.tables.csv_rows import csv_rows
from elgraph.formats.tables.grid import Header, Line
from elgraph.formats.text_files import TextFile
from elgraph.versions import USER_DATA_FORMAT

MAX_CSV_CHARACTERS = 50_000_000
# On each row of a backup: the format that it is written in.
FORMAT_FIELD = "elgraph_format"


@dataclass(frozen=True)
class Columns:
    """A `HeaderRule` for a table whose columns are known."""

    fields: tuple[str, ...]
    required: str  # the field by which the header is found
    other_names: Mapping[str, str]
    most_characters: int = MAX_CSV_CHARACTERS
    keeps_others: bool = False  # whether columns other than `fields` are used too

    def named(self, cells: Iterable[str]) -> list[str]:
        names = [cell.removeprefix("\ufeff").strip().strip("\"'").strip().lower() for cell in cells]
        while names and not names[-1]:
            names.pop()
        return [self.other_names.get(name, name) for name in names]

    def find(self, lines: Iterable[Line], name: str) -> Header | None:
        """The first line with the required column, by the delimiter that reveals it."""
        is_empty = True
        for line in lines:
            is_empty = False
            for delimiter, cells in line.splits.items():
                header = self.named(cells)
                if self.required in header:
                    used = filter(None, header) if self.keeps_others else self.fields
                    counts = Counter(header)
                    if repeated := [field for field in used if counts[field] > 1]:
                        raise InputError(f"{name}, line {line.number}: has two {repeated[0]!r} columns.")
                    return Header(line.number, delimiter, cells, is_spaced=True)
        if is_empty:
            return None
        raise InputError(
            f"{name}: has no header with a {self.required!r} column. Start it with: {','.join(self.fields)}"
        )

    def record(self, names: list[str], cells: list[object]) -> Record:
        return {name: str(cell).strip() for name, cell in zip(names, cells, strict=True)}


def read_rows[T](file: TextFile, columns: Columns, convert: Callable[[Record], T]) -> Iterator[T]:
    """`convert(record)` for each row that is not empty. Errors gain the file and line."""

    def renamed(record: Record, line: int) -> T:
        return convert({columns.other_names.get(name, name): value for name, value in record.items()})

    if json_lines.is_json_lines(file):
        return json_lines.read_records(file, renamed)
    rows = csv_rows(file, columns, columns.most_characters)
    return json_lines.converted(rows, file.name, lambda row: convert(row.fields))


def text_in(record: Record, field: str, *, numbers: bool = False) -> str:
    """With `numbers`, a whole number counts as its digits."""
    value = record.get(field)
    if numbers:
        value = _as_digits(value)
    if not isinstance(value, str | None):
        raise InputError(f'"{field}" must be a string{" or a whole number" * numbers}.')
    return " ".join((value or "").split())


def names_in(record: Record, field: str) -> tuple[str, ...]:
    """A JSON list, or names between "|" or line breaks, or failing those, semicolons."""
    value = record.get(field) or []
    if isinstance(value, str) and value.startswith(('["', "['", "[]")):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise InputError(f'"{field}" is not a JSON list. Separate names with |.') from None
    elif isinstance(value, str):
        parts = re.split(r"[|\r\n]", value)
        value = parts if len(parts) > 1 else value.split(";")
    if isinstance(value, list) and field == "links":
        value = list(map(_as_digits, value))
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise InputError(f'"{field}" must be a list of strings.')
    return tuple(" ".join(name.split()) for name in value if name.strip())


def is_backup(record: Record) -> bool:
    if not (found := record.get(FORMAT_FIELD)):
        return False
    # Spreadsheets write 2 as 2.0 or 2,00.
    if not re.fullmatch(rf"{USER_DATA_FORMAT}(?:[.,]0+)?", str(found)):
        raise InputError(
            f"has format {found!s:.20}, and this version of elgraph reads format {USER_DATA_FORMAT}. "
            "Install a newer elgraph."
        )
    return True


def _as_digits(value: object) -> object:
    # Data frames write whole numbers as 12.0, and lose the last digits of long ones.
    is_exact = type(value) is float and value.is_integer() and abs(value) < 2**53
    return f"{value:.0f}" if is_exact else str(value) if type(value) is int else value
