"""Neo4j's jars: pinned in a lock file, fetched once into the cache that all homes share."""

import hashlib
import logging
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from elgraph.errors import DatabaseError
from elgraph.home import cache_folder
from elgraph.progress import Progress
from elgraph.whole_files import sync

LOCK_FILE = Path(__file__).with_name("neo4j.lock")
MIRROR_VARIABLE = "ELGRAPH_MAVEN_MIRROR"
_BROWSER = "neo4j-browser"
_DOWNLOAD_LOCK = "download.lock"
_THREADS = 8
_ATTEMPTS = 3

# jgo's log and errors quote the mirror's address, which may hold a password.
logging.getLogger("jgo").setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class Jar:
    sha256: str
    group: str
    name: str
    version: str
    classifier: str = ""

    @property
    def file_name(self) -> str:
        return f"{self.name}-{self.version}-{self.sha256[:8]}.jar"

    def is_at(self, file: Path) -> bool:
        return file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == self.sha256


def read_lock(lock_file: Path) -> list[Jar]:
    lines = lock_file.read_text(encoding="utf-8").splitlines()
    return [Jar(*line.replace(":", " ").split()) for line in lines if not line.startswith("#")]


def class_path(lock_file: Path, progress: Progress) -> list[Path]:
    """The verified jars of a lock file, in its order. Missing and damaged ones are downloaded."""
    folder = cache_folder() / "jars"
    jars = read_lock(lock_file)
    try:
        if missing := [jar for jar in jars if not jar.is_at(folder / jar.file_name)]:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / _DOWNLOAD_LOCK):
                _download([jar for jar in missing if not jar.is_at(folder / jar.file_name)], folder, progress)
        return [_class_path_entry(jar, folder) for jar in jars]
    except OSError as error:
        raise DatabaseError(f"Cannot keep Neo4j's jars in {folder}: {error.strerror}.") from None


def _class_path_entry(jar: Jar, folder: Path) -> Path:
    """Neo4j's web server finds no page in a jar whose path is not ASCII, but does in such a folder."""
    file = folder / jar.file_name
    if jar.name != _BROWSER or str(file.resolve()).isascii():
        return file
    unpacked = file.with_suffix("")
    if not unpacked.is_dir():
        with FileLock(folder / _DOWNLOAD_LOCK):
            if not unpacked.is_dir():
                draft = file.with_suffix(".part")
                shutil.unpack_archive(file, draft, "zip")
                draft.rename(unpacked)
    return unpacked


def _download(jars: list[Jar], folder: Path, progress: Progress) -> None:
    staging = folder / "staging"
    pool = ThreadPoolExecutor(_THREADS)
    try:
        with progress.task("Downloading Neo4j (once)", len(jars)) as advance:
            for _ in pool.map(lambda jar: _fetch(jar, staging / jar.file_name, folder), jars):
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
        shutil.rmtree(staging, ignore_errors=True)


def _fetch(jar: Jar, staging: Path, folder: Path) -> None:
    from jgo.maven import MavenContext

    mirror = os.environ.get(MIRROR_VARIABLE)
    repositories = {"mirror": mirror.rstrip("/")} if mirror else None
    maven = MavenContext(repo_cache=staging, remote_repos=repositories, timeout=30)
    artifact = maven.project(jar.group, jar.name).at_version(jar.version).artifact(classifier=jar.classifier)
    for _ in range(_ATTEMPTS):
        # jgo writes in place, and would take half a jar from an earlier try for the whole.
        shutil.rmtree(staging, ignore_errors=True)
        try:
            file = artifact.resolve()
        except RuntimeError:
            cause = "the repository does not offer it"
        except OSError as error:
            cause = error.strerror or f"the repository did not answer ({type(error).__name__})"
        else:
            if jar.is_at(file):
                sync(file)
                file.replace(folder / jar.file_name)
                return
            cause = "its checksum is not the pinned one"
    raise DatabaseError(
        f"Cannot download Neo4j's {jar.name} {jar.version}: {cause}. Try again, set {MIRROR_VARIABLE} "
        "to a Maven mirror, or set NEO4J_URI to use your server."
    )
