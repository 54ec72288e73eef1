"""info, serve and db."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from elgraph.cli.indexing import size_in_words
from elgraph.cli.options import (
    chosen_home,
    chosen_linker,
    chosen_progress,
    chosen_server,
    detection_options,
    examples,
    knowledge_base_options,
    live_graph,
)
from elgraph.cli.output import print_line, print_note, print_rows
from elgraph.errors import ElgraphError, InputError, KnowledgeBaseError

if TYPE_CHECKING:
    from elgraph.graph.corpus.size import CorpusSize
    from elgraph.graph.queries import Graph
    from elgraph.graph.server.local_server import LocalServer, ServerStatus
    from elgraph.home import Build


@click.command(epilog=examples("info", "info --home ./demo"))
@knowledge_base_options
def info() -> None:
    """Tell which dump and models are loaded, the version of their answers, and the corpus's size."""
    from elgraph.build.stages import waiting_build
    from elgraph.build.summary import describe
    from elgraph.graph.server.local_server import LocalServer

    home = chosen_home()
    build, waiting = home.live(), waiting_build(home)
    if not build.on_local_server:
        server = "your server"
    elif status := LocalServer(home, build).status():
        server = f"running at {status.uri}"
    else:
        server = "stopped; it starts when needed"
    rows = [("Home", str(home.path)), ("Version", _version(build)), *describe(build), ("Neo4j", server)]
    rows.append(("Corpus", _corpus_size(build)))
    if waiting:
        rows.append(("Next build", f"{waiting.id} of {waiting.wiki} waits for `elgraph train`"))
    print_rows(rows)


def _version(build: "Build") -> str:
    from elgraph.graph.version import graph_version, recorded_version

    return _recorded_or_asked(build, recorded_version(build), graph_version)


def _corpus_size(build: "Build") -> str:
    from elgraph.graph.corpus.size import corpus_size, recorded_size

    def words(size: "CorpusSize") -> str:
        return size_in_words(size) if size.documents else "none; `elgraph index` stores one"

    recorded = recorded_size(build)
    return _recorded_or_asked(build, recorded and words(recorded), lambda graph: words(corpus_size(graph)))


def _recorded_or_asked(build: "Build", recorded: str | None, ask: Callable[["Graph"], str]) -> str:
    """A copy of the home may have changed a graph on the user's server, so that is asked if it can be."""
    if recorded and (build.on_local_server or chosen_server() is None):
        return recorded
    try:
        with live_graph() as graph:
            return ask(graph)
    except ElgraphError as error:
        return f"unknown. {error}"


@click.command(epilog=examples("serve", "serve --host 0.0.0.0 --port 8080"))
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", metavar="N", type=click.IntRange(0, 65535), default=8000, help="0 takes any. [default: 8000]"
)
@click.option(
    "--allow-host",
    metavar="NAME",
    multiple=True,
    envvar="ELGRAPH_ALLOWED_HOSTS",
    help="A name beside localhost that clients or a proxy use. May be repeated. Also ELGRAPH_ALLOWED_HOSTS.",
)
@detection_options
@knowledge_base_options
def serve(host: str, port: int, allow_host: tuple[str, ...], concepts: bool, ner: str | None) -> None:
    """Link over HTTP, with a page that explains links and lets you review them.

    Linking needs no login. Reviewing from another machine needs the token in ELGRAPH_TOKEN.
    The API is described at /openapi.json.
    """
    from elgraph.service.server import serve

    source = chosen_linker(concepts, ner)
    serve(
        source.open,
        host=host,
        port=port,
        allowed_hosts=[name for listed in allow_host for name in listed.split(",") if name],
        token=os.environ.get("ELGRAPH_TOKEN"),
        announce=lambda url: print_note(f"Serving on {url}"),
    )


@click.group(epilog=examples("db status", "db stop"))
@knowledge_base_options
def db() -> None:
    """Start, stop or check elgraph's Neo4j.

    It starts by itself when needed, and keeps running between commands.
    """


@db.command(epilog=examples("db start"))
@knowledge_base_options
def start() -> None:
    """Start Neo4j, unless it is running."""
    _print_status(_local_server().start())


@db.command(epilog=examples("db stop"))
@knowledge_base_options
def stop() -> None:
    """Stop this knowledge base's Neo4j, even if its folder was deleted."""
    from elgraph.build.switching import stop_servers

    home = chosen_home()
    if not stop_servers(home) and not home.builds.is_dir():
        home.live()  # says what is missing
    print_line(f"No Neo4j of {home.path} is running now.")
    if home.pointer.exists():
        try:
            home.live()
        except KnowledgeBaseError as error:
            print_note(str(error))


@db.command(epilog=examples("db status"))
@knowledge_base_options
def status() -> None:
    """Tell whether Neo4j is running, and where."""
    _print_status(_local_server().status())


@db.command(epilog=examples("db drop 20260101-120000-a1b2c3"))
@click.argument("build")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@knowledge_base_options
def drop(build: str, yes: bool) -> None:
    """Delete an old build's graph from your server.

    A copied home leaves its old graph there for the original, and `ingest` names it. The entities and
    documents in that graph go with it.
    """
    from elgraph.build.switching import drop_left_graph

    home = chosen_home()
    home.live()
    if (server := chosen_server()) is None:
        raise InputError("Set NEO4J_URI to the server that holds the graph.")
    if not yes:
        click.confirm("A home on another machine may still use this graph. Delete it?", abort=True, err=True)
    drop_left_graph(home, build, server)
    print_line(f"Deleted the graph of build {build}.")


def _local_server() -> "LocalServer":
    from elgraph.graph.server.local_server import LocalServer

    home = chosen_home()
    if not (build := home.live()).on_local_server:
        raise InputError("This knowledge base is on your Neo4j server, which elgraph does not control.")
    return LocalServer(home, build, chosen_progress())


def _print_status(status: "ServerStatus | None") -> None:
    if status is None:
        print_line("Neo4j is stopped.")
        return
    print_line("Neo4j is running.")
    print_rows(
        [
            ("Process", status.pid),
            ("Bolt", status.uri),
            ("Browser", status.browser_url),
            ("Username", status.username),
            ("Password file", status.password_file),
        ]
    )
