"""Makes a corpus's report."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import TYPE_CHECKING

import numpy as np

from elgraph.corpus.report.fields import FieldTally, chosen_fields, may_be_chosen, tally_field
from elgraph.corpus.report.illustrating import entity_examples, network_of
from elgraph.corpus.report.pairs import PairScorer, ScoredPair
from elgraph.corpus.report.tally import Tally, tally_corpus
from elgraph.documents import check_limit
from elgraph.entity_types import TYPES, type_key
from elgraph.errors import InputError
from elgraph.formats.report import (
    MAX_TOP,
    UNTYPED,
    Bucket,
    EntityCount,
    FieldCounts,
    Illustrations,
    Pair,
    Report,
)
from elgraph.graph.corpus.lookups import StoredPassage, corpus_entities, filled_size
from elgraph.graph.queries import Graph

if TYPE_CHECKING:
    from elgraph.linker.linker import Linker

_EXAMPLES = 4
_BUCKET_ENTITIES = 10
_ILLUSTRATED_FROM_BUCKETS = 300


def report(source: "Linker | Graph", *, top: int = 10, by: str | Sequence[str] | None = None) -> Report:
    """What the indexed corpus mentions. `top` is the length of each list.

    `by` names the fields of `meta` to count over, each perhaps with its period, as in "date:month". By
    default that is the first field of dates, if there is one.
    """
    if top < 1:
        raise InputError(f"A report's lists need a length of at least 1, not {top}.")
    check_limit("The report asks for", top, "rows in each list", MAX_TOP)
    graph = source if isinstance(source, Graph) else source.graph
    filled_size(graph)
    given = [by] if isinstance(by, str) else by
    tally = tally_corpus(graph, partial(may_be_chosen, given))
    fields = [tally_field(tally, *each) for each in chosen_fields(tally, given)]
    return _Maker(graph, tally, top).report(fields)


class _Maker:
    """Entities go by their numbers in the tally."""

    def __init__(self, graph: Graph, tally: Tally, top: int) -> None:
        self._graph, self._tally, self._top = graph, tally, top
        self._described = described = corpus_entities(graph, tally.keys)
        counts = enumerate(zip(tally.keys, tally.documents.tolist(), tally.mentions.tolist(), strict=True))
        found = {
            number: EntityCount(*described[key][:5], documents, mentions)
            for number, (key, documents, mentions) in counts
            # The detector takes a stray initial for a name.
            if key in described and (described[key].known or len(described[key].name.encode()) > 1)
        }
        # The most mentioned first.
        self._entities = dict(
            sorted(found.items(), key=lambda item: (-item[1].documents, -item[1].mentions, item[1].name))
        )

    def report(self, fields: list[FieldTally]) -> Report:
        tally, entities = self._tally, self._entities
        scorer = PairScorer(self._graph, tally)
        pairs = self._whole(scorer.best(self._top))
        ranked = self._by_type()
        network = self._whole(network_of(scorer, _in_turns(ranked)))
        by_type = {type_: numbers[: self._top] for type_, numbers in ranked.items()}
        unknown = [number for number, entity in entities.items() if not entity.known]
        recurring = [number for number in unknown if entities[number].mentions > 1 and self._recurs(number)]
        leaders = [self._leaders(field) for field in fields]
        from_buckets = {number for field in leaders for bucket in field for number in bucket}
        illustrated = chain(
            *by_type.values(),
            recurring[: self._top],
            *(pair[:2] for pair in pairs + network),
            [number for number in entities if number in from_buckets][:_ILLUSTRATED_FROM_BUCKETS],
        )
        return Report(
            tally.in_documents.shape[0],
            len(tally.passage_ids),
            int(tally.mentions.sum()),
            known := sum(each.known for each in self._described.values()),
            len(self._described) - known,
            {type_: tuple(map(entities.__getitem__, numbers)) for type_, numbers in by_type.items()},
            tuple(map(self._pair, pairs)),
            tuple(entities[number] for number in recurring[: self._top]),
            tuple(map(_field_counts, fields, leaders)),
            tuple(tally.fields),
            self._illustrations(list(dict.fromkeys(illustrated)), pairs, network, fields),
        )

    def _recurs(self, number: int) -> bool:
        """In another document, if there is one."""
        return self._entities[number].documents > 1 or self._tally.in_documents.shape[0] == 1

    def _whole(self, pairs: Iterable[ScoredPair]) -> list[ScoredPair]:
        """Without those of an entity that is not listed."""
        return [pair for pair in pairs if pair.first in self._entities and pair.second in self._entities]

    def _by_type(self) -> dict[str, list[int]]:
        """The user's types come first."""
        lists, names = defaultdict(list), dict(zip(TYPES, TYPES, strict=True))
        for number, entity in self._entities.items():
            type_ = entity.type or UNTYPED
            lists[names.setdefault(type_key(type_), type_)].append(number)
        last = [*TYPES, UNTYPED]
        order = [*(type_ for type_ in lists if type_ not in last), *last]
        return {type_: lists[type_] for type_ in order if type_ in lists}

    def _pair(self, pair: ScoredPair) -> Pair:
        first, second = self._entities[pair.first], self._entities[pair.second]
        expected = float(f"{pair.expected:.4g}")
        return Pair(first, second, pair.documents, pair.passages, expected, round(pair.score, 2))

    def _leaders(self, field: FieldTally) -> list[dict[int, EntityCount]]:
        """The most mentioned entities of each bucket, with their counts in it."""
        ranks = np.full(len(self._tally.keys), len(self._entities))
        ranks[list(self._entities)] = np.arange(len(self._entities))
        documents, mentions = field.documents.sorted_indices(), field.mentions.sorted_indices()
        buckets = []
        for start, end in pairwise(documents.indptr.tolist()):
            numbers, counts = (
                documents.indices[start:end],
                (documents.data[start:end], mentions.data[start:end]),
            )
            best = np.lexsort((ranks[numbers], -counts[1], -counts[0]))[: min(self._top, _BUCKET_ENTITIES)]
            rows = zip(*(column[best].tolist() for column in (numbers, *counts)), strict=True)
            buckets.append(
                {
                    number: replace(self._entities[number], documents=in_documents, mentions=times)
                    for number, in_documents, times in rows
                    if number in self._entities
                }
            )
        return buckets

    def _illustrations(
        self, numbers: list[int], pairs: list[ScoredPair], network: list[ScoredPair], fields: list[FieldTally]
    ) -> Illustrations:
        keys, entities = self._tally.keys, [self._entities[number] for number in numbers]
        stored = entity_examples(self._graph, self._tally, numbers)
        subjects: list[tuple[EntityCount | Pair, tuple[int, ...], list[StoredPassage]]] = [
            *((entity, (number,), stored[number]) for entity, number in zip(entities, numbers, strict=True)),
            *((self._pair(pair), pair[:2], pair.examples) for pair in pairs + network),
        ]
        examples = {
            subject: tuple(
                each.shown(self._described, [keys[end] for end in ends]) for each in found[:_EXAMPLES]
            )
            for subject, ends, found in subjects
        }
        series = [field.documents[:, numbers].T.toarray().tolist() for field in fields]
        return Illustrations(
            tuple(map(self._pair, network)),
            examples,
            {entity: [rows[place] for rows in series] for place, entity in enumerate(entities)},
        )


def _in_turns(by_type: dict[str, list[int]]) -> list[int]:
    """People and organisations take turns with places, which news names far more often."""
    minor = ("work", "event", "product", "other")
    turns = [
        (place * (1 + 3 * (type_ in minor)), number)
        for type_ in by_type
        for place, number in enumerate(by_type[type_], 1)
    ]
    return [number for _, number in sorted(turns, key=lambda turn: turn[0])]


def _field_counts(field: FieldTally, leaders: list[dict[int, EntityCount]]) -> FieldCounts:
    sums = (table.sum(axis=1).tolist() for table in (field.members, field.mentions))
    rows = zip(field.buckets.labels, *sums, leaders, strict=True)
    buckets = tuple(
        Bucket(label, documents, mentions, tuple(best.values())) for label, documents, mentions, best in rows
    )
    return FieldCounts(field.field, field.buckets.unit, buckets, field.other, field.missing)
