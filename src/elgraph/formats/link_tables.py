"""Links as typed columns, a row for each: what Parquet files and data frames hold."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from elgraph.documents import LinkedText
from elgraph.formats.earlier_results import PARQUET_MARK
from elgraph.formats.escaping import json_text
from elgraph.formats.results import META_PREFIX, extracted_text, link_columns, link_rows

_NOT_STRINGS = {"start": pa.int64(), "end": pa.int64(), "confidence": pa.float64(), "corrected": pa.bool_()}
_CHARACTERS_AT_ONCE = 16_000_000
_CELL_CHARACTERS = 20
_TEXT_COLUMN = "document_text"

Row = tuple[dict[str, Any], list[Any]]  # a document's fields, and one of its links


def link_table(rows: list[list[Any]], top: int) -> pa.Table:
    """From `link_rows`."""
    names = link_columns(top)
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    kinds = (
        pa.float64() if name.endswith("_score") else _NOT_STRINGS.get(name, pa.string()) for name in names
    )
    return pa.table(list(map(_array, columns, kinds)), names=names)


def parquet_chunks(documents: Iterable[LinkedText], top: int) -> Iterator[bytes]:
    """A column's type depends on all documents, so they wait in a temporary file."""
    import pyarrow.parquet as pq

    seen: defaultdict[str, set[str]] = defaultdict(set, id=set())
    with tempfile.TemporaryFile("w+") as waiting, tempfile.TemporaryFile() as file:
        for document in documents:
            fields = {"id": document.id} | {
                META_PREFIX + name: value for name, value in document.meta.items()
            }
            text = extracted_text(document)
            for name, value in (fields | ({} if text is None else {_TEXT_COLUMN: text})).items():
                seen[name].add(_sort_of(value))
            waiting.write(f"{json.dumps(fields)}\n{json.dumps([text, link_rows(document, top)])}\n")
        kinds = {name: _kind_for(sorts - {"NoneType"}) for name, sorts in seen.items()}
        waiting.seek(0)
        with pq.ParquetWriter(file, _row_group([], kinds, top).schema, compression="zstd") as writer:
            for group in _in_groups(waiting):
                writer.write_table(_row_group(group, kinds, top))
        file.seek(0)
        yield from iter(lambda: file.read(1 << 20), b"")


def _in_groups(lines: Iterator[str]) -> Iterator[list[Row]]:
    """Of a bounded size, although each link repeats its document's fields."""
    group: list[Row] = []
    characters = 0
    for line in lines:
        fields, (text, rows) = json.loads(line), json.loads(next(lines))
        for row in rows:
            group.append((fields if text is None else fields | {_TEXT_COLUMN: text}, row))
            characters += len(line) + len(text or "") + _CELL_CHARACTERS * len(row)
            text = None  # It stands in the first row only.
            if characters >= _CHARACTERS_AT_ONCE:
                yield group
                group, characters = [], 0
    if group:
        yield group


def _row_group(group: list[Row], kinds: dict[str, Any], top: int) -> pa.Table:
    table = link_table([row for _, row in group], top)
    for name, kind in kinds.items():
        column = _array([fields.get(name) for fields, _ in group], kind)
        table = table.add_column(0 if name == "id" else table.num_columns, _encodable(name), column)
    return table.replace_schema_metadata({PARQUET_MARK: b"1"})


def _sort_of(value: object) -> str:
    if type(value) is int and abs(value) >= 2**53:
        return "long" if abs(value) < 2**63 else "str"
    return type(value).__name__


def _kind_for(sorts: set[str]) -> Any:
    """The narrowest that loses nothing."""
    for fitting, kind in (
        ({"bool"}, pa.bool_()),
        ({"int", "long"}, pa.int64()),
        ({"int", "float"}, pa.float64()),
    ):
        if sorts and sorts <= fitting:
            return kind
    return pa.string()


def _array(values: Iterable[Any], kind: Any) -> pa.Array:
    if kind == pa.string():
        values = (each if each is None else _encodable(each) for each in values)
    return pa.array(list(values), kind)


def _encodable(value: object) -> str:
    """A cut-off emoji leaves half a surrogate pair, which UTF-8 cannot hold. "?" keeps the offsets."""
    text = value if isinstance(value, str) else json_text(value)
    return text if text.isascii() else text.encode(errors="replace").decode()
