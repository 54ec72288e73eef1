"""The scratch DuckDB database in which a dump is counted."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from elgraph.executor import ordered_map

if TYPE_CHECKING:
    import duckdb

ROWS_PER_TASK = 50_000
# Of what DuckDB would take by itself. The rest is for the workers and the live build's Neo4j.
MEMORY_SHARE = 0.5


class Database:
    def __init__(self, connection: "duckdb.DuckDBPyConnection") -> None:
        self._connection = connection

    def run(self, statements: str, *parameters: object) -> None:
        self._connection.execute(statements, parameters)

    def row(self, query: str) -> tuple[Any, ...]:
        return self._connection.execute(query).fetchall()[0]

    def count(self, rows: str) -> int:
        return self.row(f"SELECT count(*) FROM {rows}")[0]

    def columns(self, query: str, *parameters: object) -> dict[str, Any]:
        return self._connection.execute(query, parameters).fetchnumpy()

    def batches(self, query: str, size: int) -> pa.RecordBatchReader:
        """A query's rows as a stream, during which other queries may run."""
        return self._connection.cursor().sql(query).to_arrow_reader(size)

    def write(self, query: str, file: Path) -> None:
        self._connection.sql(query).write_parquet(str(file), compression="zstd", use_tmp_file=False)

    def insert_mapped(
        self, table: str, function: Callable[[pa.RecordBatch], pa.Table], query: str, executor: Executor
    ) -> None:
        """Fill `table` with what a Python function, run on the executor, makes of a query's rows."""
        for result in ordered_map(executor, function, self.batches(query, ROWS_PER_TASK)):
            self._connection.from_arrow(result).insert_into(table)


@contextmanager
def open_database(spill: Path, memory_limit: str | None) -> Iterator[Database]:
    # Imported late, as the executor's workers load this module and need no database.
    import duckdb

    settings: dict[str, Any] = {"temp_directory": str(spill), "autoinstall_known_extensions": False}
    try:
        with duckdb.connect(config=settings) as connection:
            database = Database(connection)
            amount, unit = database.row("SELECT current_setting('memory_limit')")[0].split()
            database.run("SET memory_limit = ?", memory_limit or f"{float(amount) * MEMORY_SHARE} {unit}")
            database.run("SET enable_progress_bar = false")
            yield database
    except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
        # DuckDB reports a full spill disk as a lack of memory.
        raise OSError(str(error).splitlines()[0]) from error
