"""The user's own entities, from CSV or JSON Lines."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from elgraph.errors import InputError
from elgraph.formats import json_lines
from elgraph.formats.json_lines import Record
from elgraph.formats.own_entity import OwnEntity, within_limits
from elgraph.formats.text_files import open_text

MAX_CSV_CHARACTERS = 50_000_000
FIELDS = ("title", "description", "aliases", "links", "url")

_SINGULARS = {"alias": "aliases", "link": "links"}
_DELIMITERS = "\t,;|"  # The tab is first, so that a lone column of titles may hold commas.
_HEADER_LINES = 20


def read_entities(
    path: str | Path, encoding: str | None = None, *, note: Callable[[str], None] = lambda text: None
) -> list[OwnEntity]:
    """A file's entities, or an error that names its first bad line. `note` hears of unused columns."""
    unused: set[str] = set()

    def from_record(record: Record, line: int) -> OwnEntity:
        record = {_SINGULARS.get(name, name): value for name, value in record.items()}
        unused.update(name for name, value in record.items() if name and value and name not in FIELDS)
        return _entity(record)

    with open_text(path, encoding) as file:
        if json_lines.is_json_lines(file):
            found = json_lines.read_records(file, from_record)
        else:
            found = _read_csv(file.read(MAX_CSV_CHARACTERS), file.name, from_record)
        entities = list(within_limits(found))
    if unused:
        ignored = ", ".join(map(repr, sorted(unused)))
        note(f"{file.name}: ignored {ignored}. The fields are {', '.join(FIELDS)}.")
    return entities


def _read_csv(text: str, name: str, convert: Callable[[Record, int], OwnEntity]) -> Iterator[OwnEntity]:
    if not text.strip():
        return
    lines = io.StringIO(text, newline="")
    header_line, delimiter, header = _find_header(lines, name)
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
            if any(cells) and cells != ["```"] and _column_names(cells) != header:
                yield convert(dict(zip(header, cells, strict=False)), line)
            line = header_line + rows.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {line}: cannot be read as CSV ({error}). Is a quote left open?"
        ) from None
    except InputError as error:
        raise type(error)(f"{name}, line {line}: {error}") from None


def _find_header(lines: io.StringIO, name: str) -> tuple[int, str, list[str]]:
    """The first line with a "title" column: its number, the delimiter that reveals it, and its names."""
    filled = ((number, line) for number, line in enumerate(lines, 1) if not line.isspace())
    for number, line in islice(filled, _HEADER_LINES):
        for delimiter in _DELIMITERS:
            header = _column_names([cell.strip().strip("\"'") for cell in line.split(delimiter)])
            if "title" in header:
                if repeated := [field for field in FIELDS if header.count(field) > 1]:
                    raise InputError(f"{name}, line {number}: has two {repeated[0]!r} columns.")
                return number, delimiter, header
    raise InputError(f"{name}: has no header with a 'title' column. Start it with: {','.join(FIELDS)}")


def _column_names(cells: list[str]) -> list[str]:
    names = [cell.removeprefix("\ufeff").strip().lower() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return [_SINGULARS.get(name, name) for name in names]


def _entity(record: Record) -> OwnEntity:
    if not (title := _text(record, "title")):
        raise InputError("has no title.")
    return OwnEntity(
        title=title,
        description=_text(record, "description"),
        aliases=_names(record, "aliases"),
        links=_names(record, "links"),
        url=_text(record, "url") or None,
    )


def _text(record: Record, field: str) -> str:
    if not isinstance(value := record.get(field), str | None):
        raise InputError(f'"{field}" must be a string.')
    return " ".join((value or "").split())


def _names(record: Record, field: str) -> tuple[str, ...]:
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
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise InputError(f'"{field}" must be a list of strings.')
    return tuple(" ".join(name.split()) for name in value if name.strip())
