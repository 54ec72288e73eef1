"""From a chunk of a dump to a Parquet file with a row for each article, redirect and disambiguation page."""

import json
from collections import Counter
from collections.abc import Container
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from lxml import etree

from elgraph.wiki.dump import Chunk
from elgraph.wiki.files import reading
from elgraph.wiki.language import Site
from elgraph.wiki.scanner import Content, Scanner
from elgraph.wiki.titles import MAX_TITLE_BYTES

MAX_ANCHOR_CHARACTERS = 2000

# The monthly export writes the last where it does not know a page's content model.
_WIKITEXT_MODELS = ("", "wikitext", "error-no-model")

_STRINGS = pa.list_(pa.string())
SCHEMA = pa.schema(
    {
        "page_id": pa.int64(),
        "title": pa.string(),
        "kind": pa.string(),
        "redirect": pa.string(),
        "text": pa.string(),
        "description": pa.string(),
        "aliases": _STRINGS,
        "targets": _STRINGS,
        "anchors": _STRINGS,
        "starts": pa.list_(pa.int32()),
        "fact_relations": _STRINGS,
        "fact_targets": _STRINGS,
        "infobox": pa.string(),
        "categories": _STRINGS,
    }
)

_scanner = lru_cache(maxsize=1)(Scanner)


class _BadPageError(Exception):
    pass


def scan_chunk(chunk: Chunk, site: Site, disambiguation_ids: Container[int] | None, stamp: str) -> bytes:
    """The Parquet file of a chunk. Its metadata holds its counts, and `stamp`.

    `disambiguation_ids` is the wiki's full list. Without it, each page's markup decides.
    """
    rows = []
    parser = etree.XMLParser(resolve_entities=False)
    counts: Counter[str] = Counter()
    for xml in chunk.pages():
        try:
            if xml is None:
                raise _BadPageError
            with reading(chunk.file):
                page = etree.fromstring(xml, parser)
            row = _read_page(page, _scanner(site), disambiguation_ids)
        # One page that trips the scanner must not cost a day's build.
        except (_BadPageError, ValueError, LookupError, RecursionError):
            counts["skipped"] += 1
            continue
        if row:
            rows.append(row)
            counts[row["kind"] + "s"] += 1
            counts["links"] += len(row["targets"])
    table = pa.Table.from_pylist(rows, SCHEMA.with_metadata({"stamp": stamp, "counts": json.dumps(counts)}))
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", use_dictionary=["kind"], write_statistics=False)
    return sink.getvalue().to_pybytes()


def _read_page(
    page: etree._Element, scanner: Scanner, disambiguation_ids: Container[int] | None
) -> dict[str, Any] | None:
    # Of several revisions the last is kept, which is the newest.
    elements = {element.tag: element for element in page}
    title, namespace, number = (
        (elements[tag].text or "").strip() if tag in elements else "" for tag in ("title", "ns", "id")
    )
    if namespace and namespace != "0":
        return None
    has_id = number.isdecimal() and len(number) < 19
    if not (namespace and has_id and 0 < len(title.encode()) <= MAX_TITLE_BYTES and "revision" in elements):
        raise _BadPageError
    # Some monthly exports spell titles with underscores.
    page_id, title, redirect = int(number), title.replace("_", " "), None
    if "redirect" in elements:
        kind, content = "redirect", Content()
        redirect = scanner.article(elements["redirect"].get("title", ""))
        if not redirect:
            return None
    elif elements["revision"].findtext("model", "").strip() not in _WIKITEXT_MODELS:
        raise _BadPageError
    else:
        wikitext = elements["revision"].findtext("text", "")
        is_listed = None if disambiguation_ids is None else page_id in disambiguation_ids
        content = scanner.scan(title, wikitext, is_disambiguation=is_listed)
        kind = "disambiguation" if content.is_disambiguation else "article"
        if max(map(len, content.anchors), default=0) > MAX_ANCHOR_CHARACTERS:
            raise _BadPageError
    return {"page_id": page_id, "title": title, "kind": kind, "redirect": redirect, **vars(content)}
