"""Speed of the SA-ESF scorer at the paper's sizes, beside the same network on torch.nn.LSTM.

The plain form treats each (mention, candidate) pair as a whole example, in batches: it reads the description
and the context `[word, entity, mention]` anew for every pair. Words and weights are random.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import torch
from measure import machine, print_table
from torch import Tensor, nn

from elgraph.linker.ranking.sa_esf_bilstm import Attention, BiLSTM, SaEsf
from elgraph.linker.ranking.scorer import Scorer, ScorerInputs
from elgraph.linker.settings import TrainingSettings

VOCABULARY = 20_000
PLAIN_BATCH = 128


@dataclass(frozen=True)
class RandomInputs(ScorerInputs):
    """Tables in place of a knowledge base, so that only the scorer is timed."""

    contexts: np.ndarray
    descriptions: np.ndarray
    structures: np.ndarray
    identities: np.ndarray

    @classmethod
    def draw(cls, settings: TrainingSettings, mentions: int, entities: int) -> "RandomInputs":
        random = np.random.default_rng(0)

        def vectors(count: int, size: int) -> np.ndarray:
            return random.standard_normal((count, size), np.float32) / size**0.5

        return cls(
            words=SimpleNamespace(vectors=vectors(VOCABULARY, settings.dimensions)),
            entities=None,
            settings=settings,
            contexts=random.integers(2, VOCABULARY, (mentions, 2 * settings.context_words + 2)),
            descriptions=random.integers(2, VOCABULARY, (entities, settings.description_words)),
            structures=vectors(entities, settings.structure_dimensions),
            identities=vectors(entities, settings.dimensions),
        )

    def mention_words(self, batch):
        return self.contexts

    def description_words(self, ids):
        return self.descriptions[ids]

    def entity_vectors(self, ids, device=None):
        return self._scaled(self.structures[ids], device), self._scaled(self.identities[ids], device)


def plain_lstm(ours: BiLSTM) -> Callable[[Tensor], Tensor]:
    inputs = torch.cat([layer.weight for layer in (ours.words, ours.constant) if layer], dim=1)
    lstm = nn.LSTM(inputs.shape[1], ours.units, bidirectional=True)
    for way, suffix in enumerate(("l0", "l0_reverse")):
        weights = {
            "weight_ih": inputs.chunk(2)[way],
            "weight_hh": ours.recurrent[way].T,
            "bias_ih": ours.words.bias.chunk(2)[way],
            "bias_hh": torch.zeros(4 * ours.units),
        }
        for name, weight in weights.items():
            opening, keeping, showing, cell = weight.chunk(4)
            getattr(lstm, f"{name}_{suffix}").copy_(torch.cat([opening, keeping, cell, showing]))
    return lambda sequence: ours.output(lstm(sequence)[0]).tanh()


def plain_attention(layer: Attention, states: Tensor, target: Tensor) -> Tensor:
    weights = layer.score((layer.states(states) + layer.target(target)).tanh()).softmax(dim=0)
    return (states * weights * len(states)).amax(dim=0)


def plain_scorer(network: SaEsf, inputs: RandomInputs) -> Callable[[np.ndarray], np.ndarray]:
    description_lstm, context_lstm = plain_lstm(network.description_lstm), plain_lstm(network.context_lstm)

    def score(pairs: np.ndarray) -> Tensor:
        mentions, entities = pairs.T
        context = inputs.mentions(inputs.contexts[mentions]).context
        mention_words = context[len(context) // 2]
        states = description_lstm(inputs.embed(inputs.descriptions[entities])[0])
        description = plain_attention(network.description_attention, states, mention_words)
        entity = torch.cat([*inputs.entity_vectors(entities), description], dim=1)
        constant = torch.cat([entity, mention_words], dim=1).expand(len(context), -1, -1)
        states = context_lstm(torch.cat([context, constant], dim=2))
        mention = plain_attention(network.context_attention, states, entity)
        return network.similarity(torch.cat([mention, entity], dim=1))[:, 0]

    return lambda pairs: torch.cat(
        [score(pairs[start : start + PLAIN_BATCH]) for start in range(0, len(pairs), PLAIN_BATCH)]
    ).numpy()


def timed(score: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    start = time.perf_counter()
    logits = score()
    return time.perf_counter() - start, 1 / (1 + np.exp(-logits))


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="paper")
    parser.add_argument("--mentions", type=int, default=256)
    parser.add_argument("--entities", type=int, default=512, help="how many the candidates are drawn from")
    parser.add_argument("--repeats", type=int, default=3, help="the best run counts")
    options = parser.parse_args()
    settings = TrainingSettings.preset(options.preset)
    inputs = RandomInputs.draw(settings, options.mentions, options.entities)
    mentions = np.arange(options.mentions).repeat(settings.shortlist)
    entities = np.random.default_rng(0).integers(options.entities, size=len(mentions))
    pairs = np.column_stack([mentions, entities])

    torch.manual_seed(0)
    network = SaEsf(settings).eval()
    plain = plain_scorer(network, inputs)
    # Untrained, every score is near 0.5 and any two forms would agree. Spread the logits as training does.
    logits, last = plain(pairs[:PLAIN_BATCH]), network.similarity[-1]
    last.bias.sub_(float(logits.mean()))
    for parameter in last.parameters():
        parameter.mul_(2 / float(logits.std()))

    def run_all() -> list[tuple[float, np.ndarray]]:
        scorer = Scorer(network, inputs)
        ours = (timed(lambda: scorer.score(None, mentions, entities)[0]) for _ in range(2))
        return [timed(lambda: plain(pairs)), *ours]

    runs = [run_all() for _ in range(options.repeats)]
    seconds = np.min([[taken for taken, _ in run] for run in runs], axis=0)
    names = [
        "torch.nn.LSTM, pair by pair",
        "elgraph, descriptions not cached",
        "elgraph, descriptions cached",
    ]
    print(f"{machine()}; {len(pairs)} pairs, {len(set(entities))} entities, preset {options.preset}")
    print_table(
        ["Form", "Pairs a second", "Speed-up", "Largest difference in score"],
        [
            [
                name,
                f"{len(pairs) / taken:,.0f}",
                f"{seconds[0] / taken:.1f}×",
                f"{abs(scores - runs[0][0][1]).max():.4f}",
            ]
            for name, taken, (_, scores) in zip(names, seconds, runs[0], strict=True)
        ],
    )


if __name__ == "__main__":
    main()
