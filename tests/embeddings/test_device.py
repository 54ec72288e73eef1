import numpy as np
import pytest
import torch

from elgraph.embeddings.combine_training import train_combine
from elgraph.embeddings.device import training_device
from elgraph.progress import Progress

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="needs CUDA calls to fail")


def test_without_a_gpu_there_is_no_note(capsys):
    assert training_device(Progress()).type == "cpu"
    assert not capsys.readouterr().err


def test_a_gpu_that_is_counted_but_fails_gives_the_cpus_vectors_and_a_note(monkeypatch, capsys):
    def train():
        heads, relations, tails = np.array([[0, 1, 2], [0, 0, 0], [1, 2, 0]])
        return train_combine(
            heads, relations, tails, 3, 1, dimensions=4, epochs=2, seed=0, progress=Progress()
        )

    expected = train()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert np.array_equal(train(), expected)
    assert "Training on the CPU, as torch cannot use the GPU: " in capsys.readouterr().err


def test_a_gpu_that_computes_is_chosen(monkeypatch):
    ones = torch.ones
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", lambda *shape, device: ones(*shape))
    assert training_device(Progress()).type == "cuda"
