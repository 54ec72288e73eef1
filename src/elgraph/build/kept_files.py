"""The files in a home that hold what the user gave to a training, for every later one."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from elgraph.errors import InputError, KnowledgeBaseError
from elgraph.home import Home
from elgraph.versions import USER_DATA_FORMAT, mismatch
from elgraph.whole_files import write_atomically


def read_kept[T](home: Home, things: str, convert: Callable[[dict[str, Any]], T]) -> T | None:
    file = _file(home, things)
    try:
        record = json.loads(file.read_bytes())
        if record["format"] != USER_DATA_FORMAT:
            raise KnowledgeBaseError(mismatch(str(file), record["format"], USER_DATA_FORMAT))
        return convert(record)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError, InputError) as error:
        raise KnowledgeBaseError(
            f"Your {things} in {file} cannot be read ({error}). Restore the file, or delete it."
        ) from None


def keep(home: Home, things: str, fields: dict[str, Any] | None) -> None:
    """None forgets them."""
    if fields:
        write_atomically(_file(home, things), json.dumps({"format": USER_DATA_FORMAT, **fields}))
    else:
        _file(home, things).unlink(missing_ok=True)


def _file(home: Home, things: str) -> Path:
    return home.path / f"elgraph-{things}.json"
