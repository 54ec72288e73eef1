"""From a table's rows to documents: a column of texts, one of ids, and the rest as `meta`."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self, get_args

from elgraph.documents import Document, Markup, Origin
from elgraph.errors import InputError
from elgraph.formats import json_lines
from elgraph.formats.escaping import printable
from elgraph.formats.json_lines import Record, Row
from elgraph.formats.text_column import column_key, columns_of, is_name, is_obvious, listed, text_column
from elgraph.json_values import json_value

SAMPLE_ROWS = 100
_SAMPLE_CHARACTERS = 1_000_000
_WITHOUT_HEADER = " If these are no header, name the column by its place, as column_2."
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """What the user has said about a table."""

    text_column: str | None = None
    id_column: str | None = None
    markup: Markup | None = None


@dataclass(frozen=True)
class DocumentColumns:
    text: str
    id: str
    has_mentions: bool
    markup: Markup | None

    @classmethod
    def of(cls, sample: Sequence[Record], wanted: Wanted, *, is_json: bool = False) -> Self:
        """Outside JSON, a column "mentions" is the user's own, as with tweets, unless it holds spans."""
        names = columns_of(sample)
        for name in (wanted.text_column, wanted.id_column):
            if name is not None and column_key(name) not in map(column_key, names):
                raise InputError(f"has no column {name!r:.100}. {listed(names)}")
        text = text_column(sample, wanted.id_column) if wanted.text_column is None else wanted.text_column
        mentions = (json_value(row.get(key_in(row, "mentions"))) for row in sample)
        has_spans = any(isinstance(each, list) and each and _is_span(each[0]) for each in mentions)
        return cls(text, wanted.id_column or "id", is_json or has_spans, wanted.markup)

    def document(self, record: Record, origin: Origin) -> Document:
        """It has the `origin`'s default id if the row has none."""
        default_id = origin.name if origin.default_id is None else origin.default_id
        text_key, id_key, meta = key_in(record, self.text), key_in(record, self.id), dict(record)
        if text_key not in record or isinstance(text := json_value(meta.pop(text_key)), list | dict):
            raise json_lines.no_text(record, self.text)
        spans = None
        if self.has_mentions:
            given = json_value(meta.pop(key_in(record, "mentions"), None))
            if (mentions := json_lines.mentions_of({"mentions": given})) is not None:
                spans = tuple(map(json_lines.span_of, mentions))
        markup = self.markup
        if isinstance(named := meta.get("markup"), str) and named in get_args(Markup):
            markup = meta.pop("markup")
        meta.pop(id_key, None)
        if (identifier := _identifier(record.get(id_key), self.id)) is not None:
            origin = Origin(origin.name, None, origin.file)
        return Document(
            default_id if identifier is None else identifier,
            "" if text is None else str(text),
            spans,
            meta=with_own_meta(meta),
            markup=markup,
            origin=origin,
        )


def row_documents(
    rows: Iterable[Row | InputError],
    name: str,
    wanted: Wanted,
    origin_of: Callable[[Row], Origin],
    is_json: bool,
) -> Iterator[Document | InputError]:
    """`name` names the table, should it have no column of texts."""
    sample, rest = _sampled(iter(rows))
    if is_json and len(sample) == 1 and isinstance(only := sample[0], Row):
        sample, rest = _sampled(chain(_wrapped_rows(only.fields, wanted) or [only], rest))
    records = [row.fields for row in sample if isinstance(row, Row)]
    if not records:
        yield from (row for row in sample if isinstance(row, InputError))
        return
    try:
        columns = DocumentColumns.of(records, wanted, is_json=is_json)
    except InputError as error:
        is_first_row = not is_json and not all(map(is_name, columns_of(records)))
        yield type(error)(f"{name}: {error}{_WITHOUT_HEADER * is_first_row}")
        return
    if wanted.text_column is None and not is_obvious(columns.text) and len(columns_of(records)) > 2:
        _log.warning("%s: links %r, its only column with words.", printable(name), columns.text)
    del records
    for row in chain(sample, rest):
        if isinstance(row, InputError):
            yield row
            continue
        origin = origin_of(row)
        try:
            yield columns.document(row.fields, origin)
        except InputError as error:
            yield type(error)(f"{origin}: {error}")


def with_own_meta(others: Record) -> Record:
    """The keys of an object under "meta" join the others, unless that would replace one."""
    own = others.get("meta")
    if not isinstance(own, dict) or own.keys() & (others.keys() - {"meta"}):
        return others
    return {name: value for name, value in others.items() if name != "meta"} | own


def _wrapped_rows(only: Record, wanted: Wanted) -> list[Row]:
    """An API's answer, as {"status": "ok", "articles": [...]}, has its documents in its one array."""

    def names_text(record: Record) -> bool:
        keys = [key for key, value in record.items() if not isinstance(value, list)]
        return (
            key_in(record, wanted.text_column) in keys if wanted.text_column else any(map(is_obvious, keys))
        )

    lists = (value for value in only.values() if isinstance(value, list) and value)
    arrays = [items for items in lists if all(isinstance(item, dict) for item in items)]
    if len(arrays) != 1 or names_text(only) or key_in(only, "mentions") in only:
        return []
    if not names_text(arrays[0][0]) and any(isinstance(each, str) and " " in each for each in only.values()):
        return []
    return [Row(f"item {number}", number, item) for number, item in enumerate(arrays[0], 1)]


def _sampled(rows: Iterator[Row | InputError]) -> tuple[list[Row | InputError], Iterator[Row | InputError]]:
    """The first rows, and the rest. If reading breaks off, the rows before that are still used."""
    sample: list[Row | InputError] = []
    good = characters = 0
    try:
        for row in rows:
            sample.append(row)
            if isinstance(row, Row):
                good += 1
                characters += sum(len(cell) for cell in row.fields.values() if isinstance(cell, str))
            if good >= SAMPLE_ROWS or characters > _SAMPLE_CHARACTERS:
                break
    except InputError as error:
        sample.append(error)
    return sample, rows


def key_in(record: Record, name: str) -> str:
    """In any case."""
    if name in record:
        return name
    key = column_key(name)
    return next((each for each in record if column_key(each) == key), name)


def _is_span(mention: object) -> bool:
    return isinstance(mention, dict) and "start" in map(column_key, mention)


def _identifier(cell: Any, column: str) -> str | int | None:
    value = json_value(cell)
    # Data frames write whole numbers as 12.0, and lose the last digits of long ones.
    if type(value) is float:
        if abs(value) >= 2**53:
            raise InputError(f'"{column}" is {value}, which has lost its last digits. Store the ids as text.')
        return int(value) if value.is_integer() else str(value)
    if value is not None and type(value) not in (str, int):
        raise InputError(f'"{column}" must be a string or a number.')
    return None if isinstance(value, str) and not value.strip() else value
