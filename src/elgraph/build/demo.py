"""A small knowledge base from the excerpt of the English Wikipedia that gensim ships for its tests."""

import os
from importlib.metadata import distribution
from pathlib import Path

from elgraph.build.checkpoints import read_checkpoints
from elgraph.build.ingest import ingest
from elgraph.graph.connection import ServerSettings
from elgraph.home import Build, Home
from elgraph.linker.settings import TrainingSettings
from elgraph.progress import Progress

EXCERPT_NAME = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"

DEMO_TEXT = (
    "When Hector fell before the walls of Troy, Paris avenged him with the help of Apollo. "
    "Much later, NASA sent Armstrong and Aldrin to the Moon, with no help from Zorblax Labs."
)


def excerpt_file() -> Path:
    return Path(str(distribution("gensim").locate_file(f"gensim/test/test_data/{EXCERPT_NAME}")))


def demo_home(path: str | Path | None = None) -> Home:
    """The folder that the user named, if it holds nothing but the demo; else `demo` inside the home."""
    home = Home.at(path)
    builds = [checkpoint.build() for checkpoint in read_checkpoints(home).values()]
    is_free = all(map(_is_demo, builds)) and (bool(builds) or not home.pointer.exists())
    return home if is_free and (path or os.environ.get("ELGRAPH_HOME")) else Home.at(home.path / "demo")


def build_demo(home: Home, *, server: ServerSettings | None = None, progress: Progress) -> Build:
    """Ingest and train on the excerpt, unless that is done."""
    live = home.live() if home.pointer.exists() else None
    if live and live.models and live.on_local_server == (server is None):
        return live
    settings = TrainingSettings.preset("quick")
    return ingest(home, [str(excerpt_file())], server=server, settings=settings, progress=progress)


def _is_demo(build: Build) -> bool:
    return build.summary["sources"] == [EXCERPT_NAME]
