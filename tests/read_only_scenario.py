"""Uses a home on a disk that really is read-only. `test_packs.py` runs this with its own mounts."""

import subprocess
import sys
from pathlib import Path

import pytest
from build_helpers import QUIET, assert_links
from click.testing import CliRunner

from elgraph import Linker
from elgraph.build.packs.packing import pack
from elgraph.build.switching import stop_servers
from elgraph.cli import main
from elgraph.errors import DatabaseError, KnowledgeBaseError
from elgraph.formats.own_entity import OwnEntity
from elgraph.graph.connection import open_graph
from elgraph.graph.own_entities import add_entities
from elgraph.graph.saved import save_document
from elgraph.graph.server import java
from elgraph.graph.server.read_only import copies_folder
from elgraph.home import Home

writable, home = (Home.at(path) for path in sys.argv[1:3])
subprocess.run(["mount", "--bind", "-o", "ro", writable.path, home.path], check=True)


def run(*arguments, **options):
    return CliRunner().invoke(main, ["--home", str(home.path), *arguments], **options)


try:
    # As a running linker opens a build that has just gone live.
    open_graph(home, home.live(), None, even_if_stopped=False).close()
    assert "Zorblax Labs" in run("link", "-", input="We met Zorblax.").output
    assert_links(home, None)
    assert "running at" in run("info").output
    assert "Quuxly" in run("search", "Quuxly").output
    pack(home, Path(sys.argv[3]), server=None, documents=True, labels=True, progress=QUIET)
    assert "Cannot write to" in run("correct", "Mars", "--nil").output
    with Linker.open(home) as linker:
        with pytest.raises(KnowledgeBaseError, match="is read-only"):
            save_document(linker.graph, linker.link("Mars", explain=True))
        with pytest.raises(DatabaseError, match=r"(?i)read.only"):
            linker.graph.connection.write(lambda run: run("CREATE (:Mine)"))

        # A linker follows a change that is so far only in the writer's transaction log.
        with open_graph(writable, writable.live(), None) as graph:
            add_entities(graph, [OwnEntity("Quorbix")])
        assert linker.link("Quorbix", [(0, 7)]).links[0].title == "Quorbix"
finally:
    stop_servers(writable)
    assert run("db", "stop").exit_code == 0
assert not copies_folder(home).exists()
assert not [folder for folder in java.folders_in_use() if folder.parent == copies_folder(home)]
