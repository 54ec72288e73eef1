"""A pack's entities and corrections in a home that has some already.

A pack updates only what the same maker's last pack brought, and the user has not touched since.
"""

import hashlib
import json
from collections import Counter
from contextlib import suppress
from dataclasses import asdict
from typing import Any, NamedTuple

from elgraph.build.checkpoints import brought_file
from elgraph.graph import corrections, own_entities
from elgraph.graph.corrections import StoredCorrection
from elgraph.graph.own.rows import StoredEntity
from elgraph.graph.queries import Graph
from elgraph.home import Build
from elgraph.whole_files import write_atomically

Digests = dict[str, str]  # by a row's key


class Merge(NamedTuple):
    kept: Counter[str]  # how many things of the home's overrule the pack
    withdrawn: int  # the entities and corrections that the maker's last pack had, and this one lacks


def merge_catalogue(
    graph: Graph,
    entities: list[StoredEntity],
    corrected: list[StoredCorrection],
    maker: str,
    previous: Build | None,
) -> Merge:
    record: dict[str, Any] = {}
    with suppress(FileNotFoundError):
        record = json.loads(brought_file(previous).read_bytes()) if previous else {}
    brought: Digests = record["rows"] if record.get("maker") == maker else {}
    rows, stored = own_entities.settled_rows(graph), corrections.all_corrections(graph)
    offered, present = digests(entities) | digests(corrected), digests(rows) | digests(stored)
    edited = edited_keys(offered, present, brought)
    rows, kept_rows = merged(entities, rows, edited)
    own_entities.put_rows(graph, rows)
    stored, kept_corrections = merged(corrected, stored, edited)
    corrections.put_corrections(graph, stored)
    # What is the user's stays theirs, even if a pack holds it too.
    mine = {key for key, digest in present.items() if digest != brought.get(key)}
    bringing = {key: digest for key, digest in offered.items() if key not in mine}
    write_atomically(brought_file(graph.build), json.dumps({"maker": maker, "rows": bringing}))
    kept = Counter({"entities": kept_rows, "corrections": kept_corrections})
    return Merge(+kept, len(present.keys() - mine - offered.keys()))


def edited_keys(offered: Digests, present: Digests, brought: Digests) -> set[str]:
    """Where the home has neither what the last pack brought nor what this one offers."""
    return {key for key in offered | present if present.get(key) not in (brought.get(key), offered.get(key))}


def merged[Row: (StoredEntity, StoredCorrection)](
    theirs: list[Row], mine: list[Row], edited: set[str]
) -> tuple[list[Row], int]:
    """The rows that result, and for how many keys that is not what the pack has."""
    rows = [row for row in theirs if _key(row) not in edited] + [row for row in mine if _key(row) in edited]
    return rows, len(edited.intersection(map(_key, [*theirs, *mine])))


def digests[Row: (StoredEntity, StoredCorrection)](rows: list[Row]) -> Digests:
    """Of what the user gave. Which page that means may change with the wiki."""

    def digest(row: Row) -> str:
        given = asdict(row.entity if isinstance(row, StoredEntity) else row.correction)
        return hashlib.blake2b(json.dumps(given).encode(), digest_size=8).hexdigest()

    return {_key(row): digest(row) for row in rows}


def _key(row: StoredEntity | StoredCorrection) -> str:
    if isinstance(row, StoredEntity):
        return row.entity.key
    name, near = row.correction.scope
    return json.dumps([name, sorted(near)])
