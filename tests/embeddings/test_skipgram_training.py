import sys
from pathlib import Path

import numpy as np
import pytest
from gensim.models import Word2Vec

from elgraph.embeddings.skipgram_training import LINE_END, train_epochs, train_skipgram, write_sentences


def train(stream, folder, after_epoch=lambda: None):
    return train_skipgram([stream], 103, folder, dimensions=8, epochs=3, workers=1, after_epoch=after_epoch)


def as_lines(sentences):
    return np.pad(sentences, ((0, 0), (1, 0)), constant_values=LINE_END).ravel()


def test_tokens_of_one_topic_come_out_alike_and_the_same_again_in_a_folder_of_any_name(tmp_path):
    rng = np.random.default_rng(0)
    stream = as_lines(2 + rng.integers(50, size=(20_000, 12)) + 50 * rng.integers(2, size=(20_000, 1)))
    vectors = train(stream, tmp_path)
    alike = vectors[2:102] @ vectors[2:102].T
    assert alike[:50, :50].mean() > 0.5 > 0 > alike[:50, 50:].mean()
    assert not vectors[102].any()

    # On Linux it takes a name that is not UTF-8 to stop gensim.
    folder = tmp_path / ("Jos\udce9" if sys.platform == "linux" else "José")
    folder.mkdir()
    here, during = Path.cwd(), []
    assert np.array_equal(train(stream, folder, lambda: during.append(Path.cwd())), vectors)
    assert during == [here] * 3
    assert not any(folder.iterdir())


def test_a_line_past_gensims_sentence_limit_is_trained_beyond_it(tmp_path):
    rng = np.random.default_rng(0)
    # Only after the first 10,000 words do tokens 3 to 102 occur, in two topics.
    topics = 3 + rng.integers(50, size=(400, 500)) + 50 * rng.integers(2, size=(400, 1))
    vectors = train(
        np.concatenate([[LINE_END], np.full(10_000, 2), topics.ravel(), [LINE_END, 2, 2]]), tmp_path
    )
    alike = vectors[3:] @ vectors[3:].T
    assert alike[:50, :50].mean() > 0.5 > 0 > alike[:50, 50:].mean()


def observed_rates(folder, words, threads, epochs):
    """The rate at which gensim trains 400 evenly spread places of a text, as [epochs, places].

    Each place has two unique tokens. If input vectors are 1 and context vectors 0, one update leaves
    half the rate in the first token's context vector. The filler is said to be so frequent that it is
    always dropped from the text, and always drawn as the negative.
    """
    filler, tokens = 0x100, 0x101 + np.arange(800).reshape(400, 2)
    text = np.pad(tokens, ((0, 0), (0, words // 400 - 2)), constant_values=filler)
    write_sentences([as_lines(text)], tokens.max() + 1, folder / "text")
    model = Word2Vec(sg=1, vector_size=1, min_count=1, sample=1e-18, alpha=0.05, workers=threads)
    model.build_vocab_from_freq({f"{filler:x}": 10**18} | {f"{token:x}": 1 for token in tokens.ravel()})
    rows = [model.wv.key_to_index[f"{token:x}"] for token in tokens[:, 0]]
    steps, rates = train_epochs(model, str(folder / "text"), words, epochs), []
    for _ in range(epochs):
        model.wv.vectors[:], model.syn1neg[:] = 1, 0
        next(steps)
        rates.append(2 * model.syn1neg[rows, 0])
    return np.array(rates)


@pytest.mark.parametrize("threads", [1, 2, 8])
@pytest.mark.parametrize(("epochs", "last_rate"), [(1, 0.025), (3, 0.0083)])
def test_the_rate_falls_in_the_same_line_with_any_number_of_threads(tmp_path, threads, epochs, last_rate):
    rates = observed_rates(tmp_path, 1_600_000, threads, epochs).reshape(epochs, threads, -1)
    places = rates.shape[2]
    line = np.linspace(0.05, last_rate, epochs * places).reshape(epochs, 1, places)
    # The rate moves once a batch, and the start of a share also gets the last batch of the thread before.
    assert np.abs(rates - line)[:, :, places // 10 :].max() < 0.002


def test_many_threads_do_not_go_over_a_short_text_many_times(tmp_path):
    assert np.array_equal(observed_rates(tmp_path, 40_000, 16, 3), observed_rates(tmp_path, 40_000, 1, 3))
