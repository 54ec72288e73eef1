"""The factored network against the paper's equations, run pair by pair with torch.nn.LSTM."""

import pytest
import torch

from elgraph.linker.ranking.sa_esf_bilstm import Entities, Mentions, SaEsf
from elgraph.linker.settings import TrainingSettings

SMALL = TrainingSettings(
    dimensions=6, structure_dimensions=4, context_units=5, description_units=3, hidden_units=7
)
MENTION_ROWS, ENTITY_ROWS = torch.tensor([0, 0, 0, 1, 1]), torch.tensor([0, 1, 2, 2, 0])


def plain_states(ours, inputs):
    lstm = torch.nn.LSTM(inputs.shape[1], ours.units, bidirectional=True)
    weights = torch.cat([ours.words.weight] + ([ours.constant.weight] if ours.constant else []), dim=1)
    torch_order = torch.arange(4 * ours.units).view(4, -1)[[0, 1, 3, 2]].ravel()
    for direction, suffix in enumerate(("l0", "l0_reverse")):
        getattr(lstm, f"weight_ih_{suffix}").data = weights.chunk(2)[direction][torch_order]
        getattr(lstm, f"bias_ih_{suffix}").data = ours.words.bias.chunk(2)[direction][torch_order]
        getattr(lstm, f"weight_hh_{suffix}").data = ours.recurrent[direction].T[torch_order]
        getattr(lstm, f"bias_hh_{suffix}").data.zero_()
    return ours.output(lstm(inputs)[0]).tanh()


def plain_pool(attention, states, target):
    weights = attention.score((attention.states(states) + attention.target(target)).tanh()).softmax(dim=0)
    return (states * weights * len(states)).amax(dim=0)


def plain_logit(network, context, description, structure, identity):
    mention_words = context[len(context) // 2]
    states = plain_states(network.description_lstm, description)
    entity = torch.cat(
        [structure, identity, plain_pool(network.description_attention, states, mention_words)]
    )
    inputs = torch.cat([context, torch.cat([entity, mention_words]).expand(len(context), -1)], dim=1)
    mention = plain_pool(network.context_attention, plain_states(network.context_lstm, inputs), entity)
    return network.similarity(torch.cat([mention, entity]))


def example(seed):
    generator = torch.Generator().manual_seed(seed)
    shapes = ((7, 2, 6), (9, 3, 6), (3, 4), (3, 6))
    return [2 * torch.randn(shape, generator=generator) for shape in shapes]


def run(network, contexts, descriptions, structures, identities, *, described=True):
    present = torch.full(descriptions.shape[:2], described)
    entities = Entities(structures, identities, network.read_descriptions(descriptions), present)
    return network(
        Mentions(contexts, torch.ones(7, 2, dtype=torch.bool)), entities, MENTION_ROWS, ENTITY_ROWS
    )


def new_network(seed=0):
    torch.manual_seed(seed)
    return SaEsf(SMALL)


@pytest.mark.parametrize("seed", range(3))
@torch.no_grad()
def test_scores_equal_the_plain_network(seed):
    network = new_network(seed)
    contexts, descriptions, structures, identities = example(seed)
    expected = [
        plain_logit(network, contexts[:, m], descriptions[:, e], structures[e], identities[e])
        for m, e in zip(MENTION_ROWS, ENTITY_ROWS, strict=True)
    ]
    torch.testing.assert_close(run(network, *example(seed))[0], torch.cat(expected))


@torch.no_grad()
def test_attention_weights_change_with_the_target():
    attention = new_network().context_attention
    states, present = torch.randn(7, 1, 5).expand(-1, 2, -1), torch.ones(7, 2, dtype=torch.bool)
    weights = attention(states, present, 3 * torch.randn(2, 13))[1]
    torch.testing.assert_close(weights.sum(dim=0), torch.ones(2))
    assert (weights[:, 0] - weights[:, 1]).abs().max() > 1e-3


@torch.no_grad()
def test_a_missing_description_has_no_effect_on_the_score():
    network, (contexts, descriptions, *vectors) = new_network(), example(0)
    scores = [run(network, contexts, d, *vectors, described=False)[0] for d in (descriptions, -descriptions)]
    torch.testing.assert_close(*scores)


@pytest.mark.parametrize("part", range(4), ids=["context", "description", "structure", "identity"])
@torch.no_grad()
def test_each_input_changes_the_scores(part):
    network, changed = new_network(), example(0)
    changed[part] = example(1)[part]
    assert (run(network, *example(0))[0] != run(network, *changed)[0]).all()


def test_every_weight_is_trained():
    network = new_network()
    run(network, *example(0))[0].sum().backward()
    assert all(parameter.grad.abs().sum() > 0 for parameter in network.parameters())
