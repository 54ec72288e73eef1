"""A pandas or Polars frame as documents, and their links as a frame of the same library."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa

from elgraph.documents import Document, LinkedText, Origin
from elgraph.errors import InputError
from elgraph.formats.json_lines import Record
from elgraph.formats.link_tables import link_table
from elgraph.formats.results import META_PREFIX, link_rows
from elgraph.formats.row_documents import SAMPLE_ROWS, DocumentColumns, Wanted, key_in
from elgraph.json_values import json_value

_ROWS_AT_ONCE = 10_000


class DocumentFrame:
    """Its other columns are taken over as they are, so they keep their types."""

    def __init__(self, frame: Any, wanted: Wanted) -> None:
        self._is_pandas = _is_from("pandas", frame)
        if not self._is_pandas and not _is_from("polars", frame):
            raise InputError(f"link_frame takes a pandas or Polars DataFrame, not {type(frame).__name__}.")
        frame = frame.collect() if type(frame).__name__ == "LazyFrame" else frame
        self._frame = frame.to_frame() if type(frame).__name__ == "Series" else frame
        self._labels = {str(label): label for label in self._frame.columns}
        if len(self._labels) < len(self._frame.columns):
            raise InputError("The frame has two columns of one name. Rename one.")
        names = dict.fromkeys(self._labels)
        try:
            sample = json_value(self._records(names, 0, SAMPLE_ROWS))
            self._columns = DocumentColumns.of([names, *sample], wanted)
        except InputError as error:
            raise InputError(f"The frame {error}".replace("--text-column", "text_column=")) from None
        self._id = key_in(names, self._columns.id)
        self._used = [
            key_in(names, self._columns.text),
            *[key_in(names, "mentions")] * self._columns.has_mentions,
        ]

    def documents(self) -> Iterator[Document | InputError]:
        """Each has its place as its id."""
        names = [*self._used, *self._labels.keys() & {"markup"}]
        for start in range(0, len(self._frame), _ROWS_AT_ONCE):
            for place, record in enumerate(self._records(names, start, start + _ROWS_AT_ONCE), start):
                origin = Origin(f"Row {place}", place)
                try:
                    yield replace(self._columns.document(record, origin), id=place)
                except InputError as error:
                    yield type(error)(f"{origin}: {error}")

    def of_links(self, documents: Iterable[LinkedText], top: int) -> Any:
        tables, rows, places = [], [], []
        for document in documents:
            rows += link_rows(document, top)
            places += [document.id] * len(document.links)
            if len(rows) >= _ROWS_AT_ONCE:
                tables.append(link_table(rows, top))
                rows = []
        links = pa.concat_tables([*tables, link_table(rows, top)])
        kept = {META_PREFIX + name: name for name in self._labels if name not in (*self._used, self._id)}
        if self._is_pandas:
            ids = (
                self._frame[self._labels[self._id]]
                if self._id in self._labels
                else self._frame.index.to_flat_index()
            )
            result = links.to_pandas()
            result.insert(0, "id", ids.array.take(places))
            meta = self._frame[[self._labels[name] for name in kept.values()]].take(places)
            return result.join(meta.reset_index(drop=True).set_axis(list(kept), axis=1))
        polars = sys.modules["polars"]
        at = polars.Series("id", places, polars.Int64)
        result = polars.from_arrow(links)
        result.insert_column(
            0, self._frame[self._id].gather(at).alias("id") if self._id in self._labels else at
        )
        return result.hstack([self._frame[name].gather(at).alias(alias) for alias, name in kept.items()])

    def _records(self, names: Iterable[str], start: int, end: int) -> list[Record]:
        part = self._frame.iloc[start:end] if self._is_pandas else self._frame[start:end]
        columns = {name: part[self._labels[name]].to_list() for name in names}
        return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _is_from(library: str, frame: object) -> bool:
    """Neither is imported here: whoever has a frame has done that."""
    kinds = (getattr(sys.modules.get(library), name, ()) for name in ("DataFrame", "LazyFrame", "Series"))
    return isinstance(frame, tuple(kinds))
