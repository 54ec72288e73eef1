"""The `page_props` SQL dump: Wikidata ids, and which pages are disambiguation pages."""

import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from elgraph.errors import InputError
from elgraph.wiki.dump import open_compressed

_SCHEMA = pa.schema({"page_id": pa.int64(), "qid": pa.string(), "disambiguation": pa.bool_()})
# Quotes inside a value are escaped, so no value can pass for a row.
_ROW = re.compile(rb"\((\d{1,18}),'(?:wikibase_item','(Q\d+)'|disambiguation',)")
_BATCH_BYTES = 16 << 20


def convert_page_props(source: Path, target: Path) -> None:
    """Write a row for each page that has a Wikidata id or is a disambiguation page."""
    pages: dict[int, dict[str, object]] = {}
    with open_compressed(source) as (content, _), pq.ParquetWriter(target, _SCHEMA) as writer:
        sql = content.read(1 << 16)
        if b"`page_props`" not in sql:
            raise InputError(f"{source} is not an SQL dump of the page_props table.")
        is_mysqldump = sql.startswith((b"-- M", b"/*M!"))
        while batch := sql + content.read(_BATCH_BYTES) + content.readline():
            for number, qid in _ROW.findall(batch):
                page = pages.setdefault(int(number), {"page_id": int(number), "disambiguation": False})
                page.update({"qid": qid.decode()} if qid else {"disambiguation": True})
            # Rows come in page order, so only the last page may go on in the next batch.
            rows = list(pages.values())
            writer.write_table(pa.Table.from_pylist(rows[:-1], _SCHEMA))
            pages, sql, end = dict(list(pages.items())[-1:]), b"", batch[-200:]
        writer.write_table(pa.Table.from_pylist(list(pages.values()), _SCHEMA))
        if is_mysqldump and b"-- Dump completed" not in end:
            raise EOFError


def disambiguation_ids(table: Path) -> list[int]:
    return pq.read_table(table, columns=["page_id"], filters=[("disambiguation", "=", True)])[0].to_pylist()
