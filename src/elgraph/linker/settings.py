"""Sizes and budgets of training."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from elgraph.errors import InputError

_LARGE_CORPORA = (200_000_000, 500_000_000)  # characters


@dataclass(frozen=True)
class TrainingSettings:
    name: str = "default"

    # Joint vectors. A wiki with more text than the budget is sampled by page.
    corpus_characters: int = 1_000_000_000
    vocabulary_size: int = 300_000
    min_count: int = 4
    dimensions: int = 96
    skipgram_epochs: int = 0  # 0 reads a small wiki three times, a large one twice, and a huge one once
    skipgram_threads: int = 16  # at most; with 1, the same dump gives the same models
    min_inlinks: int = 3

    # The name detector. A smaller wiki is read more often.
    tagger_characters: int = 60_000_000
    tagger_epochs: float = 1.0
    tagger_units: int = 96
    tagger_rate: float = 3e-3
    word_dropout: float = 0.15
    unlinked_weight: float = 0.05  # how much an unlinked capital counts as no name
    # The least probability of a name; of one whose capital is telling; of one in lower case; and of two
    # words being in the same one.
    name_threshold: float = 0.6
    proper_name_threshold: float = 0.1
    lower_name_threshold: float = 0.85
    joining_threshold: float = 0.5
    concept_threshold: float = 0.04  # the least share of its pages that link a lower-case phrase

    wording_links: int = 1_500_000  # from which the words beside links are learnt

    # CombinE.
    structure_dimensions: int = 32
    structure_epochs: int = 4
    structure_edges: int = 40_000_000

    # The SA-ESF scorer.
    context_words: int = 8
    description_words: int = 20
    context_units: int = 32
    description_units: int = 16
    hidden_units: int = 64
    scorer_epochs: int = 2
    scorer_batch: int = 512
    scorer_rate: float = 4e-3
    scorer_mentions: int = 75_000
    random_negatives: int = 0  # 0 trains against each mention's other candidates
    examples_per_entity: int | None = None

    # Candidates. No guesses are made for a name that fits an entity with more in-links than these.
    most_candidates: int = 30
    look_up_weights: tuple[float, ...] = (1, 0.3, 1, 0.3, 0.1, 0.3)  # in the order of `LookUp`
    other_case_weight: float = 0.05  # of an anchor in another letter case than the mention's
    opening_lower_weight: float = 0.7  # of a lower-case anchor, for a mention that opens a sentence
    most_inlinks_for_parts: int = 100
    most_inlinks_for_near_misses: int = 2

    # Ranking and choosing.
    shortlist: int = 5
    shortlist_gap: float = 3.5  # one e^3.5 times less likely than the best is not worth the Bi-LSTM's time
    ranker_mentions: int = 75_000
    ranker_epochs: int = 2
    ranker_noise: float = 0.6
    ranker_decay: float = 2.0
    # In examples, the shares of people who get a made-up name or another's, and of entities that are hidden.
    stranger_share: float = 0.12
    namesake_share: float = 0.08
    hidden_share: float = 0.15
    nil_odds: float = 0.4  # the most that NIL may weigh against known entities
    fame_weight: float = 0.5
    # Added after training, as other texts follow name, fame and wording more than a wiki's links do.
    name_leaning: float = 0.4
    fame_leaning: float = 0.3
    wording_leaning: float = 0.2
    calibration_scale: float = 0.75  # flattens what was fitted on the wiki, as other texts are harder
    least_pair_weight: float = 2.0  # likewise for relatedness in GCS
    equation_16: bool = False

    @classmethod
    def preset(cls, name: str) -> "TrainingSettings":
        if name not in _PRESETS:
            raise InputError(f"There is no preset {name!r}. Choose from {', '.join(PRESETS)}.")
        return replace(cls(name), **_PRESETS[name])

    @property
    def has_large_scorer(self) -> bool:
        """One in which matrix products take most of the time."""
        return self.context_units >= 128

    def epochs_for(self, corpus_characters: float) -> int:
        """Of skip-gram."""
        return self.skipgram_epochs or 3 - sum(corpus_characters > size for size in _LARGE_CORPORA)

    def adjustable(self) -> dict[str, int | float]:
        """The single numbers, which `--set` may change."""
        return {name: value for name, value in vars(self).items() if type(value) in (int, float)}

    def changed(self, assignments: Iterable[str]) -> "TrainingSettings":
        """With sizes and budgets replaced, each given as "name=number"."""
        defaults = self.adjustable()
        changes: dict[str, Any] = {}
        for assignment in assignments:
            name, _, text = assignment.partition("=")
            if name not in defaults:
                raise InputError(f"There is no setting {name!r}. Choose from {', '.join(defaults)}.")
            try:
                changes[name] = type(defaults[name])(float(text))
            except (ValueError, OverflowError):
                changes[name] = 0
            if not changes[name] > 0:
                raise InputError(f"The setting {name} needs a number above 0, not {text!r}.")
        if changes.get("structure_dimensions", 0) % 2:
            raise InputError(
                "The setting structure_dimensions must be even, as CombinE's vectors have two halves."
            )
        return replace(self, **changes)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "TrainingSettings":
        tuples: dict[str, Any] = {name: tuple(value) for name, value in fields.items() if type(value) is list}
        return cls(**fields | tuples)


_PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "dimensions": 200,
        "skipgram_epochs": 10,
        "structure_dimensions": 100,
        "context_words": 10,
        "description_words": 150,
        "context_units": 288,
        "description_units": 96,
        "hidden_units": 200,
        "scorer_epochs": 50,
        "scorer_batch": 128,
        "scorer_mentions": 150_000,
        "scorer_rate": 1e-3,
        "random_negatives": 5,
        "examples_per_entity": 100,
        "shortlist": 8,
        "equation_16": True,
    },
    "quick": {
        "corpus_characters": 20_000_000,
        "min_count": 2,
        "dimensions": 48,
        "skipgram_epochs": 3,
        "skipgram_threads": 1,
        "min_inlinks": 2,
        "tagger_characters": 4_000_000,
        "tagger_epochs": 2.0,
        "tagger_units": 48,
        "name_threshold": 0.55,
        "lower_name_threshold": 0.7,
        "word_dropout": 0.4,
        "structure_dimensions": 16,
        "structure_edges": 500_000,
        "shortlist_gap": 5.5,
        "scorer_mentions": 6_000,
        "ranker_mentions": 12_000,
    },
}
PRESETS = tuple(_PRESETS)
