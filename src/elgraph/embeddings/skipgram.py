"""The expanded sentences of SA-ESF, section 3.2, from which skip-gram learns words and entities jointly."""

from collections.abc import Iterator

import numpy as np

from elgraph.arrays import Flags, Ints, group_positions, ranges
from elgraph.embeddings.corpus import CorpusPart
from elgraph.embeddings.skipgram_training import LINE_END
from elgraph.embeddings.vocabulary import PADDING, RESERVED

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
