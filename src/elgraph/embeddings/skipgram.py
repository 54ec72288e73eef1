"""Joint word and entity vectors: skip-gram on the expanded sentences of SA-ESF, section 3.2."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from elgraph.arrays import Flags, Floats, Ints, group_positions, ranges, unit
from elgraph.embeddings.corpus import CorpusPart
from elgraph.embeddings.vocabulary import PADDING, RESERVED

LINE_END = PADDING
_LINKS_PER_PAGE_TOKEN = 5


def expanded_sentences(part: CorpusPart, entity_tokens: Ints, rng: np.random.Generator) -> Iterator[Ints]:
    """Token streams, each sentence led by LINE_END. `entity_tokens` is -1 for entities that get no vector.

    The paper's four forms: the text; sentences with some anchors as entities; with all of them; and
    entities alone. The last also holds the page's own entity, which pairs it with the pages it links to.
    """
    tokens = entity_tokens[part.links[:, 2]]
    known = tokens >= 0
    sentence = np.cumsum(part.sentence_starts, dtype=np.int64)
    yield _with_line_ends(part.ids, sentence, part.ids >= RESERVED)

    link_sentence = sentence[part.links[:, 0]]
    shares_sentence = np.bincount(link_sentence, known)[link_sentence] > 1
    for chosen in (known & shares_sentence & (rng.random(len(known)) < 0.4), known):
        yield _with_entities(part, sentence, part.links[chosen], tokens[chosen])

    pages, tokens = part.link_pages[known], tokens[known]
    slots = np.flatnonzero(group_positions(pages) % _LINKS_PER_PAGE_TOKEN == 0)
    listed = np.insert(tokens, slots, entity_tokens[part.page_entities[pages[slots]]])
    yield _with_line_ends(listed, np.insert(pages, slots, pages[slots]), listed >= 0)


def _with_entities(part: CorpusPart, sentence: Ints, links: Ints, tokens: Ints) -> Ints:
    ids = part.ids.copy()
    ids[ranges(links[:, 0], links[:, 1])[1]] = PADDING
    ids[links[:, 0]] = tokens
    return _with_line_ends(ids, sentence, (ids >= RESERVED) & np.isin(sentence, sentence[links[:, 0]]))


def _with_line_ends(tokens: Ints, lines: Ints, kept: Flags) -> Ints:
    return np.insert(tokens[kept], np.flatnonzero(np.diff(lines[kept], prepend=-1)), LINE_END)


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
    """A unit vector for each token, and a zero vector for those that never occur."""
    from gensim.models import Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec

    class Reporter(CallbackAny2Vec):
        def on_epoch_end(self, model: Word2Vec) -> None:
            after_epoch()

    names = np.array(["\n", *(f"{token:x}" for token in range(1, token_count))], object)
    counts = np.zeros(token_count, np.int64)
    # Only from a file does gensim train without holding the interpreter lock.
    with scratch.open("w", encoding="ascii") as file:
        for stream in streams:
            counts += np.bincount(stream, minlength=token_count)
            file.write(" ".join(names[stream].tolist()))
    counts[LINE_END] = 0
    seen = np.flatnonzero(counts)
    vectors = np.zeros((token_count, dimensions), np.float32)
    if len(seen) > 1:
        model = Word2Vec(
            sg=1, vector_size=dimensions, window=5, min_count=1, sample=1e-4, alpha=0.05, workers=workers
        )
        model.build_vocab_from_freq(dict(zip(names[seen], counts[seen].tolist(), strict=True)))
        model.train(
            corpus_file=str(scratch), total_words=int(counts.sum()), epochs=epochs, callbacks=[Reporter()]
        )
        rows = [model.wv.key_to_index[name] for name in names[seen]]
        # Input vectors are alike for tokens that can replace each other; adding the context vectors also
        # draws together tokens that occur together, which is what matches an entity to a text.
        joint = model.wv.vectors[rows] + model.syn1neg[rows]
        vectors[seen] = unit(joint - joint.mean(axis=0))
    scratch.unlink()
    return vectors
