"""Rows with named fields, from JSON Lines or from CSV as people and spreadsheets save it."""

import csv
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from elgraph.errors import InputError, LimitError
from elgraph.formats import json_lines
from elgraph.formats.json_lines import Record
from elgraph.formats.text_files import TextFile, is_decoded
from elgraph.versions import USER_DATA_FORMAT

MAX_CSV_CHARACTERS = 50_000_000
# On each row of a backup: the format that it is written in.
FORMAT_FIELD = "elgraph_format"

_DELIMITERS = "\t,;|"  # The tab is first, so that a lone column of titles may hold commas.
_HEADER_LINES = 20

T = TypeVar("T")


@dataclass(frozen=True)
class Columns:
    fields: tuple[str, ...]
    required: str  # the field by which the header is found
    other_names: Mapping[str, str]
    most_characters: int = MAX_CSV_CHARACTERS
    keeps_others: bool = False  # whether columns other than `fields` are used too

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
    return _read_csv(_lines(file, columns.most_characters), file.name, columns, convert)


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


def _lines(file: TextFile, limit: int) -> Iterator[str]:
    left = limit
    while line := file.read_line(min(left, MAX_CSV_CHARACTERS) + 1):
        left -= len(line)
        if left < 0 or len(line) > MAX_CSV_CHARACTERS:
            longest = limit if left < 0 else MAX_CSV_CHARACTERS
            raise LimitError(f"{file.name}: is longer than the limit of {longest:,} characters. Split it.")
        if not is_decoded(line):
            raise file.misfit()
        yield line


def _read_csv(
    lines: Iterator[str], name: str, columns: Columns, convert: Callable[[Record, int], T]
) -> Iterator[T]:
    if not (found := _find_header(lines, name, columns)):
        return
    header_line, delimiter, header = found
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for row in rows:
            try:
                if record := _record(row, header, delimiter, columns):
                    yield convert(record, line)
            except InputError as error:
                raise type(error)(f"{name}, line {line}: {error}") from None
            line = header_line + rows.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {line}: cannot be read as CSV ({error}). Is a quote left open?"
        ) from None


def _record(row: list[str], header: list[str], delimiter: str, columns: Columns) -> Record | None:
    cells = [cell.strip() for cell in row]
    if any(cells[len(header) :]):
        raise InputError(f"has more cells than the header. Put quotes around text with {delimiter!r}.")
    # A header comes again where two files were joined, and a table copied from Markdown ends in ```.
    is_data = any(cells) and cells != ["```"] and columns.named(cells) != header
    return dict(zip(header, cells, strict=False)) if is_data else None


def _find_header(lines: Iterator[str], name: str, columns: Columns) -> tuple[int, str, list[str]] | None:
    """The first line with the required column: its number, the delimiter that reveals it, and its names."""
    filled = ((number, line) for number, line in enumerate(lines, 1) if not line.isspace())
    is_empty = True
    for number, line in islice(filled, _HEADER_LINES):
        is_empty = False
        for delimiter in _DELIMITERS:
            header = columns.named(cell.strip().strip("\"'") for cell in _header_cells(line, delimiter))
            if columns.required in header:
                used = filter(None, header) if columns.keeps_others else columns.fields
                counts = Counter(header)
                if repeated := [field for field in used if counts[field] > 1]:
                    raise InputError(f"{name}, line {number}: has two {repeated[0]!r} columns.")
                return number, delimiter, header
    if is_empty:
        return None
    raise InputError(
        f"{name}: has no header with a {columns.required!r} column. Start it with: {','.join(columns.fields)}"
    )


def _header_cells(line: str, delimiter: str) -> list[str]:
    """A column's name may hold the delimiter, as in "City, state"."""
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return line.split(delimiter)
