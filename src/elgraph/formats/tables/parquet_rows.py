"""Parquet, a few rows at a time."""

import io
from collections.abc import Iterator
from itertools import count
from pathlib import PurePath
from typing import IO, Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from elgraph.formats.compressed import check_expansion, reading_as
from elgraph.formats.json_lines import Row

_ROWS_AT_ONCE = 64
_BUFFER_BYTES = 1 << 20
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def parquet_rows(file: IO[bytes], name: str) -> Iterator[Row]:
    numbers, size = count(1), file.seek(0, io.SEEK_END)
    # Spark and pandas keep a column that they partition by only in the folders' names.
    folders = (part.partition("=") for part in PurePath(name).parent.parts)
    partitions = {key: None if value == _NO_VALUE else unquote(value) for key, _, value in folders if value}
    with (
        reading_as("Parquet", name),
        pq.ParquetFile(
            file, buffer_size=_BUFFER_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us"
        ) as table,
    ):
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        check_expansion(name, size, sum(group.total_byte_size for group in groups))
        schema = pa.schema(map(_in_microseconds, table.schema_arrow))
        for batch in table.iter_batches(_ROWS_AT_ONCE, use_threads=False):
            if batch.schema != schema:
                batch = batch.cast(schema, safe=False)
            for record in batch.to_pylist(maps_as_pydicts="lossy"):
                number = next(numbers)
                yield Row(f"row {number}", number, partitions | record)


def _in_microseconds(field: Any) -> Any:
    """Python's times have no nanoseconds, and pyarrow would need pandas for them."""
    kind = field.type
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct(map(_in_microseconds, kind)))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        listed = pa.list_ if pa.types.is_list(kind) else pa.large_list
        return field.with_type(listed(_in_microseconds(kind.value_field)))
    if getattr(kind, "unit", None) != "ns":
        return field
    if pa.types.is_timestamp(kind):
        return field.with_type(pa.timestamp("us", kind.tz))
    return field.with_type(pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us"))
