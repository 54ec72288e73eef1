"""Trains skip-gram with gensim from a file, the only way in which it does not hold the interpreter lock."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from elgraph.arrays import Floats, Ints, unit
from elgraph.embeddings.vocabulary import PADDING
from elgraph.executor import worker_in, worker_steps

if TYPE_CHECKING:
    from gensim.models import Word2Vec

LINE_END = PADDING
_FIRST_RATE = 0.05
# A thread reads 10,000 words at a time, at one rate, and finishes them even past the end of its share.
_LEAST_WORDS_PER_THREAD = 100_000
# On Windows gensim cannot open a path that is not ASCII, and then loops until memory ends. So it runs in a
# worker process whose working directory holds these.
_SENTENCES, _VECTORS = "sentences.txt", "skipgram.npy"


def train_skipgram(
    streams: Iterable[Ints],
    token_count: int,
    scratch: Path,
    *,
    dimensions: int,
    epochs: int,
    workers: int,
    after_epoch: Callable[[], None],
) -> Floats:
    """A unit vector for each token, and a zero vector for those that never occur. `scratch` is a folder."""
    vectors = np.zeros((token_count, dimensions), np.float32)
    with worker_in(scratch) as worker:
        worker.submit(_import_gensim)  # while the file is written
        counts = write_sentences(streams, token_count, scratch / _SENTENCES)
        if np.count_nonzero(counts) > 1:
            for _ in worker_steps(worker, partial(_train_and_save, counts, dimensions, epochs, workers)):
                after_epoch()
            vectors[counts > 0] = np.load(scratch / _VECTORS)
            (scratch / _VECTORS).unlink()
    (scratch / _SENTENCES).unlink()
    return vectors


def write_sentences(streams: Iterable[Ints], token_count: int, path: Path) -> Ints:
    """Returns how often each token occurs."""
    names = np.array(["\n", *(f"{name} " for name in _names(range(1, token_count)))], "S")
    counts = np.zeros(token_count, np.int64)
    with path.open("wb") as file:
        for stream in streams:
            np.add.at(counts, stream, 1)
            file.write(names[stream].tobytes().replace(b"\0", b""))
    counts[LINE_END] = 0
    return counts


def train_epochs(model: "Word2Vec", sentences: str, word_count: int, epochs: int) -> Iterator[None]:
    """Yields after each epoch. The rate falls in one straight line, with any number of threads."""
    model.workers = max(1, min(model.workers, word_count // _LEAST_WORDS_PER_THREAD))
    # A few epochs leave rare tokens short of training, and a fall to zero gives worse vectors.
    for start, end in pairwise(np.linspace(_FIRST_RATE, _FIRST_RATE / (2 * epochs), epochs + 1).tolist()):
        # Each thread lowers the rate by its own words over those of the whole file, so each of n threads
        # gets only 1/n of the way. Aim n times as far.
        model.alpha, model.min_alpha = start, start - model.workers * (start - end)
        model.train(corpus_file=sentences, total_words=word_count, epochs=1)
        yield


def _train_and_save(counts: Ints, dimensions: int, epochs: int, threads: int) -> Iterator[None]:
    from gensim.models import Word2Vec

    model = Word2Vec(
        sg=1,
        negative=3,
        vector_size=dimensions,
        window=5,
        min_count=1,
        sample=1e-4,
        alpha=_FIRST_RATE,
        workers=threads,
    )
    seen = np.flatnonzero(counts)
    names = _names(seen.tolist())
    model.build_vocab_from_freq(dict(zip(names, counts[seen].tolist(), strict=True)))
    yield from train_epochs(model, _SENTENCES, int(counts.sum()), epochs)
    rows = [model.wv.key_to_index[name] for name in names]
    # Input vectors are alike for tokens that can replace each other; adding the context vectors also
    # draws together tokens that occur together, which is what matches an entity to a text.
    joint = model.wv.vectors[rows] + model.syn1neg[rows]
    np.save(_VECTORS, unit(joint - joint.mean(axis=0)))


def _import_gensim() -> None:
    import gensim.models  # noqa: F401


def _names(tokens: Iterable[int]) -> list[str]:
    return [f"{token:x}" for token in tokens]
