"""What is known of each entity: its trained profile or, for the user's own, one made on the spot."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Floats, unit
from elgraph.embeddings.vectors import PLAIN, EntityVectors, Profiles, WordVectors
from elgraph.errors import KnowledgeBaseError
from elgraph.graph.own_entities import StoredEntity
from elgraph.graph.queries import Entity, Graph
from elgraph.linker.cache import BatchCache
from elgraph.linker.gcs.milne_witten import borrowed_inlinks


class EntityTable:
    def __init__(
        self, graph: Graph, words: WordVectors, vectors: EntityVectors, own: Sequence[StoredEntity]
    ) -> None:
        self.vectors = vectors
        self._graph = graph
        self._records = BatchCache(self._fetch, 30_000)
        self._own = {stored.id: stored for stored in sorted(own, key=lambda stored: stored.id)}
        self._own_ids = np.array(list(self._own), np.int64)
        self._own_profiles = self._profile_own(words)

    def profiles(self, ids: NDArray[Any]) -> Profiles:
        profiles = self.vectors.profiles.take(ids, mode="clip")
        if self._own:
            own = np.isin(ids, self._own_ids)
            profiles[own] = self._own_profiles[np.searchsorted(self._own_ids, ids[own])]
        return profiles

    def type_shares(self, ids: NDArray[Any]) -> Floats:
        """Each entity's probability of each type. The user's have none."""
        shares = self.vectors.types.take(ids, axis=0, mode="clip") * (ids >= 0)[:, None]
        return np.divide(shares, 255, dtype=np.float32)

    def canonical(self, ids: NDArray[Any]) -> NDArray[Any]:
        """The entity that each probably redirects to. One that the user has described stays itself."""
        return np.where(
            (ids < 0) | np.isin(ids, self._own_ids), ids, self.vectors.canonical.take(ids, mode="clip")
        )

    def records(self, ids: Iterable[int]) -> dict[int, Entity]:
        """Titles, descriptions and in-links, from the graph."""
        return self._records.get(ids)

    def _fetch(self, ids: list[int]) -> list[Entity]:
        links = {entity: self._own[entity].link_ids for entity in ids if entity in self._own}
        found = self._graph.entities(list({*ids, *(link for linked in links.values() for link in linked)}))
        for entity, linked in links.items():
            if entity < 0 and entity in found:
                inlinks = borrowed_inlinks([found[link] for link in linked if link in found])
                found[entity] = found[entity]._replace(inlinks=inlinks, inlink_count=len(inlinks) // 4)
        if any(entity not in found for entity in ids):
            raise EntitiesChangedError(
                "The graph lacks some of its entities. Run `elgraph ingest SOURCE` again."
            )
        return [found[entity] for entity in ids]

    def _profile_own(self, words: WordVectors) -> Profiles:
        trained = self.vectors.profiles
        own = list(self._own.values())
        if not own:
            return trained[:0]
        neighbours = [[link for link in {*stored.link_ids, stored.id} if link >= 0] for stored in own]
        profiles = words.describe(
            [stored.entity.title for stored in own],
            [" ".join([stored.entity.description, *stored.entity.links]) for stored in own],
            unit(np.stack([trained["topic"][links].sum(axis=0, dtype=np.float32) for links in neighbours])),
        )
        profiles["has_page"], profiles["title_kind"] = True, PLAIN
        for row, stored in enumerate(own):
            if stored.id >= 0:
                added = profiles[row].copy()
                profiles[row] = trained[stored.id]
                if stored.entity.description or stored.entity.links:
                    keywords = np.concatenate([added["keywords"][:8], trained["keywords"][stored.id]])
                    profiles["keywords"][row] = np.resize(
                        keywords[np.argsort(keywords == 0, stable=True)], added["keywords"].shape
                    )
                    profiles["topic"][row] = added["topic"]
        return profiles


class EntitiesChangedError(KnowledgeBaseError):
    """An entity was removed between the query that named it and the one that reads it."""
