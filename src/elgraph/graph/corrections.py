"""The user's corrections. Each is a node that holds what was given, and a reference to the entity meant."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from elgraph.errors import InputError, LimitError
from elgraph.formats.correction import MAX_CORRECTIONS_AT_ONCE, Correction
from elgraph.graph.bolt import Run
from elgraph.graph.own.changes import changing
from elgraph.graph.own.meanings import (
    Meaning,
    meanings,
    nearest_titles,
    pages_now,
    shared_title,
    sole_meanings,
    surest_spellings,
)
from elgraph.graph.own.name_filter import COUNT_GONE, append_to_filter
from elgraph.graph.own.rows import parts
from elgraph.graph.queries import Graph
from elgraph.graph.schema import DELETE_NODES, OURS
from elgraph.references import PAGE, bare
from elgraph.wiki.names import name_key

__all__ = ["Correction", "add_corrections", "list_corrections", "remove_corrections"]

_ALL = f"MATCH (n:ElgraphCorrection {{{OURS}}}) RETURN properties(n)"
_BY_KEY = f"UNWIND $keys AS key MATCH (n:ElgraphCorrection {{key: key, {OURS}}}) RETURN properties(n)"
_DELETE = f"""
UNWIND $rows AS row
MATCH (n:ElgraphCorrection {{key: row.key, {OURS}}}) WHERE n.name = row.name AND n.near = row.near
{DELETE_NODES}
"""
_CREATE = f"UNWIND $rows AS row CREATE (n:Correction:ElgraphCorrection {{{OURS}}}) SET n += row"


@dataclass(frozen=True, slots=True)
class StoredCorrection:
    correction: Correction
    key: str  # of its name
    target: str | None  # the reference that `to` stood for when it was given
    qid: str | None  # by which a page is found again after a move

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "StoredCorrection":
        given = Correction(
            values["name"], values.get("to"), values["nil"], values["not_a_name"], values["near"]
        )
        return cls(given, values["key"], values.get("target"), values.get("qid"))

    def properties(self) -> dict[str, Any]:
        given = {name: getattr(self.correction, name) for name in ("name", "to", "nil", "not_a_name", "near")}
        return given | {"key": self.key, "target": self.target, "qid": self.qid}


@dataclass(frozen=True)
class CorrectionSummary:
    added: int
    updated: int
    unchanged: int
    titles: dict[str, str]  # of the entity that each `to` means, unless a backup names one that is gone


def add_corrections(graph: Graph, corrections: Iterable[Correction]) -> CorrectionSummary:
    """Add all of these or none. Each replaces the one with the same name and near words."""
    listed = list(islice(corrections, MAX_CORRECTIONS_AT_ONCE + 1))
    if len(listed) > MAX_CORRECTIONS_AT_ONCE:
        raise LimitError(
            f"Give at most {MAX_CORRECTIONS_AT_ONCE:,} corrections at once. Nothing was changed."
        )
    given: dict[object, Correction] = {}
    for each in listed:
        if replace(given.setdefault(each.scope, each), near=each.near) != each:
            raise InputError(f"{each.name!r} is corrected twice, in different ways. Keep one.")
    with changing(graph) as change:
        found = meanings(graph.connection.read, (each.to for each in listed if each.to), graph.title_case)
        new = [_settled(graph, each, found.get(each.to or "", [])) for each in given.values()]
        old = {each.correction.scope: each for each in corrections_by_key(graph, {each.key for each in new})}
        changed = [each for each in new if _outcome(each) != _outcome(old.get(each.correction.scope))]
        replaced = [old[scope] for each in changed if (scope := each.correction.scope) in old]
        if changed:
            change.commit(lambda run: _replace(run, replaced, changed))
    titles = {text: options[-1].title for text, options in found.items() if options}
    return CorrectionSummary(len(changed) - len(replaced), len(replaced), len(new) - len(changed), titles)


def remove_corrections(graph: Graph, names: Iterable[str] | None, near: Sequence[str] | None = None) -> int:
    """Remove those of these names, or all; with `near`, only those with just it. Returns how many."""
    with changing(graph) as change:
        going = all_corrections(graph) if names is None else _named(graph, list(names), near)
        if going:
            change.commit(lambda run: _replace(run, going, []))
    return len(going)


def list_corrections(graph: Graph) -> list[Correction]:
    """All, by name, and written so that `add_corrections` makes the same of them in any home."""
    stored = all_corrections(graph)
    pairs = [(each.correction.to or "", each.target or "") for each in stored]
    spelt = surest_spellings(graph, {pair for pair in pairs if pair[0]})
    return [replace(each.correction, to=spelt.get(pair)) for each, pair in zip(stored, pairs, strict=True)]


def corrections_by_key(graph: Graph, keys: Iterable[str]) -> list[StoredCorrection]:
    rows = (row for part in parts(keys) for row in graph.connection.read(_BY_KEY, keys=part))
    return _in_order(rows)


def gone_targets(graph: Graph) -> list[str]:
    """What corrections lead to, and the knowledge base lacks."""
    targets = {each.target for each in all_corrections(graph) if each.target}
    return sorted(map(bare, targets - sole_meanings(graph.connection.read, targets).keys()))


def copy_corrections(old: Graph, new: Graph) -> None:
    put_corrections(new, all_corrections(old))


def put_corrections(new: Graph, corrections: Iterable[StoredCorrection]) -> None:
    """Make these its only corrections. One that leads to a page follows it."""
    stored = list(corrections)
    given = [
        (bare(each.target), each.qid) if each.target and each.target.startswith(PAGE) else None
        for each in stored
    ]
    pages = pages_now(new, set(filter(None, given)))
    for at, (each, page) in enumerate(zip(stored, given, strict=True)):
        target, qid = (pages[page].reference, pages[page].qid) if page else (each.target, None)
        key = name_key(each.correction.name, new.build.language)
        stored[at] = StoredCorrection(each.correction, key, target, qid)
    if set(present := all_corrections(new)) != set(stored):
        with changing(new) as change:
            change.commit(lambda run: _replace(run, present, stored))


def all_corrections(graph: Graph) -> list[StoredCorrection]:
    return _in_order(graph.connection.run(_ALL))


def _in_order(rows: Iterable[Sequence[Any]]) -> list[StoredCorrection]:
    # A node that is deleted while it is read comes back empty.
    stored = (StoredCorrection.of(values) for (values,) in rows if values)
    return sorted(stored, key=lambda each: (each.correction.name, each.correction.near))


def _named(graph: Graph, names: list[str], near: Sequence[str] | None) -> list[StoredCorrection]:
    """For each name, those that spell it just so, or else those that spell it in any way."""
    going: dict[StoredCorrection, None] = {}
    for name in names:
        scope = Correction(name, nil=True, near=tuple(near or ())).scope
        stored = corrections_by_key(graph, [name_key(name, graph.build.language)])
        stored = [each for each in stored if near is None or each.correction.scope[1] == scope[1]]
        if not stored:
            where = "" if near is None else " with just those near words"
            raise InputError(f"There is no correction of {name!r}{where}. Nothing was removed.")
        going |= dict.fromkeys([each for each in stored if each.correction.name == scope[0]] or stored)
    return list(going)


def _settled(graph: Graph, given: Correction, options: list[Meaning]) -> StoredCorrection:
    key = name_key(given.name, graph.build.language)
    if given.to is None or (given.from_backup and not options):
        return StoredCorrection(given, key, given.to, None)
    if not options:
        raise InputError(
            f"{given.name!r} cannot be corrected to {given.to!r}, which is not a title or an id in the "
            f"knowledge base.{nearest_titles(graph, given.to)} Nothing was changed."
        )
    if len(options) > 1:
        raise InputError(f"{shared_title(given.to, options)} Nothing was changed.")
    return StoredCorrection(given, key, options[0].reference, options[0].qid)


def _outcome(stored: StoredCorrection | None) -> tuple[object, ...] | None:
    return (stored.target, stored.correction.not_a_name) if stored else None


def _replace(run: Run, old: list[StoredCorrection], new: list[StoredCorrection]) -> None:
    for part in parts(old):
        run(_DELETE, rows=[each.properties() for each in part])
        run(COUNT_GONE, names=len(part))
    for part in parts(new):
        run(_CREATE, rows=[each.properties() for each in part])
        append_to_filter(run, [([each.key], None, None) for each in part])
