"""The training pages as arrays of word ids with their links, and the vocabulary counted from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from elgraph.arrays import Flags, Ints
from elgraph.embeddings.pages import JoinedPages, Share, read_pages
from elgraph.embeddings.vocabulary import RESERVED, Vocabulary
from elgraph.wiki.tables_database import open_database
from elgraph.wiki.words import DOT, NUMBER, SPACE, STOP

_COUNTS = ["total", "inside", "capitalised", "before_capital"]


@dataclass(frozen=True, slots=True)
class CorpusPart:
    """One shard's words, without numbers. Positions count words."""

    ids: Ints
    sentence_starts: Flags
    page_starts: Ints
    page_entities: Ints
    links: Ints  # [links, 3]: first word, end, entity

    @property
    def link_pages(self) -> Ints:
        return np.searchsorted(self.page_starts, self.links[:, 0], side="right") - 1


def write_part(shard: Path, *, work: Path, share: Share, language: str) -> None:
    """Split a shard into words. Their ids are the shard's own until the vocabulary is known."""
    pages = read_pages(shard, work, share)
    joined = JoinedPages.of(pages, language)
    words = joined.words
    kept = words.shapes != NUMBER
    inside = ~words.opens_sentence
    capitalised = inside & words.capitalised
    before_capital = capitalised & np.roll(words.capitalised & (words.gaps == SPACE), -1)
    counts = [
        np.bincount(words.key_index[kept & chosen], minlength=len(words.keys))
        for chosen in (kept, inside, capitalised, before_capital)
    ]
    table = pa.table({"word": pa.array(words.keys, pa.string()), **dict(zip(_COUNTS, counts, strict=True))})
    pq.write_table(table, work / f"{shard.stem}.words.parquet", compression="zstd")

    position = np.concatenate([[0], np.cumsum(kept)])
    links = np.column_stack([position[joined.links[:, :2]], joined.links[:, 2]])
    sentences = np.cumsum((words.gaps >= STOP) | (words.gaps == DOT))[kept]
    np.savez(
        work / f"{shard.stem}.corpus.npz",
        ids=words.key_index[kept],
        sentence_starts=np.diff(sentences, prepend=-1) > 0,
        page_starts=position[joined.page_starts],
        page_entities=np.array([page.entity for page in pages], np.int64),
        links=links[(links[:, 1] > links[:, 0]) & (links[:, 2] >= 0)].astype(np.int32),
    )


def count_vocabulary(work: Path, language: str, *, min_count: int, size: int) -> Vocabulary:
    sums = ", ".join(f"sum({name})::BIGINT AS {name}" for name in _COUNTS)
    with open_database(work / "spill", None) as database:
        columns = database.columns(
            f"SELECT word, {sums} FROM read_parquet(?) WHERE word <> '' GROUP BY word "
            "HAVING sum(total) >= ? ORDER BY sum(total) DESC, word LIMIT ?",
            [str(path) for path in work.glob("*.words.parquet")],
            min_count,
            size,
        )
    counts: NDArray[np.int64] = np.column_stack([columns[name] for name in _COUNTS]).astype(np.int64)
    return Vocabulary.of(language, columns["word"].tolist(), np.pad(counts, ((RESERVED, 0), (0, 0))))


def read_parts(work: Path, vocabulary: Vocabulary) -> Iterator[CorpusPart]:
    """The corpus in a fixed shuffled order, since dumps put their most important pages first."""
    paths = sorted(work.glob("*.corpus.npz"))
    for index in np.random.default_rng(0).permutation(len(paths)):
        keys = pq.read_table(str(paths[index]).removesuffix("corpus.npz") + "words.parquet", columns=["word"])
        with np.load(paths[index]) as stored:
            arrays = dict(stored)
        arrays["links"] = arrays["links"].astype(np.int64)
        arrays["ids"] = vocabulary.key_ids(keys["word"].to_pylist())[arrays["ids"]]
        yield CorpusPart(**arrays)
