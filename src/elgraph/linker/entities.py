"""What is known of each entity: its trained profile or, for the user's own, one made on the spot."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Floats, unit
from elgraph.embeddings.vectors import PLAIN, EntityVectors, Profiles, WordVectors
from elgraph.errors import KnowledgeBaseError
from elgraph.graph.own.meanings import Meaning
from elgraph.graph.own.rows import StoredEntity, with_rows
from elgraph.graph.queries import Entity, Graph
from elgraph.linker.cache import BatchCache
from elgraph.linker.catalogue import Catalogue
from elgraph.linker.gcs.milne_witten import borrowed_inlinks

_ADDED_KEYWORDS = 8


class EntityTable:
    def __init__(
        self, graph: Graph, words: WordVectors, vectors: EntityVectors, catalogue: Catalogue
    ) -> None:
        self.vectors = vectors
        self._graph, self._words, self._catalogue = graph, words, catalogue
        self._records = BatchCache(self._fetch, 30_000)
        self._own_profiles = BatchCache(self._profile_own, 30_000)

    def profiles(self, ids: NDArray[Any]) -> Profiles:
        profiles = self.vectors.profiles.take(ids, mode="clip")
        if described := self._catalogue.rows(ids):
            made, own = self._own_profiles.get(described), np.isin(ids, list(described))
            profiles[own] = np.frombuffer(b"".join([made[id_] for id_ in ids[own].tolist()]), profiles.dtype)
        return profiles

    def type_shares(self, ids: NDArray[Any]) -> Floats:
        """Each entity's probability of each type. The user's have none."""
        shares = self.vectors.types.take(ids, axis=0, mode="clip") * (ids >= 0)[:, None]
        return np.divide(shares, 255, dtype=np.float32)

    def canonical(self, ids: NDArray[Any]) -> NDArray[Any]:
        """The entity that each probably redirects to. One with the user's id or description stays itself."""
        canonical = np.where(ids < 0, ids, self.vectors.canonical.take(ids, mode="clip"))
        described = self._catalogue.rows(ids[canonical != ids]).items()
        kept = [
            id_ for id_, rows in described if any(row.entity.id or row.entity.description for row in rows)
        ]
        return np.where(np.isin(ids, kept), ids, canonical) if kept else canonical

    def records(self, ids: Iterable[int]) -> dict[int, Entity]:
        """Titles, descriptions and in-links, from the graph."""
        return self._records.get(ids)

    def _fetch(self, ids: list[int]) -> list[Entity]:
        described = self._catalogue.rows(np.array(ids))
        links = self._links({id_: rows for id_, rows in described.items() if id_ < 0})
        linked_ids = {
            id_: [link.id for link in linked if link.id is not None] for id_, linked in links.items()
        }
        found = self._graph.entities(list(set(ids).union(*linked_ids.values())))
        if any(id_ not in found or (id_ < 0 and id_ not in described) for id_ in ids):
            raise EntitiesChangedError(
                "The graph lacks some of its entities. Run `elgraph ingest SOURCE` again."
            )
        borrowed = {
            id_: borrowed_inlinks([found[link] for link in linked if link in found])
            for id_, linked in linked_ids.items()
        }
        for id_, inlinks in borrowed.items():
            found[id_] = found[id_]._replace(inlinks=inlinks, inlink_count=len(inlinks) // 4)
        return [with_rows(found[id_], described.get(id_, ())) for id_ in ids]

    def _links(self, described: dict[int, list[StoredEntity]]) -> dict[int, list[Meaning]]:
        targets = {id_: [target for row in rows for target in row.targets] for id_, rows in described.items()}
        found = self._catalogue.targets(target for listed in targets.values() for target in listed)
        return {id_: [found[each] for each in listed if each in found] for id_, listed in targets.items()}

    def _profile_own(self, ids: list[int]) -> list[bytes]:
        """As bytes, which join many times faster than structured arrays."""
        trained, described = self.vectors.profiles, self._catalogue.rows(np.array(ids))
        if len(described) < len(ids):
            raise EntitiesChangedError("Your entities were changed while a text was linked. Try again.")
        links = self._links(described)
        texts = [
            " ".join(
                [*(row.entity.description for row in described[id_]), *(each.title for each in links[id_])]
            )
            for id_ in ids
        ]
        pages = [
            {each for each in (id_, *(link.id for link in links[id_])) if each is not None and each >= 0}
            for id_ in ids
        ]
        profiles = self._words.describe(
            [described[id_][0].entity.title for id_ in ids],
            texts,
            unit(np.stack([trained["topic"][list(each)].sum(axis=0, dtype=np.float32) for each in pages])),
        )
        profiles["has_page"], profiles["title_kind"] = True, PLAIN
        for at, (id_, text) in enumerate(zip(ids, texts, strict=True)):
            if id_ >= 0:
                added = profiles[at].copy()
                profiles[at] = trained[id_]
                if text.strip():
                    keywords = np.concatenate([added["keywords"][:_ADDED_KEYWORDS], trained["keywords"][id_]])
                    profiles["keywords"][at] = np.resize(
                        keywords[np.argsort(keywords == 0, stable=True)], added["keywords"].shape
                    )
                    profiles["topic"][at] = added["topic"]
        return [profile.tobytes() for profile in profiles]


class EntitiesChangedError(KnowledgeBaseError):
    """An entity was removed between the query that named it and the one that reads it."""
