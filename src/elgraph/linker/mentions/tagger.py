"""The network that says of each word whether it is in a name, whether it continues one, and that name's type.

It is a stack of dilated convolutions, so a word's answer depends only on the words within `REACH`.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from elgraph.arrays import Floats
from elgraph.embeddings.vectors import input_scale
from elgraph.entity_types import TYPES
from elgraph.linker.mentions.word_features import NUMBERS, SYMBOLS, WordFeatures
from elgraph.linker.settings import TrainingSettings

DILATIONS = (1, 2, 1, 4, 1)
REACH, SPACING = sum(DILATIONS), max(DILATIONS)
_SYMBOL_SIZE = 32
_IS_SPELLING = torch.tensor([name in ("word", "prefix", "suffix", "ending") for name in SYMBOLS])


class Tags(NamedTuple):
    """Logits, a row for each word."""

    inside: Tensor
    continues: Tensor
    types: Tensor


class Tagger(nn.Module):
    """Untrained, it takes each run of capitals for a name."""

    def __init__(self, settings: TrainingSettings) -> None:
        super().__init__()
        units, self.word_dropout = settings.tagger_units, settings.word_dropout
        self.symbols = nn.EmbeddingBag(sum(SYMBOLS.values()), _SYMBOL_SIZE, mode="sum")
        self.input = nn.Linear(settings.dimensions + _SYMBOL_SIZE + NUMBERS, units)
        self.layers = nn.ModuleList(nn.Linear(3 * units, units) for _ in DILATIONS)
        self.output = nn.Linear(units, 2 + len(TYPES))
        nn.init.normal_(self.symbols.weight, std=0.05)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)
        self.eval()

    @torch.no_grad()
    def lean_towards_priors(self, share: float) -> None:
        """Give up this share of what was learnt of where names are."""
        for values in (self.output.weight, self.output.bias):
            values[: -len(TYPES)] *= 1 - share

    def forward(self, features: WordFeatures, vectors: Floats, present: Tensor) -> Tags:
        """Texts lie end to end, apart by `SPACING` words that are not `present`."""
        vector = torch.from_numpy(vectors[features.ids]) * input_scale(vectors)
        symbols, kept = torch.from_numpy(features.symbols), None
        if self.training:
            # Without this, a small wiki's words would be learnt by heart.
            vector = vector * (torch.rand(len(vector), 1) > self.word_dropout) / (1 - self.word_dropout)
            kept = (torch.rand(symbols.shape) > self.word_dropout * _IS_SPELLING).float()
        inputs = [
            vector,
            self.symbols(symbols, per_sample_weights=kept),
            torch.from_numpy(features.numbers).float(),
        ]
        states = self.input(torch.cat(inputs, dim=1)).relu()
        for layer, step in zip(self.layers, DILATIONS, strict=True):
            states = states * present
            padded = nn.functional.pad(states, (0, 0, step, step))
            assert isinstance(layer, nn.Linear)
            left, middle, right = layer.weight.T.chunk(3)
            sums = torch.addmm(layer.bias, states, middle).addmm_(padded[: -2 * step], left)
            states = states + sums.addmm_(padded[2 * step :], right).relu_()
        spans, types = self.output(states).split([2, len(TYPES)], dim=1)
        inside, continues = (spans + torch.from_numpy(features.priors)).unbind(1)
        return Tags(inside, continues, types)
