"""Examples run through the linker's steps, with the right answers beside the evidence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from elgraph.arrays import Flags, Floats, Ints
from elgraph.linker.examples import Example
from elgraph.linker.name_evidence import Candidates
from elgraph.linker.passages import Batch, Passage, batch_passages
from elgraph.linker.ranker import Evidence
from elgraph.linker.steps import Steps

# In place of an entity id. The user's own entities have small negative ids.
UNLABELLED, NOT_IN_GRAPH = -(2**40), -(2**41)


@dataclass(frozen=True, slots=True)
class Lesson:
    batch: Batch
    candidates: Candidates
    evidence: Evidence
    truths: Ints  # each mention's entity
    inlinks: Ints  # and how many pages link to it
    weights: Floats

    def is_right(self, candidates: Candidates) -> Flags:
        return candidates.entities == self.truths[candidates.mentions]


def make_lessons(examples: Iterable[Example], steps: Steps) -> Iterator[Lesson]:
    waiting: list[tuple[int, float]] = []

    def passages() -> Iterator[Passage]:
        for example in examples:
            entities = [NOT_IN_GRAPH if entity is None else entity for entity in example.entities]
            labels = [*zip(entities, example.weights or repeat(1.0), strict=False), (UNLABELLED, 0.0)]
            for passage in steps.find_mentions(example.text, example.spans, example.own_share):
                waiting.extend(labels[slot] for slot in passage.slots)
                yield passage

    for batch in batch_passages(passages()):
        truths, weights = map(np.array, zip(*waiting, strict=True))
        inlinks = steps.entities.profiles(truths)["inlinks"]
        yield Lesson(batch, *steps.find_candidates(batch), truths, inlinks, weights)
        waiting.clear()
