"""Rows with named fields, from JSON Lines or from CSV as people and spreadsheets save it."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from elgraph.errors import InputError
from elgraph.formats import json_lines
from elgraph.formats.json_lines import Record
from elgraph.formats.text_files import TextFile

MAX_CSV_CHARACTERS = 50_000_000

_DELIMITERS = "\t,;|"  # The tab is first, so that a lone column of titles may hold commas.
_HEADER_LINES = 20

T = TypeVar("T")


@dataclass(frozen=True)
class Columns:
    fields: tuple[str, ...]
    required: str  # the field by which the header is found
    other_names: Mapping[str, str]

    def named(self, cells: Iterable[str]) -> list[str]:
        names = [cell.removeprefix("\ufeff").strip().lower() for cell in cells]
        while names and not names[-1]:
            names.pop()
        return [self.other_names.get(name, name) for name in names]


def read_rows(file: TextFile, columns: Columns, convert: Callable[[Record, int], T]) -> Iterator[T]:
    """`convert(record, line number)` for each row that is not empty. Errors gain the file and line."""

    def renamed(record: Record, line: int) -> T:
        return convert({columns.other_names.get(name, name): value for name, value in record.items()}, line)

    if json_lines.is_json_lines(file):
        return json_lines.read_records(file, renamed)
    return _read_csv(file.read(MAX_CSV_CHARACTERS), file.name, columns, convert)


def text_in(record: Record, field: str) -> str:
    if not isinstance(value := record.get(field), str | None):
        raise InputError(f'"{field}" must be a string.')
    return " ".join((value or "").split())


def _read_csv(text: str, name: str, columns: Columns, convert: Callable[[Record, int], T]) -> Iterator[T]:
    if not text.strip():
        return
    lines = io.StringIO(text, newline="")
    header_line, delimiter, header = _find_header(lines, name, columns)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            if any(cells[len(header) :]):
                raise InputError(
                    f"has more cells than the header. Put quotes around text with {delimiter!r}."
                )
            # A header comes again where two files were joined, and a table copied from Markdown ends in ```.
            if any(cells) and cells != ["```"] and columns.named(cells) != header:
                yield convert(dict(zip(header, cells, strict=False)), line)
            line = header_line + rows.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {line}: cannot be read as CSV ({error}). Is a quote left open?"
        ) from None
    except InputError as error:
        raise type(error)(f"{name}, line {line}: {error}") from None


def _find_header(lines: io.StringIO, name: str, columns: Columns) -> tuple[int, str, list[str]]:
    """The first line with the required column: its number, the delimiter that reveals it, and its names."""
    filled = ((number, line) for number, line in enumerate(lines, 1) if not line.isspace())
    for number, line in islice(filled, _HEADER_LINES):
        for delimiter in _DELIMITERS:
            header = columns.named(cell.strip().strip("\"'") for cell in line.split(delimiter))
            if columns.required in header:
                if repeated := [field for field in columns.fields if header.count(field) > 1]:
                    raise InputError(f"{name}, line {number}: has two {repeated[0]!r} columns.")
                return number, delimiter, header
    raise InputError(
        f"{name}: has no header with a {columns.required!r} column. Start it with: {','.join(columns.fields)}"
    )
