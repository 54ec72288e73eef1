"""Finds and scores a question's passages. A score is BM25, with each entity as one more term."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from elgraph.corpus.search.name import Name
from elgraph.corpus.search.question import Reading
from elgraph.corpus.search.terms import name_query, respelt, word_query
from elgraph.graph.corpus import matching
from elgraph.graph.corpus.lookups import Key
from elgraph.graph.corpus.matching import (
    Evidence,
    all_of,
    any_of,
    filtered,
    helped,
    phrase,
    weighted,
    without,
)
from elgraph.graph.corpus.size import CorpusSize
from elgraph.graph.queries import Graph
from elgraph.wiki.names import name_key, without_qualifier

ENTITY_WEIGHT = 2.0  # beside a word that is as rare
# What a name is worth where it has no link to its entity. Any link is worth more.
UNLINKED_WEIGHT = 0.1
LESSER_WEIGHT = 0.25  # of a name's short form, beside the name
# Of the wiki's links with a name, the share that must lead to an entity for the name to mean nothing else.
LEAST_NAME_SHARE = 0.8
_UNLINKED_COUNT = 0.1  # as how many links a name of an entity counts that no link uses
_SATURATION = 1.2  # BM25's k1
_LEAST_SAMPLE, _LEAST_MATCHES = 150, 40
_COMMON_SPELLINGS = 8


class _Sought(NamedTuple):
    name: Name
    is_hub: bool  # its sample lacks some of its mentions
    as_linked: str  # a query for the names that its mentions use
    own_names: list[str]  # those of its name and title that mean nothing else
    shared_name: str  # the question's name for it, if that may mean something else


def best_passages(graph: Graph, size: CorpusSize, reading: Reading, top: int) -> dict[str, float]:
    """Their scores by element id, best first."""
    names, lesser_names, words = reading.names, reading.lesser_names, reading.words
    language = graph.build.language
    keys, sample_size = [name.key for name in names + lesser_names], max(_LEAST_SAMPLE, 3 * top)
    samples = matching.sample_mentions(graph, keys, sample_size) if keys else {}
    sought = _sought(graph, names, samples, sample_size)
    terms = any_of(weighted(word_query(word, language), weight) for word, weight in words.items())
    near = respelt(words)
    by_words = any_of([terms, near])

    def as_text(texts: Sequence[str]) -> str:
        return any_of(name_query(text, language) for text in texts)

    # The index picks the best passages of each hub and of all. Of the others' it only scores words.
    hubs = [each.as_linked for each in sought if each.is_hub]
    rare = any_of(each.as_linked for each in sought if not each.is_hub)
    linked = [*hubs, all_of(hubs) * (len(hubs) > 1), rare * bool(words)]
    unlinked = [as_text(each.own_names) * (not each.is_hub) for each in sought]
    # A name that has other meanings is let in only by a link, and never by the words beside it.
    # Nor does a near spelling let a passage in: Ireland is no answer to "Iceland".
    alone = without(helped(terms, near), as_text([each.shared_name for each in sought]))
    queries = [alone, *(filtered(query, by_words) for query in unlinked + linked)]
    matches = matching.best_matches(graph, queries, max(_LEAST_MATCHES, 2 * top))
    word_scores = {id_: score for found in matches for id_, score in found.items()}
    by_words_alone, by_name = matches[0], matches[1 : 1 + len(sought)]

    ids = set(word_scores).union(id_ for sample in samples.values() for id_, _ in sample)
    doubted = set(by_words_alone).union(*by_name) if any(name.entity.known for name in names) else set()
    evidence = matching.evidence_in(graph, ids, keys, doubted)
    spellings = {name_key(name.spelling, language) for name in names if name.entity.known}
    # However rare a short form is, it must not outweigh the name that it stands for.
    limits = {name.span: _rarity(name, size) for name in names}
    lesser = [(name, min(_rarity(name, size), limits.get(name.span, math.inf))) for name in lesser_names]
    scores = {}
    for id_, found in evidence.items():
        taken = [name_key(text, language) for text in found.linked_names]
        score = sum(
            _rarity(each.name, size)
            * (
                _presence(each.name, found, size)
                or UNLINKED_WEIGHT * (id_ in spelt and _is_free(each, taken, language))
            )
            for each, spelt in zip(sought, by_name, strict=True)
        )
        score += LESSER_WEIGHT * sum(rarity * _presence(name, found, size) for name, rarity in lesser)
        if score or (id_ in by_words_alone and spellings.isdisjoint(taken)):
            scores[id_] = ENTITY_WEIGHT * score + word_scores.get(id_, 0)
    best = sorted(scores, key=lambda id_: (-round(scores[id_], 6), evidence[id_][:2]))[:top]
    return {id_: scores[id_] for id_ in best}


def _sought(
    graph: Graph, names: Sequence[Name], samples: dict[Key, list[tuple[str, str]]], sample_size: int
) -> list[_Sought]:
    if not names:
        return []
    language = graph.build.language
    texts = [list(dict.fromkeys([name.spelling, without_qualifier(name.entity.name)])) for name in names]
    keys = list({name_key(text, language) for each in texts for text in each})
    rows, places = graph.candidates(keys)

    def is_its_own(name: Name, text: str) -> bool:
        key, title = name_key(text, language), name.entity.name
        uses = rows[places == keys.index(key)]
        counts = uses["count"] + _UNLINKED_COUNT
        is_qualified = (base := without_qualifier(title)) != title and name_key(base, language) == key
        is_usual = counts[uses["entity"] == name.key].sum() >= LEAST_NAME_SHARE * counts.sum()
        return not name.entity.known or (bool(is_usual) and not is_qualified)

    found = []
    for name, spellings in zip(names, texts, strict=True):
        sample = samples.get(name.key, [])
        common = Counter(text for _, text in sample).most_common(_COMMON_SPELLINGS)
        own = [text for text in spellings if is_its_own(name, text)]
        linked, shared = (
            any_of(phrase(text) for text, _ in common),
            name.spelling * (name.spelling not in own),
        )
        found.append(_Sought(name, name.entity.mentions > sample_size, linked, own, shared))
    return found


def _rarity(name: Name, size: CorpusSize) -> float:
    return max(1.0, math.log(1 + size.passages / (name.entity.mentions + 0.5)))


def _presence(name: Name, found: Evidence, size: CorpusSize) -> float:
    """From 0 to 1. It grows with the entity's mentions, and falls with the passage's others."""
    confidences = [confidence for key, confidence in found.sought if key == name.key]
    crowding = found.mentions * size.passages / max(size.mentions, 1)
    share = sum(confidences) / (sum(confidences) + _SATURATION * (1 + crowding) / 2)
    return UNLINKED_WEIGHT + (1 - UNLINKED_WEIGHT) * share if confidences else 0


def _is_free(sought: _Sought, taken: Sequence[str], language: str) -> bool:
    """Whether its name stands outside the links to others. "New Mexico" is no missed link to Mexico."""
    keys = (name_key(text, language) for text in sought.own_names)
    return not sought.name.entity.known or any(not any(key in other for other in taken) for key in keys)
