"""One string that changes whenever answers may: the code's version, the build, its models and its edition.

The edition is a random mark that each change to the catalogue or the corrections leaves in the graph. The
home keeps a copy, so that `info` can tell the version without starting Neo4j.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version

from elgraph.graph.queries import Graph
from elgraph.graph.schema import STAMP, missing_graph
from elgraph.home import Build
from elgraph.whole_files import write_atomically

_UNEDITED = "0"


def graph_version(graph: Graph) -> str:
    return version_of(graph.build, graph_edition(graph))


def graph_edition(graph: Graph) -> str:
    if not (rows := graph.connection.read(f"{STAMP} RETURN stamp.edition")):
        raise missing_graph(graph.connection, graph.build)
    return rows[0][0] or _UNEDITED


def set_edition(graph: Graph, edition: str) -> None:
    """For a graph whose catalogue and corrections are those of that edition."""
    graph.build.edits.mkdir(exist_ok=True)
    with recording_edition(graph.build, edition):
        graph.edit(lambda run: run(f"{STAMP} SET stamp.edition = $edition", edition=edition))


def recorded_version(build: Build) -> str | None:
    return version_of(build, edition) if (edition := recorded_edition(build)) else None


def recorded_edition(build: Build) -> str | None:
    """None while a change takes effect, or if one was cut short, so that only the graph knows."""
    try:
        return (build.edits / "edition").read_text(encoding="utf-8") or None
    except FileNotFoundError:
        return _UNEDITED


@contextmanager
def recording_edition(build: Build, edition: str) -> Iterator[None]:
    """Around the transaction that makes this edition."""
    write_atomically(build.edits / "edition", "")
    yield
    with suppress(OSError):
        write_atomically(build.edits / "edition", edition)


def version_of(build: Build, edition: str) -> str:
    models = build.models.name.rpartition("-")[2] if build.models else "untrained"
    return f"{version('elgraph')}+{build.first_id}.{models}.{edition}"
