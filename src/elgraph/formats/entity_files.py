"""The user's catalogue, from CSV or JSON Lines, and as the lines of a backup."""

import re
from collections.abc import Callable
from pathlib import Path

from elgraph.errors import InputError
from elgraph.formats.json_lines import Record
from elgraph.formats.own_entity import LIMITS_AT_ONCE, OwnEntity, within_limits
from elgraph.formats.record_files import FORMAT_FIELD, Columns, is_backup, names_in, read_rows, text_in
from elgraph.formats.text_files import open_text
from elgraph.versions import USER_DATA_FORMAT

FIELDS = ("title", "description", "aliases", "links", "url", "id", "type", "same_as")

_COLUMNS = Columns(
    FIELDS,
    required="title",
    other_names={"alias": "aliases", "link": "links"}
    | dict.fromkeys(("same as", "same-as", "sameas"), "same_as"),
    most_characters=LIMITS_AT_ONCE["characters"],
    keeps_others=True,
)
_PAGE_QID = "elgraph_page"  # with the title, so that an edited `same_as` counts
_NOT_META = {*FIELDS, FORMAT_FIELD, _PAGE_QID, "from_backup", ""}
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+")
_NOTED_COLUMNS = 20


def read_entities(
    path: str | Path, encoding: str | None = None, *, note: Callable[[str], None] = lambda text: None
) -> list[OwnEntity]:
    """A file's entities, or an error that names its first bad line. `note` hears of other columns."""
    others: set[str] = set()

    def from_record(record: Record) -> OwnEntity:
        entity = _entity(record)
        others.update(entity.meta.keys() & record.keys())
        return entity

    with open_text(path, encoding) as file:
        entities = list(within_limits(read_rows(file, _COLUMNS, from_record)))
    if others:
        kept = ", ".join(map(repr, sorted(others)[:_NOTED_COLUMNS]))
        note(f"{file.name}: keeps {kept} as meta. The fields that linking uses are {', '.join(FIELDS)}.")
    return entities


def backup_record(entity: OwnEntity) -> Record:
    fields = {name: getattr(entity, name) for name in FIELDS}
    if entity.page_qid:
        fields[_PAGE_QID] = f"{entity.page_qid} {entity.same_as}"
    return fields | {"meta": dict(entity.meta), FORMAT_FIELD: USER_DATA_FORMAT}


def _entity(record: Record) -> OwnEntity:
    if not (title := text_in(record, "title")):
        raise InputError("has no title.")
    if _ROUNDED.fullmatch(id_ := text_in(record, "id", numbers=True)):
        raise InputError(f"has the id {id_}, which a spreadsheet has rounded. Save that column as text.")
    meta = {name: value for name, value in record.items() if name not in _NOT_META and _is_filled(value)}
    if isinstance(meta.get("meta"), dict):
        meta |= meta.pop("meta")
    same_as, (qid, _, page) = text_in(record, "same_as"), text_in(record, _PAGE_QID).partition(" ")
    return OwnEntity(
        title=title,
        description=text_in(record, "description"),
        aliases=names_in(record, "aliases"),
        links=names_in(record, "links"),
        url=text_in(record, "url") or None,
        id=id_ or None,
        type=text_in(record, "type", numbers=True) or None,
        same_as=same_as or None,
        meta=meta,
        from_backup=is_backup(record),
        page_qid=qid if page and page == same_as else None,
    )


def _is_filled(value: object) -> bool:
    # Data frames write an empty cell as NaN, which alone differs from itself.
    return value not in (None, "") and value == value
