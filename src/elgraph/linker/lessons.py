"""Examples run through the linker's steps, with the right answers beside the evidence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from elgraph.arrays import Flags, Ints
from elgraph.linker.candidates import Candidates
from elgraph.linker.examples import Example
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

    def is_right(self, candidates: Candidates) -> Flags:
        return candidates.entities == self.truths[candidates.mentions]


def make_lessons(examples: Iterable[Example], steps: Steps) -> Iterator[Lesson]:
    truths: list[int] = []

    def passages() -> Iterator[Passage]:
        for example in examples:
            labels = [NOT_IN_GRAPH if entity is None else entity for entity in example.entities] + [
                UNLABELLED
            ]
            for passage in steps.find_mentions(example.text, example.spans, example.own_share):
                truths.extend(labels[slot] for slot in passage.slots)
                yield passage

    for batch in batch_passages(passages()):
        entities = np.array(truths)
        inlinks = steps.entities.profiles(entities)["inlinks"]
        yield Lesson(batch, *steps.find_candidates(batch), entities, inlinks)
        truths.clear()
