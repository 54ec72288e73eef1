"""The articles that training reads, with their links resolved, and which of them are held out."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from elgraph.arrays import Ints, mapped
from elgraph.embeddings.hashing import find, hash_strings
from elgraph.graph.rows import batches
from elgraph.wiki.words import Words, split_words

Share = tuple[float, float]  # of page positions; past 1 it goes on from 0
# In place of an entity: a title that has no page, and one that leads to a disambiguation page.
RED, AMBIGUOUS = -1, -2


@dataclass(frozen=True, slots=True)
class Page:
    title: str
    entity: int
    text: str
    anchors: list[str]
    targets: list[int]  # entities, RED or AMBIGUOUS
    starts: list[int]  # -1 for a link outside the running text

    def cut(self, characters: int) -> "Page":
        """Only the start of its text. Later links count as outside it."""
        ends = (start + len(anchor) for start, anchor in zip(self.starts, self.anchors, strict=True))
        starts = [start if end <= characters else -1 for start, end in zip(self.starts, ends, strict=True)]
        return replace(self, text=self.text[:characters], starts=starts)

    def text_links(self) -> list[tuple[int, int, int]]:
        """The start, end and target of each link in the running text, in order."""
        links = zip(self.starts, self.anchors, self.targets, strict=True)
        return sorted((start, start + len(anchor), to) for start, anchor, to in links if start >= 0)


@dataclass(frozen=True, slots=True)
class JoinedPages:
    """Many pages as one text. Positions count words."""

    words: Words
    page_starts: Ints
    links: Ints  # [links, 3]: first word, end, target

    @classmethod
    def of(cls, pages: list[Page], language: str) -> "JoinedPages":
        words = split_words("\n\n".join(page.text for page in pages), language)
        offsets = np.cumsum([0] + [len(page.text) + 2 for page in pages])[:-1]
        rows = [
            (offset + start, offset + end, entity)
            for page, offset in zip(pages, offsets.tolist(), strict=True)
            for start, end, entity in page.text_links()
        ]
        links = np.array(rows, np.int64).reshape(-1, 3)
        links[:, :2] = words.covering(links)
        return cls(words, np.searchsorted(words.starts, offsets), links[links[:, 1] > links[:, 0]])


def page_position(title: str) -> float:
    """A page's fixed place in [0, 1). A sample of pages is a range of these."""
    return zlib.crc32(title.encode()) / 2**32


def shard_files(shards: Path) -> list[Path]:
    return sorted(shards.glob("pages-*.parquet"))


def index_titles(tables: Path, work: Path) -> None:
    """Store title -> entity as sorted hashes, which all workers map instead of each holding a dictionary."""
    hashes, entities = [np.empty(0, np.uint64)], [np.empty(0, np.int32)]
    for batch in batches(tables, "titles"):
        hashes.append(hash_strings(batch["title"].to_pylist())[0])
        entities.append(batch["entity"].to_numpy())
    for batch in batches(tables, "other_titles"):
        hashes.append(hash_strings(batch["title"].to_pylist())[0])
        entities.append(np.full(len(batch), AMBIGUOUS, np.int32))
    joined = np.concatenate(hashes)
    order = np.argsort(joined)
    np.save(work / "title_hashes.npy", joined[order])
    np.save(work / "title_entities.npy", np.append(np.concatenate(entities)[order], np.int32(RED)))


def resolve_titles(titles: list[str], work: Path) -> list[int]:
    positions = find(mapped(work / "title_hashes.npy"), hash_strings(titles)[0])
    return mapped(work / "title_entities.npy")[positions].tolist()


def _articles(shard: Path, share: Share) -> pa.Table:
    table = pq.read_table(shard, columns=["title", "kind", "text", "anchors", "targets", "starts"])
    headers = zip(table["title"].to_pylist(), table["kind"].to_pylist(), strict=True)
    chosen = np.array(
        [
            kind == "article" and (page_position(title) - share[0]) % 1 < share[1] - share[0]
            for title, kind in headers
        ],
        bool,
    )
    return table.filter(chosen)


def write_sample(shard: Path, *, folder: Path, share: Share) -> None:
    """A shard of only these articles, for the stages that read few of a large wiki's."""
    pq.write_table(_articles(shard, share), folder / shard.name, compression="zstd", use_dictionary=False)


def read_pages(shard: Path, work: Path, share: Share) -> list[Page]:
    """The articles of a shard whose positions fall in `share`."""
    rows = _articles(shard, share).to_pylist()
    entities = iter(
        resolve_titles([title for row in rows for title in [row["title"], *row["targets"]]], work)
    )
    pages = [
        Page(
            row["title"],
            next(entities),
            row["text"],
            row["anchors"],
            [next(entities) for _ in row["targets"]],
            row["starts"],
        )
        for row in rows
    ]
    return [page for page in pages if page.entity >= 0]


def count_characters(shards: Path) -> int:
    """About how much running text the shards hold, from Parquet's footers."""
    total = 0
    for shard in shard_files(shards):
        metadata = pq.read_metadata(shard)
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            columns = map(group.column, range(group.num_columns))
            total += sum(
                column.total_uncompressed_size for column in columns if column.path_in_schema == "text"
            )
    return total
