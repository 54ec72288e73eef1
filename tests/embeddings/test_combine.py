import numpy as np
import pytest
import torch

from elgraph.embeddings.combine import CombinE
from elgraph.embeddings.combine_training import BoundedRowAdagrad, train_combine
from elgraph.progress import Progress


def random_model(dimensions):
    torch.manual_seed(0)
    model = CombinE(12, 3, dimensions, margin=1.0, negative_count=3, sparse=False).double()
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    return model


def train(heads, relations, tails, entities, *, seed=0, epochs=60):
    silent = Progress(enabled=False)
    return train_combine(
        heads, relations, tails, entities, 2, dimensions=16, epochs=epochs, seed=seed, progress=silent
    )


def communities(count=8, size=25, edges=2000):
    """Random edges that stay within communities of consecutive ids."""
    random = np.random.default_rng(0)
    heads = random.integers(count * size, size=edges, dtype=np.int32)
    tails = heads // size * size + random.integers(size, size=edges, dtype=np.int32)
    return heads, random.integers(2, size=edges, dtype=np.uint8), tails


def test_score_is_equation_14():
    model = random_model(8)
    (h_p, h_m), (t_p, t_m) = model.node_emb.weight[4].chunk(2), model.node_emb.weight[7].chunk(2)
    r_p, r_m = model.rel_emb.weight[2].chunk(2)
    expected = (h_p + t_p - r_p).norm() ** 2 + (h_m - t_m - r_m).norm() ** 2
    torch.testing.assert_close(model(torch.tensor(4), torch.tensor(2), torch.tensor(7)), -expected)


@pytest.mark.parametrize(("size", "dimensions"), [(1, 4), (7, 5), (64, 8)])
def test_closed_form_gradients_equal_autograd(size, dimensions):
    model = random_model(dimensions)
    heads, relations, tails = (
        torch.randint(12, (size,)),
        torch.randint(3, (size,)),
        torch.randint(12, (size,)),
    )
    negatives = torch.randint(12, (3,))
    (model.loss(heads, relations, tails, negatives) * size / 2).backward()

    ids, entity_rows, relation_rows = model.gradients(heads, relations, tails, negatives)

    for table, index, rows in ((model.node_emb, ids, entity_rows), (model.rel_emb, relations, relation_rows)):
        assert table.weight.grad.any()
        torch.testing.assert_close(
            torch.zeros_like(table.weight).index_add(0, index, rows), table.weight.grad
        )


def test_negatives_are_heads_and_tails_of_the_batch():
    model, heads, tails = CombinE(100, 1, 4, negative_count=6), torch.arange(10), torch.arange(50, 60)
    assert model.sample_negatives(heads, tails).tolist() == [0, 1, 2, 57, 58, 59]


@pytest.mark.parametrize("spare_rows", [0, 5])
def test_optimiser_sums_repeats_bounds_rows_and_leaves_the_rest(spare_rows):
    weight = torch.tensor([[0.0, 0.0], [0.5, 0.5], [0.9, 0.0]] + [[0.0, 0.0]] * spare_rows)
    gradients = torch.tensor([[3.0, 0.0], [-1.0, 0.0], [0.0, 4.0]])
    BoundedRowAdagrad(weight, bound=1.0).step(torch.tensor([0, 2, 0]), gradients, learning_rate=0.5)
    torch.testing.assert_close(weight[:3], torch.tensor([[-0.3, -0.4], [0.5, 0.5], [1.0, 0.0]]))


def test_nearest_neighbours_share_a_community_and_isolated_entities_have_no_vector():
    vectors = train(*communities(), entities=203)
    assert not vectors[200:].any()
    assert np.linalg.norm(vectors, axis=1).max() <= 1.0001
    similarity = vectors[:200] @ vectors[:200].T - 9 * np.eye(200)
    assert np.mean(similarity.argmax(axis=1) // 25 == np.arange(200) // 25) > 0.95


def test_the_seed_alone_decides_the_vectors():
    state = torch.get_rng_state()
    first, again, other = (train(*communities(), entities=200, seed=seed, epochs=2) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)
    assert torch.equal(state, torch.get_rng_state())


def test_a_graph_without_edges_gives_zeros():
    nothing = np.array([], np.int32)
    assert np.array_equal(train(nothing, nothing, nothing, entities=3), np.zeros((3, 16)))
