"""What `index` must know of the stored documents, to tell which of them a document read now is."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from elgraph.graph.bolt import Run
from elgraph.graph.corpus.records import Record
from elgraph.graph.corpus.stored import ALL, EACH, id_batches
from elgraph.graph.queries import Graph
from elgraph.graph.schema import OURS

_SUFFIX_CHARACTERS = 6

_KNOWN = "[d.id, d.digest, d.path, d.place, d.source, d.options, d.version]"
_BY_ID = f"{EACH} RETURN collect({_KNOWN})"
_TEXTS = f"{EACH} RETURN id, d.text"
_BY_SOURCE = (
    f"UNWIND $sources AS source MATCH (d:ElgraphIndexed {{source: source, {OURS}}}) RETURN collect({_KNOWN})"
)
_UNNAMED_IN = f"""
UNWIND $paths AS path MATCH (d:ElgraphIndexed {{path: path, {OURS}}}) WHERE d.source IS NOT NULL
"""
_WHOLE_FILES = f"{_UNNAMED_IN} AND d.place IS NULL RETURN collect({_KNOWN})"
_ROWS = f"{_UNNAMED_IN} AND d.place IS NOT NULL RETURN d.id, d.place, d.text"
_SET_STATE = f"""
UNWIND $rows AS row MATCH (d:ElgraphIndexed {{id: row[0], {OURS}}}) WHERE d.digest = row[1] SET d += row[2]
"""
_UNDER = f"""
UNWIND $paths AS path MATCH (d:ElgraphIndexed {{path: path, {OURS}}}) RETURN d.id
UNION ALL UNWIND $folders AS folder {ALL} WHERE d.path STARTS WITH folder RETURN d.id
"""
_STALE = f"{ALL} WHERE d.options = $stored AND (d.version <> $version OR $stored <> $wanted) RETURN d.id"
_OPTIONS = f"{ALL} RETURN DISTINCT d.options"


class Known(NamedTuple):
    id: str
    digest: str
    path: str | None
    place: int | None  # of its row in that file, if the user gave it no id
    source: str | None  # what tells it from the file's other rows; None if the user gave its id
    options: str
    version: str


def by_id(run: Run, ids: Sequence[str]) -> dict[str, Known]:
    return {each.id: each for each in _known(run, _BY_ID, ids=ids)}


def texts(graph: Graph, ids: Sequence[str]) -> dict[str, str]:
    return dict(graph.connection.stream(_TEXTS, ids=ids))


def by_source(run: Run, sources: Sequence[str]) -> list[Known]:
    """From any file."""
    return _known(run, _BY_SOURCE, sources=list(set(sources)))


def whole_files(run: Run, paths: Sequence[str]) -> dict[str | None, Known]:
    return {each.path: each for each in _known(run, _WHOLE_FILES, paths=paths)}


def unnamed_rows(graph: Graph, path: str) -> Iterator[tuple[str, int, str]]:
    """The id, place and text of each."""
    return graph.connection.stream(_ROWS, paths=[path])


def ids_under(graph: Graph, paths: Sequence[str]) -> Iterator[list[str]]:
    """Of the documents from these files or folders."""
    folders = [path.rstrip(os.sep) + os.sep for path in paths]
    return id_batches(graph, _UNDER, paths=paths, folders=folders)


def stored_options(graph: Graph) -> list[str]:
    return [options for (options,) in graph.connection.run(_OPTIONS)]


def stale_ids(graph: Graph, stored: str, wanted: str, version: str) -> Iterator[list[str]]:
    """Of the documents with the `stored` options, those not linked with the `wanted` ones at this version."""
    return id_batches(graph, _STALE, stored=stored, wanted=wanted, version=version)


def set_states(run: Run, records: Sequence[Record]) -> None:
    """Of those whose content is still the same."""
    run(_SET_STATE, rows=[[each.id, each.content["digest"], each.state] for each in records])


def with_free_ids(run: Run, records: Sequence[Record], taken: set[str]) -> list[Record]:
    """Each of these new, unnamed documents under its id if no other has that, and else with a suffix."""
    # Another run may have stored it since it was read.
    stored = by_source(run, [record.state["source"] for record in records])
    ids = {(each.source, each.path): each.id for each in stored if each.id not in taken}
    settled, waiting = {}, {}
    for at, record in enumerate(records):
        if (id_ := ids.get((record.state["source"], record.state["path"]))) is None:
            waiting[at] = record.id
        else:
            settled[at] = id_
    taken = taken | set(settled.values())
    while waiting:
        taken |= by_id(run, list(waiting.values())).keys()
        for at, id_ in list(waiting.items()):
            if id_ in taken:
                # A digest, since counting up would cost a query for each file that ever had this name.
                state = records[at].state
                suffix = hashlib.sha256(repr((id_, state["source"], state["path"])).encode()).hexdigest()
                waiting[at] = f"{records[at].id}~{suffix[:_SUFFIX_CHARACTERS]}"
            else:
                taken.add(settled.setdefault(at, waiting.pop(at)))
    return [replace(record, id=settled[at]) for at, record in enumerate(records)]


def _known(run: Run, statement: str, **listed: Sequence[str]) -> list[Known]:
    return [Known(*row) for row in run(statement, **listed)[0][0]] if any(listed.values()) else []
