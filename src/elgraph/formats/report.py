"""A report on a corpus, and its formats."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from elgraph.formats.escaping import csv_text, json_text, printable
from elgraph.formats.passages import Passage

CSV_COLUMNS = (
    *("section", "field", "value", "type", "name", "entity_id", "known", "other_name", "other_entity_id"),
    *("documents", "passages", "mentions", "expected", "score"),
)
UNTYPED = "untyped"
MAX_TOP = 1_000
_BAR_CELLS = 20
_ENTITIES_IN_A_ROW = 3


@dataclass(frozen=True, slots=True)
class EntityCount:
    """`name` is a known entity's title, or an unknown one's fullest name."""

    name: str
    entity_id: str
    type: str | None
    known: bool
    url: str | None
    documents: int
    mentions: int


@dataclass(frozen=True, slots=True)
class Pair:
    """Two entities, and how many passages mention both: in fact, and as chance would have it."""

    first: EntityCount
    second: EntityCount
    documents: int  # that have such a passage
    passages: int
    expected: float
    score: float


@dataclass(frozen=True, slots=True)
class Bucket:
    """The documents with one value of a field, or in one period or range. Its entities are counted in it."""

    value: str
    documents: int
    mentions: int
    entities: tuple[EntityCount, ...]


@dataclass(frozen=True, slots=True)
class FieldCounts:
    field: str
    per: str  # day, week, month, year, range or value
    buckets: tuple[Bucket, ...]
    other: int  # documents whose value is in no bucket
    missing: int  # documents without a value


@dataclass(frozen=True, slots=True)
class Illustrations:
    """What only the page shows."""

    network: tuple[Pair, ...]
    examples: dict[EntityCount | Pair, tuple[Passage, ...]]
    series: dict[
        EntityCount, list[list[int]]
    ]  # for each of the report's fields, the documents in each bucket


@dataclass(frozen=True)
class Report:
    documents: int
    passages: int
    mentions: int
    known_entities: int
    unknown_entities: int
    entities: dict[str, tuple[EntityCount, ...]]  # by type
    pairs: tuple[Pair, ...]
    unknown: tuple[EntityCount, ...]
    by: tuple[FieldCounts, ...]
    fields: tuple[str, ...]  # all that `meta` has
    illustrations: Illustrations = field(repr=False, compare=False)

    def to_json(self) -> dict[str, Any]:
        return {name: _plain(value) for name, value in vars(self).items() if name != "illustrations"}

    def to_csv(self) -> str:
        rows = ([row.get(column) for column in CSV_COLUMNS] for row in _csv_rows(self))
        return csv_text([CSV_COLUMNS, *rows])

    def to_html(self) -> str:
        from elgraph.formats.report_page import render_report

        return render_report(self)

    def _repr_html_(self) -> str:
        from elgraph.formats.offline_page import framed

        return framed(self.to_html())

    def __str__(self) -> str:
        return "\n".join(_tables(self))


def _plain(value: Any) -> Any:
    if isinstance(value, EntityCount | Pair | Bucket | FieldCounts):
        value = asdict(value)
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return [*map(_plain, value)] if isinstance(value, tuple) else value


def _csv_rows(report: Report) -> Iterator[dict[str, object]]:
    def cells(entity: EntityCount) -> dict[str, object]:
        return {**asdict(entity), "known": "yes" if entity.known else "no"}

    yield {"section": "corpus", **vars(report)}
    for entities in report.entities.values():
        yield from ({"section": "entity", **cells(entity)} for entity in entities)
    for pair in report.pairs:
        first = {"name": pair.first.name, "entity_id": pair.first.entity_id}
        second = {"other_name": pair.second.name, "other_entity_id": pair.second.entity_id}
        yield {"section": "pair", **asdict(pair), **first, **second}
    yield from ({"section": "unknown", **cells(entity)} for entity in report.unknown)
    for counts in report.by:
        for bucket in counts.buckets:
            yield {"section": "bucket", "field": counts.field, **asdict(bucket)}
        for section, documents in (("other", counts.other), ("missing", counts.missing)):
            if documents:
                yield {"section": section, "field": counts.field, "documents": documents}
        for bucket in counts.buckets:
            place = {"section": "bucket_entity", "field": counts.field, "value": bucket.value}
            yield from ({**place, **cells(entity)} for entity in bucket.entities)


def _tables(report: Report) -> Iterator[str]:
    yield (
        f"Documents: {report.documents:,}. Passages: {report.passages:,}. Mentions: {report.mentions:,}, of "
        f"{report.known_entities:,} known and {report.unknown_entities:,} unknown entities.\n"
    )
    for type_, entities in report.entities.items():
        rows = [(each.name, each.documents, each.mentions, each.entity_id) for each in entities]
        yield _table(f"Most mentioned: {type_}", ("Entity", "Documents", "Mentions", "Id"), rows)
    pairs = [
        (pair.first.name, pair.second.name, pair.documents, pair.passages, pair.expected, round(pair.score))
        for pair in report.pairs
    ]
    header = ("Entity", "With", "Documents", "Passages", "By chance", "Score")
    yield _table("Together more than by chance", header, pairs)
    names = [
        (each.name, each.type or "-", each.documents, each.mentions, each.entity_id)
        for each in report.unknown
    ]
    yield _table("Recurring unknown names", ("Name", "Type", "Documents", "Mentions", "Id"), names)
    yield from map(_field_table, report.by)
    if report.fields:
        yield printable(f"Fields to count by: {', '.join(report.fields)}") + "\n"


def _field_table(counts: FieldCounts) -> str:
    most = max((bucket.documents for bucket in counts.buckets), default=1)
    rows: list[Sequence[object]] = [
        (
            bucket.value,
            bucket.documents,
            "█" * -(-_BAR_CELLS * bucket.documents // most),
            "; ".join(f"{each.name} {each.documents:,}" for each in bucket.entities[:_ENTITIES_IN_A_ROW]),
        )
        for bucket in counts.buckets
    ]
    rest = (("(other)", counts.other), ("(missing)", counts.missing))
    rows += [(label, documents, "", "") for label, documents in rest if documents]
    return _table(f"By {counts.field}", (counts.per.title(), "Documents", "", "Most mentioned"), rows)


def _table(heading: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    from elgraph.formats.table import format_table

    def shown(cell: object) -> object:
        return f"{cell:,.2f}" if isinstance(cell, float) else f"{cell:,}" if isinstance(cell, int) else cell

    if not rows:
        return f"{printable(heading)}\nNone.\n"
    numbers = [place for place, cell in enumerate(rows[0]) if isinstance(cell, int | float)]
    table = format_table([header, *([*map(shown, row)] for row in rows)], right=numbers)
    return f"{printable(heading)}\n{table}"


WRITERS: dict[str, Callable[[Report], str]] = {
    "table": str,
    "json": lambda report: json_text(report.to_json()) + "\n",
    "csv": Report.to_csv,
    "html": Report.to_html,
}
