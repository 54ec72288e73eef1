"""What a signal is given, and what it gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Floats, Ints
from elgraph.embeddings.vectors import Profiles, WordVectors
from elgraph.linker.candidates.merging import Candidates
from elgraph.linker.entities import EntityTable
from elgraph.linker.gcs.candidate_graph import CandidateGraph
from elgraph.linker.mentions.passages import Batch
from elgraph.linker.ranking.wording import Wording

NamedColumns = dict[str, NDArray[Any]]


class Group(StrEnum):
    """The kinds of evidence, as a person would tell them."""

    NAME = "name"
    POPULARITY = "popularity"
    NEARBY_WORDS = "nearby words"
    TOPIC = "topic"
    TYPE = "type"
    RELATED_ENTITIES = "related entities"


@dataclass(frozen=True)
class SignalInputs:
    batch: Batch
    candidates: Candidates
    words: WordVectors
    entities: EntityTable
    wording: Wording
    # Only for the shortlist: each pair's probability so far and SA-ESF logit, and each passage's graph.
    beliefs: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    similarities: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    graphs: Sequence[CandidateGraph] = ()

    @cached_property
    def profiles(self) -> tuple[Profiles, Ints]:
        """Each distinct candidate's profile, and the row there of each pair."""
        ids, rows = np.unique(self.candidates.entities, return_inverse=True)
        return self.entities.profiles(ids), rows


@dataclass(frozen=True)
class Signal:
    name: str
    group: Group
    compute: Callable[[SignalInputs], NamedColumns]
    per_mention: bool = False  # else its columns have a row for each pair of a mention and a candidate
    with_gaps: bool = False  # each column is joined by its gap to the best of the mention's candidates
    shortlist_only: bool = False  # it costs too much for all candidates
