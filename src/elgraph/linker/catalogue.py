"""The user's catalogue and corrections, read from the graph as texts need them, whatever their number."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elgraph.formats.own_names import NameForm, name_forms
from elgraph.graph.corrections import StoredCorrection, corrections_by_key
from elgraph.graph.own.meanings import Meaning, sole_meanings
from elgraph.graph.own.name_filter import NameFilter
from elgraph.graph.own.names import rows_named
from elgraph.graph.own.rows import StoredEntity, rows_describing
from elgraph.graph.queries import Graph
from elgraph.linker.cache import BatchCache
from elgraph.wiki.names import ABSENT


class OwnName(NamedTuple):
    entity: int
    row: StoredEntity
    form: NameForm


class Listing(NamedTuple):
    """All that the user has under one name key."""

    names: list[OwnName]
    corrections: list[StoredCorrection]


class Catalogue:
    """Bound to one revision of one graph. With no filter it is empty, as training wants it."""

    def __init__(self, graph: Graph, names: NameFilter | None = None, *, corrections: bool = True) -> None:
        self.filter = names or NameFilter()
        self._graph, self._with_corrections = graph, corrections
        self._listings = BatchCache(self._fetch_listings, 10_000)
        self._rows = BatchCache(self._fetch_rows, 30_000)
        self._targets = BatchCache(self._fetch_targets, 30_000)

    @property
    def is_empty(self) -> bool:
        return not len(self.filter.hashes)

    def listings(self, keys: Iterable[str]) -> dict[str, Listing]:
        """Only of the keys that have any."""
        wanted = list(set(keys))
        found = self._listings.get(compress(wanted, self.filter.may_have_keys(wanted)))
        return {key: listing for key, listing in found.items() if any(listing)}

    def rows(self, ids: NDArray[Any]) -> dict[int, list[StoredEntity]]:
        """Of those entities that the user has described."""
        if self.is_empty:
            return {}
        possible = np.where(ids < 0, ids > ABSENT, self.filter.may_have(ids))
        return {id_: rows for id_, rows in self._rows.get(ids[possible].tolist()).items() if rows}

    def targets(self, references: Iterable[str]) -> dict[str, Meaning]:
        """Of those references whose entity is there."""
        return {text: meaning for text, meaning in self._targets.get(references).items() if meaning}

    def _fetch_listings(self, keys: list[str]) -> list[Listing]:
        corrections = defaultdict(list)
        for stored in corrections_by_key(self._graph, keys) if self._with_corrections else ():
            corrections[stored.key].append(stored)
        return [
            Listing([name for row in rows for name in self._names(row, key)], corrections[key])
            for key, rows in zip(keys, rows_named(self._graph, keys), strict=True)
        ]

    def _names(self, row: StoredEntity, key: str) -> list[OwnName]:
        forms = [form for form in name_forms(row.entity, self._graph.build.language) if form.key == key]
        if row.page:
            # How likely a page is under its title is the wiki's to say. Only an alias raises it.
            forms = [form._replace(is_given=form.text in row.entity.aliases) for form in forms]
        return [OwnName(row.id, row, form) for form in forms if row.id is not None]

    def _fetch_rows(self, ids: list[int]) -> list[list[StoredEntity]]:
        found = rows_describing(self._graph, ids)
        return [found.get(id_, []) for id_ in ids]

    def _fetch_targets(self, references: list[str]) -> list[Meaning | None]:
        found = sole_meanings(self._graph.connection.read, references, self._graph.title_case)
        return [found.get(reference) for reference in references]
