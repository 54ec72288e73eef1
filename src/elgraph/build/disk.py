"""Disk space: the check before a long build, and one clear message for whatever stops one."""

import errno
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from elgraph.errors import DatabaseError, InputError, KnowledgeBaseError

XML_BYTES_PER_COMPRESSED_BYTE = 4
# At the peak of an import, when its input files lie beside the store.
STORE_BYTES_PER_NODE, STORE_BYTES_PER_RELATIONSHIP = 400, 80
MODEL_BYTES_PER_ENTITY = 1000
# The corpus as word ids, and the skip-gram's sentences. Both go when training ends.
WORK_BYTES_PER_CHARACTER = 3
SPARE_BYTES = 100e6
FULL_DISK_BYTES = 20e6


def bytes_for_counting(dumps: Sequence[Path]) -> float:
    """Shards, tables and spilled counts take about as much as the dump's XML."""
    return sum(
        dump.stat().st_size * (XML_BYTES_PER_COMPRESSED_BYTE if dump.suffix in (".bz2", ".gz", ".xz") else 1)
        for dump in dumps
    )


def bytes_for_store(counts: dict[str, int]) -> float:
    nodes = counts["entities"] + counts["names"] + counts["redirects"]
    return STORE_BYTES_PER_NODE * nodes + STORE_BYTES_PER_RELATIONSHIP * (
        nodes + counts["links"] + counts["facts"]
    )


def bytes_for_models(counts: dict[str, int], corpus_characters: int) -> float:
    return MODEL_BYTES_PER_ENTITY * counts["entities"] + WORK_BYTES_PER_CHARACTER * corpus_characters


def require_free_space(folder: Path, final_bytes: float) -> None:
    """Refuse work that would grow `folder` to about `final_bytes`, unless that fits."""
    needed = final_bytes + SPARE_BYTES - sum(file.stat().st_size for file in folder.rglob("*"))
    free = shutil.disk_usage(folder.parent).free
    if needed > free:
        raise KnowledgeBaseError(
            f"The build needs about {needed / 1e9:,.1f} GB more for {folder}, "
            f"and {free / 1e9:,.1f} GB is free. Free some space, or choose another folder with --home."
        )


@contextmanager
def explain_failure(folder: Path) -> Iterator[None]:
    """Name the cause when the machine stops a build in `folder`."""
    resume = "Finished stages are kept: run the same command again to resume."
    try:
        yield
    except (InputError, KnowledgeBaseError):
        raise
    except Exception as error:
        # Each library reports a full disk in its own way, so ask the disk too.
        is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        if is_full or shutil.disk_usage(folder).free < FULL_DISK_BYTES:
            raise KnowledgeBaseError(f"The disk that holds {folder} is full. {resume}") from error
        if isinstance(error, DatabaseError):
            raise DatabaseError(f"{error} {resume}") from error
        if isinstance(error, OSError):
            raise KnowledgeBaseError(f"The build in {folder} stopped: {error}. {resume}") from error
        if isinstance(error, MemoryError):
            raise KnowledgeBaseError(f"The build ran out of memory. {resume}") from error
        raise
