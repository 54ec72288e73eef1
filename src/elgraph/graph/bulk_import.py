"""Loading our server: the tables rewritten as the Parquet files that Neo4j's bulk importer reads."""

import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from elgraph.graph import blocks, rows
from elgraph.graph.kinds import KINDS
from elgraph.graph.schema import node_marks
from elgraph.graph.server.local_server import LocalServer
from elgraph.home import Build

_BATCH = 100_000
_INLINKS_BATCH = 20_000  # An entity's are up to 33 kB.
_FEW_VALUES = ("via", "relation", "count")


def import_tables(server: LocalServer, build: Build) -> None:
    """Replace the server's store with one that holds the build's tables."""
    server.clear()
    files = _ImportFiles(server.store / "import", node_marks(server.home, build))
    try:
        try:
            _write_all(files, build.tables)
        finally:
            files.close()
        server.bulk_import(files.options(), sum(file.stat().st_size for file in files.folder.iterdir()))
    finally:
        shutil.rmtree(files.folder, ignore_errors=True)


class _ImportFiles:
    """One file for each kind of node and relationship. Column names are the importer's headers."""

    def __init__(self, folder: Path, marks: dict[str, int | str]) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        self.folder = folder
        self._marks = marks
        self._writers: dict[str, pq.ParquetWriter] = {}
        self._node_count = 0

    def nodes(self, label: str, table: pa.Table) -> np.ndarray:
        """Returns their ids, which count up over all nodes."""
        ids = np.arange(self._node_count, self._node_count + len(table))
        self._node_count += len(table)
        for name, value in self._marks.items():
            table = table.append_column(name, pa.repeat(value, len(table)))
        self._write(
            f"--nodes={':'.join(filter(None, [KINDS[label].readable_label, label]))}",
            table.append_column(":ID", pa.array(ids)),
        )
        return ids

    def relationships(self, kind: str, starts: pa.Array, ends: pa.Array, **properties: pa.Array) -> None:
        ids = {":START_ID": pc.cast(starts, pa.int32()), ":END_ID": pc.cast(ends, pa.int32())}
        self._write(f"--relationships={kind}", pa.table(ids | properties))

    def options(self) -> list[str]:
        # Relative, because the importer reads a path as a pattern and splits it at commas.
        return [f"{option}={self.folder.name}/{n}.parquet" for n, option in enumerate(self._writers)]

    def close(self) -> None:
        for writer in self._writers.values():
            writer.close()

    def _write(self, option: str, table: pa.Table) -> None:
        if option not in self._writers:
            file = self.folder / f"{len(self._writers)}.parquet"
            self._writers[option] = pq.ParquetWriter(
                file,
                table.schema,
                compression="none",
                use_dictionary=[*self._marks, *_FEW_VALUES],
                write_statistics=False,
            )
        self._writers[option].write_table(table)


def _write_all(files: _ImportFiles, tables: Path) -> None:
    # Entities come first, so that their ids are also their nodes' ids.
    for batch in rows.batches(tables, "entities", _BATCH, rows.ENTITY_PROPERTIES):
        files.nodes("ElgraphEntity", batch)
    for batch in blocks.pack_inlinks(tables, _INLINKS_BATCH):
        files.nodes("ElgraphInlinks", batch.rename_columns({"bounds": "bounds:int[]"}))
    for batch in blocks.pack_candidates(tables, _BATCH):
        files.nodes("ElgraphCandidates", batch)
    for nodes, refers in rows.names(tables, _BATCH):
        ids = files.nodes("ElgraphName", nodes)
        starts = ids[refers["name"].to_numpy()]
        files.relationships("REFERS_TO", starts, refers["entity"], count=refers["count"], via=refers["via"])
    for batch in rows.batches(tables, "redirects", _BATCH):
        files.relationships(
            "REDIRECTS_TO", files.nodes("ElgraphRedirect", batch.select(["title"])), batch["entity"]
        )
    for batch in rows.batches(tables, "links", _BATCH):
        files.relationships("LINKS_TO", batch["source"], batch["target"])
    for batch in rows.batches(tables, "facts", _BATCH):
        files.relationships("FACT", batch["source"], batch["target"], relation=batch["relation"])
