"""Milne-Witten relatedness, from the in-link sets that the graph stores on its entities.

    SR(x, y) = 1 - (log max(|X|, |Y|) - log |X ∩ Y|) / (log |W| - log min(|X|, |Y|)),  clipped to [0, 1]

A set holds the hashed ids of the linking pages. Of a hub's it holds only the smallest, an even sample, so
that no query walks a million links; overlaps are then scaled up from the range of hashes that both cover.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from elgraph.arrays import Flags, Floats, ranges
from elgraph.graph.queries import Entity
from elgraph.wiki.inlinks import hash_pages

_BORROWED_INLINKS = 64
_LINK = np.dtype([("entity", "<u4"), ("page", "<u4")])  # As one number, it sorts by page.


def milne_witten(
    entities: Sequence[Entity], article_count: int, without: Sequence[int] = ()
) -> tuple[Floats, Flags]:
    """The relatedness of all pairs, and whether the row's page links to the column's entity.

    The links of the pages in `without` are left out.
    """
    count = len(entities)
    stored = np.array([len(entity.inlinks) // 4 for entity in entities])
    sizes = np.array([entity.inlink_count for entity in entities], np.float32)
    pages = np.frombuffer(b"".join([entity.inlinks for entity in entities]), "<u4")
    coverage = np.ones(count, np.float32)
    if (sampled := sizes > stored).any():
        coverage[sampled] = pages[np.cumsum(stored)[sampled] - 1] / 2**32

    links = np.empty(len(pages), _LINK)
    links["page"], links["entity"] = pages, np.arange(count, dtype=np.uint32).repeat(stored)
    if without:
        dropped = np.isin(pages, hash_pages(without))
        sizes -= np.bincount(links["entity"][dropped], minlength=count)
        links = links[~dropped]
    numbers = links.view("<u8")
    numbers.sort()
    shared = _shared_pages(links, count) / np.minimum.outer(coverage, coverage)

    logs = np.log(np.maximum(sizes, 1))
    spread = np.maximum(np.log(max(article_count, 2)) - np.minimum.outer(logs, logs), 1e-6)
    distance = (np.maximum.outer(logs, logs) - np.log(np.maximum(shared, 1))) / spread
    relatedness = (np.clip(1 - distance, 0, 1) * (shared > 0)).astype(np.float32)
    np.fill_diagonal(relatedness, 1)

    their_pages = hash_pages([entity.id for entity in entities]).astype("<u8") << 32
    rows, positions = ranges(numbers.searchsorted(their_pages), numbers.searchsorted(their_pages + count))
    linked = np.zeros((count, count), bool)
    linked[rows, links["entity"][positions]] = True
    return relatedness, linked


def _shared_pages(links: NDArray[Any], count: int) -> Floats:
    """|X ∩ Y| for all pairs of different entities. Most pages link to only one, and are left out first."""
    is_repeat = np.zeros(len(links) + 1, bool)
    is_repeat[1:-1] = links["page"][1:] == links["page"][:-1]
    if not len(kept := (is_repeat[:-1] | is_repeat[1:]).nonzero()[0]):
        return np.zeros((count, count), np.float32)
    bounds = np.append((~is_repeat[kept]).nonzero()[0], len(kept)).astype(np.int32)
    cells = np.ones(len(kept), np.float32), links["entity"][kept].astype(np.int32), bounds
    by_page = sparse.csr_array(cells, (len(bounds) - 1, count))
    return (by_page.T @ by_page).toarray()


def borrowed_inlinks(neighbours: Sequence[Entity]) -> bytes:
    """An in-link set for an entity that no page links to: a sample of the sets of those that it links to."""
    samples = [np.frombuffer(entity.inlinks, "<u4")[:_BORROWED_INLINKS] for entity in neighbours]
    pages = np.concatenate([hash_pages([entity.id for entity in neighbours]), *samples])
    return np.unique(pages).astype("<u4").tobytes()
