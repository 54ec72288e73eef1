"""The user's table of types. It is kept by title or Wikidata id, so that it serves every later build."""

from elgraph.build.kept_files import keep, read_kept
from elgraph.entity_types import TYPES
from elgraph.formats.labels import WIKIDATA_PREFIX
from elgraph.formats.type_files import checked_types
from elgraph.graph.gold_labels import check_labels, find_labels
from elgraph.graph.queries import Graph
from elgraph.home import Home


def kept_types(home: Home) -> dict[str, str]:
    return read_kept(home, "types", lambda record: checked_types(dict(record["types"]))) or {}


def keep_types(home: Home, table: dict[str, str]) -> None:
    keep(home, "types", {"types": table} if table else None)


def check_known(graph: Graph, table: dict[str, str]) -> None:
    """Refuse a table that would change nothing, before it costs a training."""
    if table and not find_labels(graph, list(table)):
        check_labels(graph, list(table), {})


def match_types(graph: Graph, table: dict[str, str]) -> tuple[dict[int, int], str]:
    """The given type of each entity, and how much of the table was used, in words."""
    if not table:
        return {}, ""
    found = find_labels(graph, list(table))
    # Where two rows lead to one entity, a redirect gives way.
    ordered = sorted(found, key=lambda label: (not found[label].is_redirect, label))
    given = {found[label].id: TYPES.index(table[label]) for label in ordered}
    report = f"{len(found):,} of {len(table):,} name an entity of the wiki"
    if unknown := next((label for label in table if label not in found), None):
        report += f"; the first that does not is {unknown.removeprefix(WIKIDATA_PREFIX)!r:.100}"
    return given, report
