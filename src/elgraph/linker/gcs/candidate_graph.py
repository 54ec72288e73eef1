"""The shortlisted candidates of a passage, and the ties between them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from elgraph.arrays import Floats, Ints, group_positions
from elgraph.linker.candidates.merging import Candidates
from elgraph.linker.entities import EntityTable
from elgraph.linker.gcs.milne_witten import milne_witten
from elgraph.linker.gcs.search import Problem
from elgraph.linker.mentions.passages import Batch, Passage
from elgraph.linker.mentions.spelling import spelling
from elgraph.linker.one_thread import matrix_product


@dataclass(frozen=True, slots=True)
class CandidateGraph:
    """The candidate graph of one passage."""

    passage: Passage
    first_mention: int
    pairs: slice  # its rows of the shortlist
    mentions: Ints  # for each of those rows: the mention, counted within the passage
    nodes: Ints  # and the entity, as a row of the matrices
    entities: Ints
    relatedness: Floats
    linked: Floats  # 1 where either entity's page links to the other
    alike: Floats  # the cosine of their topics
    same_name: Floats  # [mentions, mentions]

    def problem(self, scores: Floats, participants: Ints) -> tuple[Problem, Ints]:
        """The GCS problem of these mentions, and the shortlist row in each of its cells."""
        places = group_positions(self.mentions)
        rows = np.full((len(self.same_name), int(places.max()) + 1), -1)
        rows[self.mentions, places] = np.arange(len(places))
        rows = rows[participants]
        local = np.where(rows >= 0, scores[self.pairs][rows], np.float32(-np.inf))
        return Problem(local, self.nodes[rows], self.relatedness), rows + self.pairs.start


def candidate_graphs(
    batch: Batch, shortlist: Candidates, table: EntityTable, article_count: int, language: str
) -> Iterator[CandidateGraph]:
    records = table.records(shortlist.entities.tolist())
    bounds = np.searchsorted(shortlist.mentions, batch.bounds).tolist()
    for passage, first, (start, stop) in zip(
        batch.passages, batch.bounds.tolist(), pairwise(bounds), strict=False
    ):
        if start == stop:
            continue
        entities, nodes = np.unique(shortlist.entities[start:stop], return_inverse=True)
        without = [passage.page.entity] if passage.page else ()
        relatedness, links = milne_witten(
            [records[entity] for entity in entities.tolist()], article_count, without
        )
        topics = table.profiles(entities)["topic"].astype(np.float32)
        numbers: dict[str, int] = {}
        keys = np.array(
            [numbers.setdefault(spelling(each.name, language).key, len(numbers)) for each in passage.mentions]
        )
        yield CandidateGraph(
            passage,
            first,
            slice(start, stop),
            shortlist.mentions[start:stop] - first,
            nodes,
            entities,
            relatedness,
            (links | links.T).astype(np.float32),
            matrix_product(topics, topics.T),
            np.equal.outer(keys, keys).astype(np.float32),
        )
