"""The words and the entities that speak for a mention's best candidate more than for its runner-up."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Floats, Ints
from elgraph.documents import Span
from elgraph.embeddings.vectors import COMMON_WORD_WEIGHT, WordVectors
from elgraph.embeddings.vocabulary import PADDING, RESERVED
from elgraph.linker.entities import EntityTable
from elgraph.linker.mentions.passages import REACHES
from elgraph.linker.ranking.wording import REACH, Wording
from elgraph.linker.results.decision import Answers, Decision

MOST_CLUES = 3
_LEAST_SHARE = 0.5  # of the strongest clue's weight
_WORDING_WEIGHT, _LEAST_WORDING = 0.3, 0.5  # a nat of it, beside a keyword; and the least that counts


class Clues:
    """Each method takes a mention, and the rows of its two candidates among all."""

    def __init__(
        self,
        decision: Decision,
        answers: Answers,
        words: WordVectors,
        entities: EntityTable,
        wording: Wording,
    ) -> None:
        self._decision, self._answers, self._batch = decision, answers, decision.batch
        self._words, self._entities, self._wording = words, entities, wording

    def topic_words(self, mention: int, rows: list[int]) -> list[Span]:
        """A topic is a sum of word vectors, so each word has its own part in the two cosines."""
        positions, distances, ids = self._around(mention)
        profiles, common = self._profiles(rows), self._words.common_direction
        best, rival = profiles["topic"].astype(np.float32) + self._entities.vectors.ids[profiles["id_row"]]
        direction = best - rival - ((best - rival) @ common) * common
        scopes = distances <= np.array([*REACHES.values()])[:, None]
        closeness = (scopes / np.sqrt(scopes.sum(axis=1, keepdims=True) + 1)).sum(axis=0)
        gains = closeness * self._words.vocabulary.weights[ids] * (self._words.vectors[ids] @ direction)
        return self._spans(mention, positions, gains)

    def nearby_words(self, mention: int, rows: list[int]) -> list[Span]:
        """Its own keywords, and the words beside the name without which it would fit less."""
        positions, distances, ids = self._around(mention)
        profiles = self._profiles(rows)
        keywords = np.hstack([profiles["title_words"], profiles["keywords"]])
        best, rival = (ids[:, None] == keywords[:, None]).any(axis=2)
        gains = (
            self._words.vocabulary.weights[ids] ** 2 * (best & ~rival) * (1 + (distances <= REACHES["near"]))
        )
        window = self._window[mention]
        gains[np.searchsorted(positions, window[window >= 0])] += self._wording_gains(window, profiles)
        return self._spans(mention, positions, gains)

    def related_entities(self, mention: int, rows: list[int]) -> list[str]:
        """The titles of those chosen for other names."""
        graph = next(each for each in reversed(self._decision.scored.graphs) if each.first_mention <= mention)
        others, nodes = self._answers.chosen(self._decision, graph)
        nodes = np.unique(nodes[graph.same_name[mention - graph.first_mention, others] == 0])
        is_pair = self._decision.candidates.entities[rows, None] == graph.entities
        best, rival = is_pair @ (graph.relatedness + graph.linked / 2 + graph.alike / 2)[:, nodes]
        is_tied = is_pair[0] @ (graph.relatedness + graph.linked)[:, nodes] > 0
        ids = graph.entities[nodes[_strongest((best - rival) * (is_tied & ~is_pair[0, nodes]))]]
        records = self._entities.records(ids.tolist())
        return [records[id_].title for id_ in ids.tolist()]

    @cached_property
    def _window(self) -> Ints:
        return self._batch.window(REACH)

    @cached_property
    def _word_spans(self) -> Ints:
        return np.concatenate([passage.word_spans for passage in self._batch.passages])

    def _profiles(self, rows: list[int]) -> NDArray[Any]:
        return self._entities.profiles(self._decision.candidates.entities[rows])

    def _around(self, mention: int) -> tuple[Ints, Ints, Ints]:
        """The positions of the words that signals read, their distances from the mention, and their ids."""
        batch, reach = self._batch, REACHES["wide"]
        first, end = batch.firsts[mention], batch.ends[mention]
        before = np.arange(max(first - reach, batch.floors[mention]), first)
        after = np.arange(end, min(end + reach, batch.ceilings[mention]))
        positions = np.concatenate([before, after])
        return positions, np.concatenate([first - before, after - end + 1]), batch.word_ids[positions]

    def _wording_gains(self, window: Ints, profiles: NDArray[Any]) -> Floats:
        ids = np.where(window >= 0, self._batch.word_ids[window], PADDING)
        variants = np.vstack([ids, np.where(np.eye(len(ids), dtype=bool), PADDING, ids)])
        pairs = np.arange(len(variants)).repeat(2), np.tile(profiles["id_row"], len(variants))
        best, rival = self._wording.fits(variants, self._words.vectors, *pairs).reshape(-1, 2).T
        losses = ((best - rival)[0] - (best - rival)[1:])[window >= 0]
        return _WORDING_WEIGHT * losses * (losses > _LEAST_WORDING)

    def _spans(self, mention: int, positions: Ints, gains: Floats) -> list[Span]:
        """A word counts with all its uses. The name's own words, and such as "of", are no clue."""
        batch = self._batch
        ids, firsts, uses = np.unique(batch.word_ids[positions], return_index=True, return_inverse=True)
        is_own = np.isin(ids, batch.word_ids[batch.firsts[mention] : batch.ends[mention]])
        is_telling = (self._words.vocabulary.weights[ids] > COMMON_WORD_WEIGHT) & (ids >= RESERVED)
        totals = np.bincount(uses, gains, len(ids)) * (is_telling & ~is_own)
        return [
            (start, end) for start, end in self._word_spans[positions[firsts[_strongest(totals)]]].tolist()
        ]


def _strongest(gains: NDArray[Any]) -> Ints:
    order = np.argsort(-gains, stable=True)[:MOST_CLUES]
    return order[gains[order] > _LEAST_SHARE * gains.max(initial=0)]
