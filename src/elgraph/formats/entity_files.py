"""The user's own entities, from CSV or JSON Lines."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from elgraph.errors import InputError
from elgraph.formats.json_lines import Record
from elgraph.formats.own_entity import OwnEntity, within_limits
from elgraph.formats.record_files import Columns, read_rows, text_in
from elgraph.formats.text_files import open_text

FIELDS = ("title", "description", "aliases", "links", "url")

_COLUMNS = Columns(FIELDS, required="title", other_names={"alias": "aliases", "link": "links"})


def read_entities(
    path: str | Path, encoding: str | None = None, *, note: Callable[[str], None] = lambda text: None
) -> list[OwnEntity]:
    """A file's entities, or an error that names its first bad line. `note` hears of unused columns."""
    unused: set[str] = set()

    def from_record(record: Record, line: int) -> OwnEntity:
        unused.update(name for name, value in record.items() if name and value and name not in FIELDS)
        return _entity(record)

    with open_text(path, encoding) as file:
        entities = list(within_limits(read_rows(file, _COLUMNS, from_record)))
    if unused:
        ignored = ", ".join(map(repr, sorted(unused)))
        note(f"{file.name}: ignored {ignored}. The fields are {', '.join(FIELDS)}.")
    return entities


def _entity(record: Record) -> OwnEntity:
    if not (title := text_in(record, "title")):
        raise InputError("has no title.")
    return OwnEntity(
        title=title,
        description=text_in(record, "description"),
        aliases=_names(record, "aliases"),
        links=_names(record, "links"),
        url=text_in(record, "url") or None,
    )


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
