"""Which entities share passages more than chance would have it.

A pair's score is the log-likelihood ratio G² (Dunning, 1993) of its two-by-two table of passages. Unlike
a ratio to chance it grows with the evidence, so a rare pair cannot lead. Evidence that only repeats itself
counts for less: a passage that lists many names, one document's many passages, and a sentence used again.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, triu
from scipy.special import xlogy

from elgraph.arrays import Floats, Ints
from elgraph.corpus.report.tally import Tally
from elgraph.graph.corpus.lookups import Key, StoredPassage, stored_passages
from elgraph.graph.queries import Graph

_LEAST_PASSAGES = 2
SIGNIFICANT = 3.84  # chance gives a higher G² one time in twenty
_FULL_WEIGHT_ENTITIES = 5  # a passage may name this many, or as many as the median one, and count fully
_DOUBTED_PASSAGES = 3  # among so many pairs, some meet this often by luck
_SAMPLED_PASSAGES = 12
_PAIRS_AT_ONCE = 50
_MOST_PASSED_OVER = 300
_CONTEXT_CHARACTERS = 60
_SENTENCE_BREAK = re.compile(r"[\n。！？]|(?<=\w{3})[.!?]\s")
_NOT_LETTERS = re.compile(r"[\W\d]+")


class Associations(NamedTuple):
    """All pairs that are together significantly often, by falling G²."""

    first: Ints
    second: Ints
    ratios: Floats


class ScoredPair(NamedTuple):
    first: int
    second: int
    documents: int
    passages: int
    expected: float
    score: float
    examples: list[StoredPassage]  # each in other words


def associations(tally: Tally) -> Associations:
    present = tally.in_passages.astype(bool).astype(np.float64)
    recurring = np.flatnonzero(present.sum(axis=0) >= _LEAST_PASSAGES)
    present = present[:, recurring]
    usual = max(_FULL_WEIGHT_ENTITIES, np.median(tally.breadths) if tally.passage_ids else 0)
    weights = np.minimum(1, (usual / np.maximum(tally.breadths, 1)) ** 2)
    weighed = csr_array(diags_array(weights) @ present)
    shared = triu((present.T @ weighed).multiply(present.T @ present >= _LEAST_PASSAGES), 1, "coo")
    totals = weighed.sum(axis=0)
    ratios = signed_g2(shared.data, totals[shared.row], totals[shared.col], weights.sum())
    kept = np.flatnonzero(ratios >= SIGNIFICANT)
    kept = kept[np.argsort(-ratios[kept], kind="stable")]
    return Associations(recurring[shared.row[kept]], recurring[shared.col[kept]], ratios[kept])


def signed_g2(both: Floats, first: Floats, second: Floats, total: float) -> Floats:
    """Negative where the two avoid each other."""

    def entropy(*cells: Floats | float) -> Floats:
        return sum(xlogy(cell, np.maximum(cell, 1e-12)) for cell in cells)  # type: ignore[return-value]

    cells = entropy(both, first - both, second - both, total - first - second + both, total)
    ratios = 2 * (cells - entropy(first, total - first, second, total - second))
    return np.where(both * total > first * second, ratios, -ratios)


class PairScorer:
    """Scoring a pair takes a sample of its passages, so only those that may be shown are scored."""

    def __init__(self, graph: Graph, tally: Tally) -> None:
        self._graph, self._tally = graph, tally
        self.all = associations(tally)
        self._scored: dict[int, ScoredPair] = {}

    def best(self, top: int) -> list[ScoredPair]:
        """No score is above its G², so this stops at the first G² below the best scores."""
        found: list[ScoredPair] = []
        places = range(min(len(self.all.ratios), top + _MOST_PASSED_OVER))
        for start in places[::_PAIRS_AT_ONCE]:
            if len(found) == top and found[-1].score > self.all.ratios[start]:
                break
            found = sorted(found + self.scored(places[start : start + _PAIRS_AT_ONCE]), key=self._order)[:top]
        return found

    def scored(self, places: Sequence[int]) -> list[ScoredPair]:
        """The pairs at these places in `all`."""
        shared = {place: self._shared(place) for place in places if place not in self._scored}
        samples = {place: self._sample(rows) for place, rows in shared.items()}
        stored = stored_passages(self._graph, (id_ for ids in samples.values() for id_ in ids))
        for place, rows in shared.items():
            self._scored[place] = self._score(
                place, rows, [stored[id_] for id_ in samples[place] if id_ in stored]
            )
        # Weighing may favour a pair that, by its plain counts, is no commoner than by chance.
        return [pair for pair in map(self._scored.__getitem__, places) if pair.passages > pair.expected]

    def _shared(self, place: int) -> Ints:
        first, second = (self._tally.passages_of(ends[place])[0] for ends in self.all[:2])
        return np.intersect1d(first, second, assume_unique=True)

    def _sample(self, rows: Ints) -> list[str]:
        chosen = np.random.default_rng(0).choice(rows, min(len(rows), _SAMPLED_PASSAGES), replace=False)
        return [self._tally.passage_ids[row] for row in chosen]

    def _score(self, place: int, rows: Ints, sample: list[StoredPassage]) -> ScoredPair:
        tally = self._tally
        ends = sorted(
            (int(self.all.first[place]), int(self.all.second[place])),
            key=lambda entity: (-tally.documents[entity], str(tally.keys[entity])),
        )
        keys = [tally.keys[entity] for entity in ends]
        wordings = min(_distinct([wording(each, key) for each in sample], len(rows)) for key in keys)
        documents = len(np.unique(tally.passage_documents[rows]))
        evidence = min(wordings, math.sqrt(documents * len(rows)))
        score = self.all.ratios[place] * evidence / len(rows) * evidence / (evidence + _DOUBTED_PASSAGES)
        expected = math.prod(len(tally.passages_of(entity)[0]) for entity in ends) / len(tally.passage_ids)
        sample.sort(key=lambda passage: (len({mention[2] for mention in passage.mentions}), passage[:2]))
        examples = varied(sample, keys[1])
        return ScoredPair(ends[0], ends[1], documents, len(rows), expected, float(score), examples)

    def _order(self, pair: ScoredPair) -> tuple[float, str, str]:
        return -round(pair.score, 6), str(self._tally.keys[pair.first]), str(self._tally.keys[pair.second])


def wording(passage: StoredPassage, key: Key) -> frozenset[str]:
    """The letters near each of an entity's mentions, within its sentence. Dates and figures may differ."""
    found = set()
    for start, end, mentioned, _ in passage.mentions:
        if mentioned == key:
            before = _SENTENCE_BREAK.split(passage.text[max(0, start - _CONTEXT_CHARACTERS) : start])[-1]
            after = passage.text[start : end + _CONTEXT_CHARACTERS]
            cut = _SENTENCE_BREAK.search(after, end - start)
            before, after = (_NOT_LETTERS.sub("", side) for side in (before, after[: cut and cut.start()]))
            found.add(f"{before[-_CONTEXT_CHARACTERS // 2 :]} {after[: _CONTEXT_CHARACTERS // 2]}")
    return frozenset(found)


def varied(passages: Sequence[StoredPassage], key: Key) -> list[StoredPassage]:
    """Without those that repeat an earlier one's words for the entity. Each document's first come first."""
    by_wording = {wording(passage, key): passage for passage in reversed(passages)}
    seen: Counter[str] = Counter()
    ranked = []
    for passage in passages:
        if (words := wording(passage, key)) and by_wording[words] is passage:
            ranked.append((seen[passage.document], passage))
            seen[passage.document] += 1
    return [passage for _, passage in sorted(ranked, key=lambda each: each[0])]


def _distinct(sample: Sequence[object], total: int) -> float:
    """Good and Turing's estimate: the rest are new as often as the sample's items are alone in it."""
    counts = Counter(sample)
    alone = sum(count == 1 for count in counts.values())
    return len(counts) + (total - len(sample)) * alone / max(len(sample), 1)
