"""A build's tables as batches of nodes and relationships, for both ways of loading. Memory stays flat."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

ENTITY_PROPERTIES = ["id", "title", "description", "qid", "has_page", "inlink_count"]


def row_count(tables: Path, name: str) -> int:
    return pq.read_metadata(tables / f"{name}.parquet").num_rows


def article_count(tables: Path) -> int:
    return pc.sum(pq.read_table(tables / "entities.parquet", columns=["has_page"])[0]).as_py() or 0


def batches(
    tables: Path, name: str, size: int = 50_000, columns: list[str] | None = None
) -> Iterator[pa.Table]:
    with pq.ParquetFile(tables / f"{name}.parquet", pre_buffer=False) as file:
        for batch in file.iter_batches(size, columns=columns, use_threads=False):
            yield pa.table(batch)


def names(tables: Path, size: int) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Name nodes (key, count) with their rows of refers_to, where `name` is the node's row."""
    for rows in whole_runs(batches(tables, "refers_to", size, ["key", "entity", "count", "via"]), "key"):
        runs = pc.run_end_encode(rows["key"].combine_chunks())
        bounds = np.concatenate([[0], runs.run_ends.to_numpy()])
        counts = np.add.reduceat(rows["count"].to_numpy(), bounds[:-1], dtype=np.int32)
        name = pa.array(np.repeat(np.arange(len(runs.values)), np.diff(bounds)))
        yield (
            pa.table({"key": runs.values, "count": counts}),
            rows.drop_columns("key").append_column("name", name),
        )


def whole_runs(sorted_batches: Iterator[pa.Table], column: str) -> Iterator[pa.Table]:
    """The same rows, cut so that no value of `column` is in two batches."""
    held = None
    for batch in sorted_batches:
        rows = batch if held is None else pa.concat_tables([held, batch])
        if cut := pc.index(rows[column], rows[column][-1]).as_py():
            yield rows.slice(0, cut)
        held = rows.slice(cut)
    if held is not None:
        yield held
