"""The documents of one file, of whatever kind."""

import io
import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, cast

from elgraph.documents import MAX_DOCUMENT_CHARACTERS, Document, Markup, Origin
from elgraph.errors import InputError
from elgraph.formats import json_lines
from elgraph.formats.compressed import reading_as
from elgraph.formats.document_header import DocumentHeader
from elgraph.formats.escaping import printable
from elgraph.formats.input_kinds import BINARY_KINDS, ZIP, archive_kind, stated_kind, suffix_of, text_kind
from elgraph.formats.json_lines import Row
from elgraph.formats.row_documents import Wanted, row_documents
from elgraph.formats.tables.csv_rows import csv_rows, top_rows
from elgraph.formats.tables.json_rows import json_rows
from elgraph.formats.text_files import TextFile, is_stream, name_of, open_bytes, seekable

Found = Iterator[Document | InputError]
_log = logging.getLogger(__name__)


class DocumentReader:
    def __init__(self, path: str | Path, wanted: Wanted) -> None:
        self._path, self._wanted = path, wanted
        self._header = DocumentHeader(wanted.text_column)
        self._last_row = 0  # counted through all sheets
        # A file's name need not be valid Unicode, but an id must be.
        self._name = os.fsencode(name_of(path)).decode(errors="replace")
        self._resolved = (
            None if is_stream(path) else os.fsencode(os.path.realpath(path)).decode(errors="backslashreplace")
        )

    def read(self, kind: str | None, encoding: str | None) -> Found:
        """Bad rows come as errors in their turn. It raises if the file cannot be read, or read on."""
        with open_bytes(self._path) as (raw, opening):
            stated = kind or stated_kind(self._name, opening)
            if stated in (*BINARY_KINDS, ZIP):
                with seekable(raw, self._name) as whole:
                    yield from self._binary(whole, stated)
            else:
                file = TextFile(raw, self._name, encoding, is_html=stated == "html")
                is_settled = kind not in (None, "json")
                yield from self._text(file, kind if is_settled else self._kind_of(file, stated))

    def _kind_of(self, file: TextFile, stated: str | None) -> str | None:
        if kind := text_kind(file.head, stated):
            return kind
        named = self._wanted.text_column or self._wanted.id_column
        # Excel saves "Unicode text" as .txt, and a pipe has no name.
        return "csv" if (named and suffix_of(self._name) != ".txt") or self._opens_table(file.head) else None

    def _opens_table(self, head: str) -> bool:
        return self._header.opens_table(list(top_rows(enumerate(io.StringIO(head, newline=""), 1))))

    def _text(self, file: TextFile, kind: str | None) -> Found:
        if kind == "jsonl":
            yield from self._table(json_lines.line_rows(file), is_json=True, counted="line")
        elif kind == "json":
            yield from self._table(json_rows(file), is_json=True)
        elif kind in ("csv", "tsv"):
            yield from self._table(csv_rows(file, self._header))
        else:
            markup = cast(Markup, kind) if kind in ("html", "markdown") else self._wanted.markup
            origin = Origin(self._name, self._name, self._resolved)
            yield Document(self._name, file.read(MAX_DOCUMENT_CHARACTERS), markup=markup, origin=origin)

    def _binary(self, file: IO[bytes], kind: str) -> Found:
        if kind == ZIP:
            with reading_as("a docx or xlsx file", self._name):
                kind = archive_kind(file, self._name)
        if kind == "parquet":
            from elgraph.formats.tables.parquet_rows import parquet_rows

            yield from self._table(parquet_rows(file, self._name))
        elif kind == "xlsx":
            yield from self._workbook(file)
        else:
            from elgraph.formats.extracted_text import docx_text, pdf_text

            text = (pdf_text if kind == "pdf" else docx_text)(file, self._name)
            yield Document(self._name, text, origin=Origin(self._name, self._name, self._resolved, True))

    def _workbook(self, file: IO[bytes]) -> Found:
        """Beside a sheet that names its texts, one of figures or notes is left out."""
        from elgraph.formats.tables.workbook_rows import workbook_sheets

        for rule in (replace(self._header, must_name_texts=True), self._header):
            has_texts, others = False, []
            for number, (title, rows) in enumerate(workbook_sheets(file, self._name, rule)):
                found = self._table(rows, sheet=title if number else None)
                if first := list(islice(found, 1)):
                    has_texts = True
                    yield from chain(first, found)
                else:
                    others.append(title)
            if has_texts:
                if others and rule.must_name_texts:
                    note = "%s: found no texts in %s."
                    _log.warning(note, printable(self._name), printable(", ".join(map(repr, others))))
                return

    def _table(
        self,
        rows: Iterable[Row | InputError],
        *,
        is_json: bool = False,
        counted: str = "row",
        sheet: str | None = None,
    ) -> Found:
        within, prefix = (f", sheet {sheet}", f"{self._name}:{sheet}") if sheet else ("", self._name)
        rows_before = self._last_row

        def origin_of(row: Row) -> Origin:
            self._last_row = rows_before + row.number
            source = self._resolved and f"{self._resolved}, {counted} {self._last_row}"
            return Origin(f"{self._name}{within}, {row.place}", f"{prefix}:{row.number}", source)

        return row_documents(rows, self._name + within, self._wanted, origin_of, is_json)
