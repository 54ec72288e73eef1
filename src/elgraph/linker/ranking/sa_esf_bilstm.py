"""The SA-ESF network: attentive Bi-LSTMs over a mention's context and over an entity's description.

    d = maxpool(attend(BiLSTM(description), m_w))         m_w: the mean vector of the mention's words
    e = [structure, id, d]
    m = maxpool(attend(BiLSTM([x_t, e, m_w]), e))         x_t: the words around the mention
    similarity = sigmoid(MLP([m, e]))

Section 3.3 of "Entity Linking via Symmetrical Attention-Based Neural Network and Entity Structural Features".
Shapes: M mentions, E entities, P pairs of them, T words.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from elgraph.linker.settings import TrainingSettings


def _tanh_of_half(values: Tensor, minus_one: Tensor) -> Tensor:
    """tanh(x / 2) = 2σ(x) - 1. On a CPU torch.tanh is several times slower, so callers double x."""
    return torch.add(minus_one, values.sigmoid(), alpha=2)


class BiLSTM(nn.Module):
    """A Bi-LSTM whose input is `[word_t, constant]`, followed by the projection of equation 10.

    The words' share of the gates is computed once for all sequences that have the same words, and the
    constant's share once for all steps. Gates are in the order input, forget, output, cell.
    """

    def __init__(self, word_size: int, constant_size: int, units: int) -> None:
        super().__init__()
        self.units = units
        self.words = nn.Linear(word_size, 8 * units)
        self.constant = nn.Linear(constant_size, 8 * units, bias=False) if constant_size else None
        self.recurrent = nn.Parameter(torch.empty(2, units, 4 * units).uniform_(-(units**-0.5), units**-0.5))
        self.output = nn.Linear(2 * units, units)

    def forward(self, words: Tensor, rows: Tensor | None = None, constant: Tensor | None = None) -> Tensor:
        """States [T, P, units] from words [T, M, size], each sequence's row in M, and constants [P, size]."""
        steps, count, size = words.shape
        doubling = words.new_tensor([1, 1, 1, 2]).repeat_interleave(self.units)  # of the cell gate
        inputs = torch.baddbmm(
            self.words.bias.view(2, 1, -1) * doubling,
            torch.stack([words, words.flip(0)]).view(2, -1, size),
            self.words.weight.view(2, -1, size).mT * doubling,
        ).view(2, steps, count, -1)
        fixed = None
        if self.constant is not None:
            fixed = self.constant(constant).unflatten(1, (2, -1)).transpose(0, 1).contiguous() * doubling
        recurrent = self.recurrent * doubling
        states: list[Tensor] = []
        twice_cell, minus_one, minus_two = words.new_tensor([0, -1, -2])
        for step in inputs.unbind(1):
            gates = step.clone() if rows is None else step.index_select(1, rows)
            if fixed is not None:
                gates += fixed
            if states:
                gates.baddbmm_(states[-1], recurrent)
            opening, keeping, showing, news = gates.sigmoid_().chunk(4, dim=-1)
            twice_cell = (keeping * twice_cell).addcmul_(opening, torch.add(minus_two, news, alpha=4))
            states.append(showing * _tanh_of_half(twice_cell, minus_one))
        ahead, behind = torch.stack(states, dim=1)
        outputs = nn.functional.linear(
            torch.cat([ahead, behind.flip(0)], dim=2), 2 * self.output.weight, 2 * self.output.bias
        )
        return _tanh_of_half(outputs, minus_one)


class Attention(nn.Module):
    """Weights `softmax(wᵀ tanh(W_h h_t + W_a v_a))`, then max-pooling of the weighted states."""

    def __init__(self, units: int, target_size: int) -> None:
        super().__init__()
        self.states = nn.Linear(units, units, bias=False)
        self.target = nn.Linear(target_size, units)
        self.score = nn.Linear(units, 1, bias=False)

    def forward(self, states: Tensor, present: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """The pooled vectors [P, units] and weights [T, P] of states [T, P, units]."""
        # tanh(x) = 2σ(2x) - 1, and the softmax ignores the constant.
        hidden = self.states(states).add_(self.target(target)).mul_(2).sigmoid_()
        scores = 2 * self.score(hidden).squeeze(-1)
        weights = scores.masked_fill(~present, -1e4).softmax(dim=0) * present
        # Scaled by the length, so that even weights leave the states as they are.
        return (states * (weights * present.sum(dim=0)).unsqueeze(-1)).amax(dim=0), weights


@dataclass(frozen=True, slots=True)
class Mentions:
    context: Tensor  # [T, M, size], with the mention itself in the middle and zeros for absent words
    present: Tensor  # [T, M]


@dataclass(frozen=True, slots=True)
class Entities:
    structure: Tensor  # [E, size], zero where missing
    identity: Tensor  # [E, size], zero where missing
    states: Tensor  # [T, E, units], from `read_descriptions`
    present: Tensor  # [T, E]


class SaEsf(nn.Module):
    def __init__(self, settings: TrainingSettings) -> None:
        super().__init__()
        size = settings.dimensions
        entity_size = settings.structure_dimensions + size + settings.description_units
        self.description_lstm = BiLSTM(size, 0, settings.description_units)
        self.description_attention = Attention(settings.description_units, size)
        self.context_lstm = BiLSTM(size, entity_size + size, settings.context_units)
        self.context_attention = Attention(settings.context_units, entity_size)
        self.similarity = nn.Sequential(
            nn.Linear(settings.context_units + entity_size, settings.hidden_units),
            nn.Tanh(),
            nn.Linear(settings.hidden_units, settings.hidden_units),
            nn.Tanh(),
            nn.Linear(settings.hidden_units, 1),
        )

    def read_descriptions(self, words: Tensor) -> Tensor:
        """States [T, E, units] of words [T, E, size]. No mention affects them, so callers cache them."""
        return self.description_lstm(words)

    def forward(
        self, mentions: Mentions, entities: Entities, mention_rows: Tensor, entity_rows: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The logit of each pair's similarity [P], and its attention over the context [T, P]."""
        mention_words = mentions.context[len(mentions.context) // 2].index_select(0, mention_rows)
        description, _ = self.description_attention(
            entities.states.index_select(1, entity_rows), entities.present[:, entity_rows], mention_words
        )
        entity = torch.cat(
            [entities.structure[entity_rows], entities.identity[entity_rows], description], dim=1
        )
        states = self.context_lstm(mentions.context, mention_rows, torch.cat([entity, mention_words], dim=1))
        mention, attention = self.context_attention(states, mentions.present[:, mention_rows], entity)
        return self.similarity(torch.cat([mention, entity], dim=1).float()).squeeze(1), attention
