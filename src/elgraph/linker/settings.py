"""Sizes and budgets of training."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from elgraph.errors import InputError


@dataclass(frozen=True)
class TrainingSettings:
    name: str = "default"

    # Joint vectors. A wiki with more text than the budget is sampled by page.
    corpus_characters: int = 2_000_000_000
    vocabulary_size: int = 300_000
    min_count: int = 4
    dimensions: int = 96
    skipgram_epochs: int = 3
    skipgram_threads: int = 16  # at most; with 1, the same dump gives the same models
    min_inlinks: int = 3

    # CombinE.
    structure_dimensions: int = 32
    structure_epochs: int = 4
    structure_edges: int = 40_000_000

    # The SA-ESF scorer. `omit` names the parts that an ablation leaves out.
    context_words: int = 8
    description_words: int = 20
    context_units: int = 32
    description_units: int = 16
    hidden_units: int = 64
    scorer_epochs: int = 2
    scorer_batch: int = 512
    scorer_rate: float = 4e-3
    scorer_mentions: int = 150_000
    random_negatives: int = 0  # 0 trains against each mention's real rivals
    examples_per_entity: int | None = None
    omit: tuple[str, ...] = ()

    # Ranking and choosing.
    shortlist: int = 5
    ranker_mentions: int = 150_000
    ranker_epochs: int = 2
    namesake_share: float = 0.25  # of the people in examples, renamed to teach when a known name is NIL
    equation_16: bool = False

    @classmethod
    def preset(cls, name: str) -> "TrainingSettings":
        if name not in _PRESETS:
            raise InputError(f"There is no preset {name!r}. Choose from {', '.join(PRESETS)}.")
        return replace(cls(name), **_PRESETS[name])

    def changed(self, assignments: Iterable[str]) -> "TrainingSettings":
        """With sizes and budgets replaced, each given as "name=number"."""
        defaults = {name: value for name, value in vars(self).items() if type(value) in (int, float)}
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
        return cls(**{**fields, "omit": tuple(fields["omit"])})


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
        "structure_dimensions": 16,
        "structure_edges": 500_000,
        "scorer_mentions": 6_000,
        "ranker_mentions": 12_000,
        "namesake_share": 0.1,
    },
}
PRESETS = tuple(_PRESETS)
