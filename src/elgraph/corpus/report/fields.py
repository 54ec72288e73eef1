"""Counts over the fields of `meta`."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from elgraph.corpus.report.buckets import PERIODS, VALUE, Buckets, bucketed, read_dates
from elgraph.corpus.report.tally import Tally
from elgraph.errors import InputError

_LISTED_FIELDS = 50


class FieldTally(NamedTuple):
    field: str
    buckets: Buckets
    members: csr_array  # [buckets, documents]
    documents: csr_array  # [buckets, entities]
    mentions: csr_array
    other: int
    missing: int


def may_be_chosen(by: Sequence[str] | None, field: str, values: list[str]) -> bool:
    """A given field may be in another case, or end in a period."""
    if by is None:
        return bool(read_dates(field, set(values), surely=False))
    return any(field.casefold() in (given.casefold(), given.rpartition(":")[0].casefold()) for given in by)


def chosen_fields(tally: Tally, by: Sequence[str] | None) -> list[tuple[str, str | None]]:
    """Each field and what to count it per. By default, the fullest field of dates."""
    if by is not None:
        return list(dict.fromkeys(_field_meant(given, tally.fields) for given in by))
    fullest = sorted(tally.columns.items(), key=lambda item: -len(item[1].values))[:_LISTED_FIELDS]
    return next(([(name, None)] for name, column in fullest if read_dates(name, set(column.values))), [])


def _field_meant(given: str, fields: list[str]) -> tuple[str, str | None]:
    name, _, per = given.rpartition(":")
    for wanted, unit in ((given, None), (name, per.lower())):
        alike = [field for field in fields if field.casefold() == wanted.casefold()]
        if alike and unit not in (None, VALUE, *PERIODS):
            raise InputError(
                f"{wanted!r} cannot be counted per {per!r}. Use one of {', '.join(PERIODS)} or {VALUE}."
            )
        if wanted in alike or len(alike) == 1:
            return wanted if wanted in alike else alike[0], unit
    if not fields:
        raise InputError(
            f"There is no field {given!r}, since no indexed document has any `meta`. "
            "A table's other columns, and other keys in JSON, become fields."
        )
    more = f" and {len(fields) - _LISTED_FIELDS:,} more" * (len(fields) > _LISTED_FIELDS)
    raise InputError(
        f"There is no field {given!r}. The fields are {', '.join(fields[:_LISTED_FIELDS])}{more}."
    )


def tally_field(tally: Tally, field: str, per: str | None) -> FieldTally:
    column, total = tally.columns[field], tally.in_documents.shape[0]
    buckets = bucketed(field, Counter(column.values), per)
    documents = np.array(column.documents, np.int64)
    places = np.array([buckets.places.get(value, -1) for value in column.values], np.int64)
    placed = places >= 0
    cells = (np.ones(placed.sum(), bool), (places[placed], documents[placed]))
    members = csr_array(cells, shape=(len(buckets.labels), total)).astype(np.int32)
    with_value = len(np.unique(documents))
    return FieldTally(
        field,
        buckets,
        members,
        members @ tally.in_documents.astype(bool),
        members @ tally.in_documents,
        with_value - len(np.unique(documents[placed])),
        total - with_value,
    )
