"""Disk space: the check before a long build, and one clear message for whatever stops one."""

import errno
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from elgraph.errors import DatabaseError, InputError, KnowledgeBaseError

XML_BYTES_PER_COMPRESSED_BYTE = 4
# Shards, tables, spilled counts and Neo4j's store, at their peak.
BUILD_BYTES_PER_XML_BYTE = 2.5
BUILD_BASE_BYTES = 100e6
MODEL_BYTES_PER_ENTITY = 1500
FULL_DISK_BYTES = 20e6


def bytes_for_graph(dumps: Sequence[Path]) -> float:
    xml_bytes = sum(
        dump.stat().st_size * (1 if dump.suffix == ".xml" else XML_BYTES_PER_COMPRESSED_BYTE)
        for dump in dumps
    )
    return BUILD_BASE_BYTES + BUILD_BYTES_PER_XML_BYTE * xml_bytes


def bytes_for_models(entities: int) -> float:
    return BUILD_BASE_BYTES + MODEL_BYTES_PER_ENTITY * entities


def require_free_space(folder: Path, final_bytes: float) -> None:
    """Refuse work that would grow `folder` to about `final_bytes`, unless that fits."""
    needed = final_bytes - sum(file.stat().st_size for file in folder.rglob("*"))
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise KnowledgeBaseError(
            f"This build needs about {needed / 1e9:,.1f} GB more in {folder}, "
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
