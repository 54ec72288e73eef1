"""Disk space that our server holds back, since on a full disk Neo4j can neither start nor stop."""

import random
import shutil
from pathlib import Path

from elgraph.errors import KnowledgeBaseError

RESERVE_BYTES = 16 * 2**20


def keep_room(store: Path) -> None:
    """Give up the reserve if the disk is full, and take it again once there is plenty."""
    reserve, free = store / "reserve", shutil.disk_usage(store).free
    if free < RESERVE_BYTES // 2:
        reserve.unlink(missing_ok=True)
    elif free > 4 * RESERVE_BYTES and not reserve.exists():
        reserve.write_bytes(random.Random().randbytes(RESERVE_BYTES))  # Zeros might take no space.


def require_room(store: Path) -> None:
    """Refuse a change that would use up a reserve that was given up, or stop the server by failing."""
    if shutil.disk_usage(store).free < 2 * RESERVE_BYTES:
        raise KnowledgeBaseError(f"The disk that holds {store} is full, so nothing was changed.")
