"""The evidence for labelled mentions, in the form that a ranker learns from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Flags, Floats, Ints
from elgraph.linker.candidates.merging import Candidates
from elgraph.linker.results.decision import ScoredShortlist
from elgraph.linker.signals.evidence import Columns, Evidence
from elgraph.training.labelled_batches import NOT_IN_GRAPH, UNLABELLED, LabelledBatch


@dataclass(frozen=True)
class RankingSet:
    pair_columns: tuple[str, ...]
    mention_columns: tuple[str, ...]
    pairs: NDArray[np.float16]  # [pairs, columns], at half precision to save memory
    right: Flags
    # The rest have a row for each mention.
    sizes: Ints
    mentions: Floats
    is_nil: Flags
    inlinks: Ints  # of its entity
    weights: Floats

    @classmethod
    def of(cls, labelled: LabelledBatch, candidates: Candidates, evidence: Evidence) -> "RankingSet":
        truths = labelled.truths
        kept = truths != UNLABELLED
        rows = kept[evidence.pair_mentions]
        return cls(
            evidence.pairs.names,
            evidence.mentions.names,
            evidence.pairs.values.T[rows].astype(np.float16),
            labelled.is_right(candidates)[rows],
            np.bincount(evidence.pair_mentions, minlength=len(truths))[kept],
            evidence.mentions.values.T[kept],
            truths[kept] == NOT_IN_GRAPH,
            labelled.inlinks[kept],
            labelled.weights[kept],
        )

    @classmethod
    def of_all_candidates(cls, batches: Sequence[LabelledBatch]) -> "RankingSet":
        return cls.join(cls.of(each, each.candidates, each.evidence) for each in batches)

    @classmethod
    def of_shortlists(cls, scored: Iterable[tuple[LabelledBatch, ScoredShortlist]]) -> "RankingSet":
        return cls.join(cls.of(batch, each.shortlist.candidates, each.evidence) for batch, each in scored)

    @classmethod
    def join(cls, sets: Iterable["RankingSet"]) -> "RankingSet":
        # The pairs are appended as they come, since joining them at the end would hold them twice.
        pairs, others = bytearray(), []
        for each in sets:
            pairs += each.pairs.tobytes()
            others.append((each.right, each.sizes, each.mentions, each.is_nil, each.inlinks, each.weights))
        table = np.frombuffer(pairs, np.float16).reshape(-1, len(each.pair_columns))
        arrays = map(np.concatenate, zip(*others, strict=True))
        return cls(each.pair_columns, each.mention_columns, table, *arrays)

    def evidence(self) -> Evidence:
        return Evidence(
            np.repeat(np.arange(len(self.sizes)), self.sizes),
            Columns(self.pair_columns, self.pairs.T.astype(np.float32)),
            Columns(self.mention_columns, self.mentions.T),
        )
