"""The `page_props` SQL dump: Wikidata ids, and which pages are disambiguation pages."""

import re
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from elgraph.errors import InputError
from elgraph.wiki.files import open_compressed, refuse_hole

_SCHEMA = pa.schema({"page_id": pa.int64(), "qid": pa.string(), "disambiguation": pa.bool_()})
# Quotes inside a value are escaped, so no value can pass for a row.
_ROW = re.compile(rb"\((\d{1,18}),'(?:wikibase_item','(Q\d+)'|disambiguation',)")
BATCH_BYTES = 16 << 20


def convert_page_props(source: Path, target: Path, stamp: str) -> None:
    """Write a row for each page that has a Wikidata id or is a disambiguation page."""
    schema = _SCHEMA.with_metadata({"stamp": stamp})
    pages: dict[int, dict[str, object]] = {}
    with pq.ParquetWriter(target, schema) as writer, closing(_batches(source)) as batches:
        for batch in batches:
            for number, qid in _ROW.findall(batch):
                page = pages.setdefault(int(number), {"page_id": int(number), "disambiguation": False})
                page.update({"qid": qid.decode()} if qid else {"disambiguation": True})
            # Rows come in page order, so only the last page may go on in the next batch.
            writer.write_table(pa.Table.from_pylist(list(pages.values())[:-1], schema))
            pages = dict(list(pages.items())[-1:])
        writer.write_table(pa.Table.from_pylist(list(pages.values()), schema))


def _batches(source: Path) -> Generator[bytes]:
    with open_compressed(source) as (content, _):
        head = batch = content.read(1 << 16) + content.readline(BATCH_BYTES)
        if b"`page_props`" not in head:
            raise InputError(f"{source} is not an SQL dump of the page_props table.")
        end = b""
        while batch:
            refuse_hole(batch)
            yield batch
            end = end[-200:] + batch[-200:]
            batch = content.read(BATCH_BYTES) + content.readline(BATCH_BYTES)
        has_comments = b"-- Table structure" in head
        if not (b"-- Dump completed" in end or (not has_comments and end.rstrip().endswith(b";"))):
            raise EOFError


def disambiguation_ids(table: Path) -> list[int]:
    return pq.read_table(table, columns=["page_id"], filters=[("disambiguation", "=", True)])[0].to_pylist()
