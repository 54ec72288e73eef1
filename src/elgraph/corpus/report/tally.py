"""A whole corpus as sparse counts of mentions, and the values of the fields to count by."""

import json
from array import array
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array

from elgraph.arrays import Ints
from elgraph.formats.escaping import json_text
from elgraph.graph.corpus.lookups import Key
from elgraph.graph.corpus.scan import entity_keys, scan_documents
from elgraph.graph.queries import Graph

_LONGEST_VALUE = 200
_FIRST_VALUES = 50


class Column(NamedTuple):
    """A field's values, each beside its document's number. A list gives a document several."""

    documents: list[int]
    values: list[str]


@dataclass(frozen=True)
class Tally:
    keys: list[Key]  # of each entity
    passage_ids: list[str]
    passage_documents: Ints
    in_passages: csr_array  # [passages, entities]
    in_documents: csr_array  # [documents, entities]
    fields: list[str]
    columns: dict[str, Column]  # at least of the fields that were wanted

    @cached_property
    def documents(self) -> Ints:
        """How many mention each entity."""
        return np.bincount(self.in_documents.indices, minlength=len(self.keys))

    @cached_property
    def mentions(self) -> Ints:
        return self.in_documents.sum(axis=0)

    @cached_property
    def breadths(self) -> Ints:
        """How many entities each passage mentions."""
        return np.diff(self.in_passages.indptr)

    def passages_of(self, entity: int) -> tuple[Ints, Ints]:
        """In order, and how often each mentions it."""
        table = self._by_entity
        rows = slice(*table.indptr[entity : entity + 2])
        return table.indices[rows], table.data[rows]

    @cached_property
    def _by_entity(self) -> csc_array:
        return self.in_passages.tocsc()


def tally_corpus(graph: Graph, is_wanted: Callable[[str, list[str]], bool]) -> Tally:
    """`is_wanted` hears a field's name and its first values."""
    nodes, passage_ends, document_ends = array("q"), array("q", [0]), array("q", [0])
    passage_ids: list[str] = []
    columns: dict[str, Column | None] = {}
    for document, (meta, passages) in enumerate(scan_documents(graph)):
        for passage_id, mentioned in passages:
            passage_ids.append(passage_id)
            nodes.fromlist(mentioned)
            passage_ends.append(len(nodes))
        document_ends.append(len(passage_ids))
        for name, value in _fields(json.loads(meta)) if meta else ():
            if name not in columns:
                columns[name] = Column([], [])
            if (column := columns[name]) is None:
                continue
            for text in _texts(value):
                column.documents.append(document)
                column.values.append(text)
                if len(column.values) == _FIRST_VALUES and not is_wanted(name, column.values):
                    columns[name] = None
    distinct, entities = np.unique(nodes, return_inverse=True)
    keys = entity_keys(graph, distinct.tolist())

    def counts(ends: Ints) -> csr_array:
        cells = (np.ones(len(entities), np.int32), entities, ends)
        table = csr_array(cells, shape=(len(ends) - 1, len(distinct)))[
            :, np.searchsorted(distinct, list(keys))
        ]
        table.sum_duplicates()
        return table

    ends, sizes = np.array(passage_ends), np.diff(document_ends)
    documents = np.repeat(np.arange(len(sizes)), sizes)
    kept = {name: column for name, column in columns.items() if column}
    return Tally(
        list(keys.values()),
        passage_ids,
        documents,
        counts(ends),
        counts(ends[document_ends]),
        list(columns),
        kept,
    )


def _fields(meta: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in meta.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _texts(value: Any) -> Collection[str]:
    if isinstance(value, list):
        return {text: None for item in value for text in _texts(item)}
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = value.strip() if isinstance(value, str) else "" if value is None else json_text(value)
    return [text[:_LONGEST_VALUE]] if text else []
