"""Labels and properties on their way between servers. Names travel as parameters, like the values."""

from collections.abc import Iterable, Iterator
from typing import Any

from elgraph.graph.kinds import KINDS, META_PREFIX

# Each property's value, after the function that makes it again if it travels in parts.
Properties = dict[str, list[Any]]

# Python has no year before 1, and other time zone rules than Java. By function: the type, and its parts.
_CLOCK = "hour minute second nanosecond"
_IN_PARTS = {
    "date": ("DATE", "year month day"),
    "localdatetime": ("LOCAL DATETIME", f"year month day {_CLOCK}"),
    "datetime": ("ZONED DATETIME", "epochSeconds nanosecond timezone"),
    "time": ("ZONED TIME", f"{_CLOCK} timezone"),
}
_BATCH_CHARACTERS = 2_000_000

# The private label of node `n` if it is ours, and else null.
KIND = (
    "CASE WHEN n.owner = $owner AND n.build = $build THEN CASE "
    + " ".join(f"WHEN n:{label} THEN '{label}'" for label in KINDS)
    + " END END"
)
# Statement parameters: by private label, what we write on such a node.
OURS_BY_KIND = {
    "our_labels": {label: [label, *kind.labels] for label, kind in KINDS.items()},
    "our_keys": {label: [*kind.key, *kind.properties, "owner", "build"] for label, kind in KINDS.items()},
}
# What the user has added to our node `n` of that `kind`.
ADDED_LABELS = "[label IN labels(n) WHERE NOT label IN $our_labels[kind]]"
ADDED_KEYS = (
    "[name IN keys(n) WHERE NOT name IN $our_keys[kind] "
    f"AND NOT (kind = 'ElgraphIndexed' AND name STARTS WITH '{META_PREFIX}')]"
)


def packed(element: str, keys: str) -> str:
    """Cypher for these properties of a node or relationship, as pairs that make `Properties`."""
    value, cases = f"{element}[name]", ""
    for function, (type_, parts) in _IN_PARTS.items():
        in_parts = ", ".join(f"{part}: each.{part}" for part in parts.split())
        listed = f"[each IN [] + {value} | {{{in_parts}}}]"
        cases += f"WHEN {value} IS :: {type_} THEN ['{function}', head({listed})] "
        cases += f"WHEN {value} IS :: LIST<{type_}> THEN ['{function}s', {listed}] "
    return f"[name IN {keys} | [name, CASE {cases} ELSE [null, {value}] END]]"


def set_packed(element: str, properties: str) -> str:
    """Cypher that gives a node or relationship these `Properties`."""
    value = f"{properties}[name][1]"
    cases = " ".join(
        f"WHEN '{function}' THEN {function}({value}) "
        f"WHEN '{function}s' THEN [each IN {value} | {function}(each)]"
        for function in _IN_PARTS
    )
    unpacked = f"CASE {properties}[name][0] {cases} ELSE {value} END"
    return f"FOREACH (name IN keys({properties}) | SET {element}[name] = {unpacked})"


def small_batches(rows: Iterable[Any]) -> Iterator[list[Any]]:
    """Rows in lists that fit in a transaction, however large their properties are."""
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += len(repr(tuple(row)))
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
