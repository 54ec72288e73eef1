"""Results out. Each writer yields text piece by piece; all but GraphML and HTML do so as documents arrive."""

import io
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from itertools import chain, islice
from typing import Any

from elgraph.documents import Candidate, Link, LinkedText
from elgraph.formats.escaping import csv_text, json_text, printable
from elgraph.formats.nif import nif_chunks
from elgraph.formats.table import format_table
from elgraph.turns import giving_way

META_PREFIX = "meta_"  # A table's own "title", "url" or "type" would otherwise meet the link's.
_FIRST_COLUMNS = ("start", "end", "text", "title", "url", "qid", "confidence")
# After the candidates too, for programs that read columns by position.
_LAST_COLUMNS = ("type", "entity_id", "corrected")
_ROWS_AT_ONCE = 200
_SCORES = ("score", "prior", "context", "coherence")
_log = logging.getLogger(__name__)


def to_json(document: LinkedText, *, candidates: bool | None = None) -> dict[str, Any]:
    """`candidates` says whether links list theirs; by default they all do if any has one."""
    if candidates is None:
        candidates = any(link.candidates for link in document.links)
    fields: dict[str, Any] = {
        "id": document.id,
        "links": [_link_json(link, candidates) for link in giving_way(document.links)],
    }
    if document.meta:
        fields["meta"] = document.meta
    if (text := extracted_text(document)) is not None:
        fields |= {"extracted": True, "text": text}
    return fields


def extracted_text(document: LinkedText) -> str | None:
    """The text that the offsets index, if the user does not have it."""
    return document.text if document.origin and document.origin.is_extracted else None


def _link_json(link: Link, candidates: bool) -> dict[str, Any]:
    fields = {
        "start": link.start,
        "end": link.end,
        "text": link.text,
        "title": link.title,
        "url": link.url,
        "qid": link.qid,
        "confidence": round(link.confidence, 4),
        "type": link.type,
        "entity_id": link.entity_id,
        "corrected": link.corrected,
    }
    if link.reason:
        fields["reason"] = asdict(link.reason)
    return {**fields, "candidates": list(map(_candidate_json, link.candidates))} if candidates else fields


def _candidate_json(candidate: Candidate) -> dict[str, Any]:
    scores = {
        name: None if (score := getattr(candidate, name)) is None else round(score, 4) for name in _SCORES
    }
    return {
        "title": candidate.title,
        "url": candidate.url,
        "qid": candidate.qid,
        **scores,
        "entity_id": candidate.entity_id,
        **({"contributions": candidate.contributions} if candidate.contributions else {}),
    }


def json_chunks(documents: Iterable[LinkedText], top: int) -> Iterator[str]:
    for document in documents:
        yield json_text(to_json(document, candidates=top > 0)) + "\n"


def table_chunks(documents: Iterable[LinkedText], top: int) -> Iterator[str]:
    for number, document in enumerate(documents):
        rows: list[list[object]] = [["Start", "End", "Mention", "Entity", "Confidence"]]
        rows[0] += ["Prior", "Context", "Coherence"] if top else []
        rows[0] += ["Type", "Id", "Why" * any(link.reason for link in document.links)]
        for link in document.links:
            title = "NIL" if link.title is None else link.title
            rows.append([link.start, link.end, link.text, title, f"{link.confidence:.2f}"])
            rows[-1] += ["", "", ""] if top else []
            why = link.reason.sentence if link.reason else "corrected" * link.corrected
            rows[-1] += [link.type or "-", link.entity_id, why]
            for rank, candidate in enumerate(link.candidates[:top], 1):
                scores = [getattr(candidate, name) for name in _SCORES]
                shown = ["-" if score is None else f"{score:.2f}" for score in scores]
                # Namesakes of the user's differ only in their ids.
                own_id = candidate.entity_id * (candidate.entity_id not in (candidate.title, candidate.qid))
                rows.append(["", "", "", f"  {rank}. {candidate.title}", *shown, "", own_id, ""])
        heading = ("\n" if number else "") + printable(str(document.id))
        numbers = (0, 1, 4, 5, 6, 7) if top else (0, 1, 4)
        table = format_table(rows, right=numbers) if document.links else "No links.\n"
        yield f"{heading}\n{table}"


def link_columns(top: int) -> list[str]:
    candidates = [f"candidate_{rank}{part}" for rank in range(1, top + 1) for part in ("", "_score")]
    return [*_FIRST_COLUMNS, *candidates, *_LAST_COLUMNS]


def link_rows(document: LinkedText, top: int) -> list[list[Any]]:
    """A row of `link_columns` for each link, with a pair of cells for each of its `top` candidates."""
    rows = []
    for link in (_link_json(each, top > 0) for each in document.links):
        cells = [each[name] for each in link.get("candidates", ())[:top] for name in ("title", "score")]
        cells += [None] * (2 * top - len(cells))
        rows.append([*map(link.get, _FIRST_COLUMNS), *cells, *map(link.get, _LAST_COLUMNS)])
    return rows


def csv_chunks(documents: Iterable[LinkedText], top: int) -> Iterator[str]:
    """The first document's `meta` names columns. The keys that only later ones have go into the last."""
    documents = iter(documents)
    first = list(islice(documents, 1))
    keys = dict.fromkeys(key for document in first for key in document.meta)
    yield csv_text([["id", *link_columns(top), *(META_PREFIX + key for key in keys), "more_meta"]])
    is_noted = False
    for document in chain(first, documents):
        # A spreadsheet would spill a long text over the rows below, and escapes would shift the offsets.
        if not is_noted and (is_noted := extracted_text(document) is not None):
            _log.warning(
                "Offsets into PDF and Word files index their extracted text. JSON and Parquet hold it."
            )
        more = {key: value for key, value in document.meta.items() if key not in keys}
        values = (*map(document.meta.get, keys), more or None)
        meta = [json_text(value) if isinstance(value, bool | list | dict) else value for value in values]
        rows = link_rows(document, top)
        for start in range(0, len(rows), _ROWS_AT_ONCE):  # Each repeats the `meta`, which may be long.
            part = rows[start : start + _ROWS_AT_ONCE]
            yield csv_text([document.id, *cells, "yes" * corrected, *meta] for *cells, corrected in part)


def graphml_chunks(documents: Iterable[LinkedText], top: int) -> Iterator[str]:
    """One graph, in which documents share their entities. Their ids must differ."""
    import networkx

    from elgraph.formats.subgraph import to_networkx

    def cleaned(values: dict[str, Any]) -> dict[str, Any]:
        return {name: printable(value) if isinstance(value, str) else value for name, value in values.items()}

    whole: networkx.DiGraph[str] = networkx.DiGraph()
    for document in documents:
        graph = to_networkx(document)
        whole.add_nodes_from((printable(node), cleaned(values)) for node, values in graph.nodes(data=True))
        whole.add_edges_from((printable(a), printable(b), values) for a, b, values in graph.edges(data=True))
    file = io.BytesIO()
    networkx.write_graphml(whole, file, named_key_ids=True)
    yield file.getvalue().decode() + "\n"


def html_chunks(documents: Iterable[LinkedText], top: int) -> Iterator[str]:
    from elgraph.formats.html import render_page

    yield render_page(documents)


# Each takes the documents and the number of candidates that was asked for.
WRITERS: dict[str, Callable[[Iterable[LinkedText], int], Iterator[str]]] = {
    "table": table_chunks,
    "json": json_chunks,
    "csv": csv_chunks,
    "nif": lambda documents, top: nif_chunks(documents),
    "graphml": graphml_chunks,
    "html": html_chunks,
}
