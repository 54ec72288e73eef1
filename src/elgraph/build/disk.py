"""Disk space: the check before a long build, and one clear message for whatever stops one."""

import errno
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from elgraph.errors import DatabaseError, InputError, KnowledgeBaseError

XML_BYTES_PER_COMPRESSED_BYTE = 4
# What a compressed byte of articles grows into in a whole wiki. Each later stage checks again, with the
# true counts.
COUNTED_BYTES, STORE_BYTES, TEXT_CHARACTERS, ENTITIES = 1.5, 1.5, 1.5, 280e-6
# At the peak of an import, when its input files lie beside the store.
STORE_BYTES_PER_NODE, STORE_BYTES_PER_RELATIONSHIP = 430, 45
MODEL_BYTES_PER_ENTITY = 1000
# The corpus as word ids, and the skip-gram's sentences. Both go when training ends.
WORK_BYTES_PER_CHARACTER = 3
SPARE_BYTES = 100e6
FULL_DISK_BYTES = 20e6

_FREE_OR_MOVE = "Free some space, or choose another folder with --home."


def compressed_size(dumps: Sequence[Path]) -> float:
    return sum(
        dump.stat().st_size / (1 if dump.suffix in (".bz2", ".gz", ".xz") else XML_BYTES_PER_COMPRESSED_BYTE)
        for dump in dumps
    )


def bytes_for_counting(dumps: Sequence[Path]) -> float:
    """The shards and the tables."""
    return COUNTED_BYTES * compressed_size(dumps)


def bytes_for_store(counts: dict[str, int]) -> float:
    nodes = counts["entities"] + counts["names"] + counts["redirects"]
    return STORE_BYTES_PER_NODE * nodes + STORE_BYTES_PER_RELATIONSHIP * (
        nodes + counts["links"] + counts["facts"]
    )


def bytes_for_models(counts: dict[str, int], corpus_characters: int) -> float:
    return MODEL_BYTES_PER_ENTITY * counts["entities"] + WORK_BYTES_PER_CHARACTER * corpus_characters


def bytes_for_build(
    compressed_bytes: float, *, on_local_server: bool, corpus_characters: int | None
) -> float:
    """A whole build at its largest, from its dump's size. `corpus_characters` is None with no training."""
    total = compressed_bytes * (COUNTED_BYTES + STORE_BYTES * on_local_server)
    if corpus_characters is not None:
        corpus = min(int(TEXT_CHARACTERS * compressed_bytes), corpus_characters)
        total += bytes_for_models({"entities": int(ENTITIES * compressed_bytes)}, corpus)
    return total


def require_space_to_download(downloads: Path, download_bytes: float, home: Path, build_bytes: float) -> None:
    """Refuse a download unless both it and its build fit, on one disk or on two."""
    cache = next(folder for folder in (downloads, *downloads.parents) if folder.exists())
    if cache.stat().st_dev == home.stat().st_dev:
        what = f"The download to {downloads} ({_size(download_bytes)}) and the build in {home} need"
        _require(cache, download_bytes + build_bytes, what, "Free some space on that disk.")
    else:
        _require(cache, download_bytes, f"The download to {downloads} needs", "Free some space on that disk.")
        _require(home, build_bytes, f"The build in {home} needs", _FREE_OR_MOVE)


def require_free_space(folder: Path, final_bytes: float) -> None:
    """Refuse work that would grow `folder` to about `final_bytes`, unless that fits."""
    _require(folder.parent, final_bytes - bytes_in(folder), f"The build in {folder} needs", _FREE_OR_MOVE)


def bytes_in(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*"))


def _require(folder: Path, more_bytes: float, who_needs: str, advice: str) -> None:
    needed, free = more_bytes + SPARE_BYTES, shutil.disk_usage(folder).free
    if needed > free:
        raise KnowledgeBaseError(
            f"{who_needs} about {_size(needed)} more, and {_size(free)} is free. {advice}"
        )


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


@contextmanager
def explain_failure(folder: Path) -> Iterator[None]:
    """Name the cause when the machine stops a build in `folder`."""
    resume = "Finished stages are kept: run the same command again to resume."
    try:
        yield
    except (InputError, KnowledgeBaseError):
        raise
    except Exception as error:
        # Each library reports a full disk differently, so ask the disk too.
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
