"""What a pack says of itself, and the names of the files that it may hold."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from elgraph.build.checkpoints import MODELS_PREFIX
from elgraph.build.summary import describe
from elgraph.home import Build

MANIFEST = "manifest.json"
MAX_MANIFEST_BYTES = 1_000_000
# Those that a graph is loaded from.
TABLES = ("entities", "candidates", "refers_to", "redirects", "links", "facts")
MODEL_FILE = r"[a-z][a-z0-9_]{2,50}\.(?:npy|json|safetensors|txt)"
MEMBER = re.compile(rf"tables/(?:{'|'.join(TABLES)})\.parquet|models/{MODEL_FILE}|user/[a-z_]{{5,50}}\.jsonl")

_PATTERNS = {
    "build": r"\d{8}-\d{6}-[0-9a-f]{6}",
    "models": MODELS_PREFIX + r"[0-9a-f]{8}",
    "edition": r"[0-9a-f]{1,8}",
    "maker": r"[0-9a-f]{16}",
    "wiki": r".*",
    "language": r".+",
    "base_url": r"https?://.+",
}


@dataclass(frozen=True)
class Manifest:
    """The first three make the version of its answers."""

    build: str
    models: str
    edition: str
    wiki: str
    language: str
    base_url: str
    case_sensitive: bool
    summary: dict[str, Any]
    maker: str  # the same in all packs of one home
    size: int  # of the other files, in bytes

    def to_json(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode()

    @classmethod
    def from_json(cls, data: bytes) -> "Manifest":
        """Anyone can write a pack with a true checksum, and these become paths and addresses."""
        manifest = cls(**json.loads(data))
        for name, pattern in _PATTERNS.items():
            if not re.fullmatch(pattern, getattr(manifest, name), re.ASCII):
                raise ValueError(f"its {name} is {getattr(manifest, name)!r:.100}")
        describe(Build("", Path(), summary=manifest.summary))
        return manifest
