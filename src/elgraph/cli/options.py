"""Options that several commands share."""

import codecs
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

import click

from elgraph.documents import MAX_CANDIDATES

if TYPE_CHECKING:
    from elgraph.corpus.linking import LinkerSource
    from elgraph.graph.connection import ServerSettings
    from elgraph.graph.queries import Graph
    from elgraph.home import Home
    from elgraph.progress import Progress

type Decorator[Command] = Callable[[Command], Command]


def examples(*commands: str) -> str:
    """A help epilog. Each command that lacks an "elgraph" gets one in front."""
    lines = (command if "elgraph " in command else f"elgraph {command}" for command in commands)
    return "\b\nExamples:\n  " + "\n  ".join(lines)


def together(*options: Decorator[Any]) -> Decorator[Any]:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def kept_option(*names: str, callback: Callable[..., Any] | None = None, **settings: Any) -> Decorator[Any]:
    """An option whose value `given` returns. So a group may take it too, before the command's name."""

    def remember(context: click.Context, parameter: click.Parameter, value: Any) -> None:
        if value := callback(context, parameter, value) if callback else value:
            context.meta[f"elgraph.{parameter.name}"] = value

    return click.option(*names, expose_value=False, callback=remember, **settings)


def given(name: str) -> Any:
    return click.get_current_context().meta.get(f"elgraph.{name}")


knowledge_base_options = together(
    kept_option("--home", metavar="DIR", help="The knowledge base's folder. Also ELGRAPH_HOME."),
    kept_option("--neo4j-uri", metavar="URI", help="Your Neo4j, not elgraph's. Also NEO4J_URI."),
    kept_option("--neo4j-username", metavar="NAME", help="Also NEO4J_USERNAME. [default: neo4j]"),
    kept_option("--neo4j-password-file", metavar="FILE", help="Else NEO4J_PASSWORD, else a prompt."),
    kept_option("--neo4j-database", metavar="NAME", help="Also NEO4J_DATABASE."),
    kept_option("-q", "--quiet", is_flag=True, help="Show no progress."),
)


def known_encoding(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    try:
        return name and codecs.lookup(name).name
    except LookupError:
        raise click.BadParameter(f"{name!r} is not the name of an encoding, such as shift_jis.") from None


encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    callback=known_encoding,
    help="Of the input, such as cp1250. [default: detected]",
)
detection_options = together(
    click.option("--concepts", is_flag=True, help="Detect everyday concepts as well as names."),
    click.option("--ner", metavar="MODEL", help="Detect mentions with this spaCy pipeline."),
)
selection_options = together(
    click.option("--only-own", is_flag=True, help="Keep only the links to entities that you added."),
    click.option(
        "--only-type",
        "only_types",
        metavar="TYPE",
        multiple=True,
        help="Keep only the links of this type, such as person or one of yours. May be repeated.",
    ),
)
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
worker_options = together(
    click.option(
        "--workers",
        metavar="N",
        type=click.IntRange(1),
        help="Link in N processes. [default: as many as the input needs, up to one a core]",
    ),
    scheduler_option,
)


class Probability(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "0..1"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        # click.FloatRange lets "nan" through.
        if not 0 <= (number := click.FLOAT.convert(value, param, ctx)) <= 1:
            self.fail(f"{value} is not between 0 and 1.", param, ctx)
        return number


top_option = click.option(
    "--top",
    metavar="K",
    type=click.IntRange(0, MAX_CANDIDATES),
    default=0,
    help="Each mention's best K candidates.",
)
threshold_option = click.option(
    "--threshold",
    type=Probability(),
    help="Answer NIL when the best candidate scores less. 0 never abstains. [default: NIL's score]",
)


def chosen_home() -> "Home":
    from elgraph.home import Home

    return Home.at(given("home"))


def chosen_progress(*, enabled: bool = True) -> "Progress":
    from elgraph.progress import Progress

    return Progress(enabled=enabled and not given("quiet"))


def chosen_server() -> "ServerSettings | None":
    """The user's server, or None for ours. The password is never an argument, which others could read."""
    from elgraph.graph.connection import ServerSettings

    uri, username, database = (
        given(f"neo4j_{name}") or os.environ.get(f"NEO4J_{name.upper()}") or None
        for name in ("uri", "username", "database")
    )
    password_file = given("neo4j_password_file")
    if uri is None:
        if password_file or given("neo4j_username") or given("neo4j_database"):
            raise click.UsageError("The other --neo4j options need --neo4j-uri or NEO4J_URI.")
        return None
    password = os.environ.get("NEO4J_PASSWORD")
    if password_file:
        from elgraph.formats.text_files import read_text

        password = read_text(password_file, None, limit=10_000).rstrip("\r\n")
    elif password is None and sys.stdin.isatty():
        password = click.prompt("Neo4j password", default="", show_default=False, hide_input=True, err=True)
    return ServerSettings(uri, username, password or None, database)


@contextmanager
def live_graph(*, editing: bool = False) -> Iterator["Graph"]:
    from elgraph.graph.connection import open_graph

    home, server = chosen_home(), chosen_server()
    with (
        home.editing() if editing else nullcontext(home.live()) as build,
        open_graph(home, build, server, chosen_progress()) as graph,
    ):
        yield graph


def chosen_linker(concepts: bool, ner: str | None) -> "LinkerSource":
    from elgraph.corpus.linking import LinkerSource
    from elgraph.graph.server.local_server import LocalServer

    home = chosen_home()
    build = home.live()  # A missing knowledge base is reported before any input is waited for.
    server = chosen_server()
    if server is None and build.on_local_server and build.models:
        LocalServer(home, build, chosen_progress()).start()  # The linker would do it too, but in silence.
    return LinkerSource(home.path, server, concepts, ner)
