"""The values of cells and keys, as values that strict JSON can hold."""

import base64
import math
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

from elgraph.errors import LimitError

MAX_DEPTH = 50


def json_value(value: Any, depth: int = 0) -> Any:
    """What JSON has no type for becomes text, so that no digit is lost. NaN, an empty cell, becomes null."""
    if value is None or type(value) in (str, int, bool):
        return value
    if depth > MAX_DEPTH:
        raise LimitError(f"A value is nested more deeply than the limit of {MAX_DEPTH} levels.")
    if isinstance(value, Mapping):
        return {str(json_value(key)): json_value(each, depth + 1) for key, each in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [json_value(each, depth + 1) for each in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None if math.isnan(value) else str(Decimal(value))
    if isinstance(value, date | time):
        return value.isoformat() if value == value else None  # pandas' NaT differs from itself
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Decimal):
        return None if value.is_nan() else f"{value:f}"
    if isinstance(value, bytes):
        return _text_of(value)
    if type(value).__module__ == "numpy":
        # A time in nanoseconds would become a bare number.
        is_time = value.dtype.kind in "mM"
        plain = (value.astype(f"{value.dtype.kind}8[us]") if is_time else value).tolist()
        return json_value(plain, depth) if type(plain) is not type(value) else str(value)
    return None if type(value).__name__ == "NAType" else str(value)


def _text_of(data: bytes) -> str:
    """Older writers of Parquet store text as bytes."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return base64.b64encode(data).decode()
