"""Examples run through the linker's first two steps, with the right answers beside the evidence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched, repeat

import numpy as np

from elgraph.arrays import Flags, Floats, Ints
from elgraph.documents import BATCH_DOCUMENTS
from elgraph.linker.candidates.merging import Candidates
from elgraph.linker.mentions.detector import TaggedText
from elgraph.linker.mentions.passages import Batch, Passage, batch_passages
from elgraph.linker.pipeline import Pipeline
from elgraph.linker.results.decision import ScoredShortlist
from elgraph.linker.signals.evidence import Evidence
from elgraph.training.examples import Example

# In place of an entity id. The user's own entities have small negative ids.
UNLABELLED, NOT_IN_GRAPH = -(2**40), -(2**41)


@dataclass(frozen=True, slots=True)
class LabelledBatch:
    batch: Batch
    candidates: Candidates
    evidence: Evidence
    truths: Ints  # each mention's entity
    inlinks: Ints  # and how many pages link to it
    weights: Floats

    def is_right(self, candidates: Candidates) -> Flags:
        return candidates.entities == self.truths[candidates.mentions]

    def scored(self, pipeline: Pipeline) -> ScoredShortlist:
        return pipeline.score_and_relate(self.batch, pipeline.shortlist(self.candidates, self.evidence))


def labelled_batches(examples: Iterable[Example], pipeline: Pipeline) -> Iterator[LabelledBatch]:
    waiting: list[tuple[int, float]] = []

    def passages() -> Iterator[Passage]:
        for example, tagged in _tagged(examples, pipeline):
            entities = [NOT_IN_GRAPH if entity is None else entity for entity in example.entities]
            labels = [*zip(entities, example.weights or repeat(1.0), strict=False), (UNLABELLED, 0.0)]
            for passage in pipeline.find_mentions(tagged, example.spans, example.page):
                waiting.extend(labels[mention.slot] for mention in passage.mentions)
                yield passage

    for batch in batch_passages(passages()):
        truths, weights = map(np.array, zip(*waiting, strict=True))
        inlinks = pipeline.entities.profiles(truths)["inlinks"]
        yield LabelledBatch(batch, *pipeline.find_candidates(batch), truths, inlinks, weights)
        waiting.clear()


def _tagged(examples: Iterable[Example], pipeline: Pipeline) -> Iterator[tuple[Example, TaggedText]]:
    for group in batched(examples, BATCH_DOCUMENTS, strict=False):
        yield from zip(group, pipeline.detector.tag([example.text for example in group]), strict=True)
