"""How much likelier the words just beside a mention are beside one entity than beside any.

Topics ignore order and small words, so they cannot tell "beat Brazil" from "from Brazil". This can.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor, nn

from elgraph.arrays import Floats, Ints, mapped
from elgraph.embeddings.vectors import input_scale

REACH = 4  # words on each side
SIZE, UNITS, USUAL_ENTITIES = 48, 192, 256
_IN_ORDER = 2  # of those words; the rest are summed
_MOST_EVIDENCE = 8


class WordingReader(nn.Module):
    usual: Tensor  # the vectors of a sample of the linked entities

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        inputs = 2 * (_IN_ORDER + 1) * dimensions
        self.layers = nn.Sequential(nn.Linear(inputs, UNITS), nn.ReLU(), nn.Linear(UNITS, SIZE))
        self.register_buffer("usual", torch.zeros(USUAL_ENTITIES, SIZE))

    def forward(self, word_ids: Ints, vectors: Floats) -> Tensor:
        """[mentions, SIZE] from the words [mentions, 2 * REACH] before and after each."""
        words = torch.from_numpy(vectors[word_ids]) * input_scale(vectors)
        before, near, after = words.split([REACH - _IN_ORDER, 2 * _IN_ORDER, REACH - _IN_ORDER], dim=1)
        return self.layers(torch.cat([before.sum(dim=1), near.flatten(1), after.sum(dim=1)], dim=1))


@dataclass(frozen=True)
class Wording:
    reader: WordingReader
    entities: NDArray[np.float16]  # in the rows of the id vectors

    @classmethod
    def load(cls, folder: Path, dimensions: int) -> "Wording":
        reader = WordingReader(dimensions)
        reader.load_state_dict(load_file(folder / "wording.safetensors"))
        return cls(reader, mapped(folder / "wording_vectors.npy"))

    @torch.inference_mode()
    def fits(self, word_ids: Ints, vectors: Floats, pair_mentions: Ints, pair_rows: Ints) -> Floats:
        """Each pair's pointwise mutual information; 0 for an entity without a vector."""
        contexts = self.reader(word_ids, vectors)
        usual = (contexts @ self.reader.usual.T).logsumexp(dim=1) - np.log(USUAL_ENTITIES)
        entities = torch.from_numpy(self.entities[pair_rows]).float()
        fits = (contexts[pair_mentions] * entities).sum(dim=1) - usual[pair_mentions]
        return fits.clamp(-_MOST_EVIDENCE, _MOST_EVIDENCE).numpy() * (pair_rows > 0)
