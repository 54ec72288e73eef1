"""A tiny generated wiki, and builds of it in real processes to which an accident happens."""

import multiprocessing
import os
import pkgutil
import random
import resource
import shutil
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from xml.sax.saxutils import escape

from corpus_helpers import drawn

from elgraph import Document, Indexer, Linker
from elgraph.build import ingest as building
from elgraph.build import upgrade as upgrading
from elgraph.build.checkpoints import read_checkpoints
from elgraph.build.switching import live_or_none
from elgraph.errors import ElgraphError
from elgraph.formats.own_entity import OwnEntity
from elgraph.graph.own_entities import add_entities, list_own
from elgraph.graph.saved import read_records, save_document
from elgraph.graph.server.local_server import LocalServer
from elgraph.linker.settings import TrainingSettings
from elgraph.progress import Progress

QUIET = Progress(enabled=False)
SETTINGS = replace(TrainingSettings.preset("quick"), scorer_mentions=200, ranker_mentions=200)
TOPICS = {
    "planet": ("Mercury (planet)", "Venus", "Mars", "Jupiter", "Saturn", "Neptune", "Halley Comet"),
    "metal": ("Mercury (element)", "Copper", "Zinc", "Cobalt", "Nickel", "Silver", "Tungsten"),
}
OWN = [
    OwnEntity("Venus", aliases=("Hesperus",)),
    OwnEntity("Zorblax Labs", "A maker of probes.", ("Zorblax",), ("Mars", "Zinc"), "https://example.org/z"),
]


def write_dump(folder, month):
    """Each month has other links, and from the second, a new page that shifts every id."""
    pick = random.Random(month)
    pages = {"Quicksilver": None, "Loop": None}
    for topic, titles in TOPICS.items():
        for title in (
            *titles,
            *(f"{topic.title()} Survey {n}" for n in range(12)),
            *["Aardvark"][: month - 1],
        ):
            links = [f"[[{t}|{t.removesuffix(' (planet)').removesuffix(' (element)')}]]" for t in titles]
            sentences = (f"This {topic} is much like {link}." for link in pick.sample(links, 4))
            infobox = f"{{{{Infobox {topic}\n| near = {pick.choice(links)}\n}}}}"
            pages[title] = f"{infobox}\n'''{title}''' is about a {topic}. {' '.join(sentences)}"
    redirects = {"Quicksilver": "Mercury (element)", "Loop": "Loop"}
    xml = "".join(
        f"<page><title>{title}</title><ns>0</ns><id>{number}</id>"
        + (f'<redirect title="{redirects[title]}" />' if text is None else "")
        + f"<revision><text>{escape(text or '#REDIRECT')}</text></revision></page>\n"
        for number, (title, text) in enumerate(pages.items(), 1)
    )
    file = folder / f"enwiki-2026{month:02}01-pages-articles.xml"
    file.write_text(
        '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="en">\n<siteinfo>'
        "<dbname>enwiki</dbname><base>https://en.wikipedia.org/wiki/Main_Page</base></siteinfo>\n"
        f"{xml}</mediawiki>\n"
    )
    return file


def ingest(home, dump, server, **options):
    return building.ingest(
        home, [str(dump)], server=server, settings=SETTINGS, workers=1, progress=QUIET, **options
    )


def train(home, server, **options):
    return building.train(home, server=server, settings=SETTINGS, progress=QUIET, **options)


def upgrade(home, server):
    return upgrading.upgrade(home, server=server, progress=QUIET)


def own_data(graph):
    return [stored.entity for stored in list_own(graph)], list(read_records(graph)), drawn(graph)


def answers(home, server):
    """What a command started now would link."""
    with Linker.open(home, server=server) as linker:
        linked = linker.link("Hesperus, Zorblax, Tungsten", [(0, 8), (10, 17), (19, 27)], threshold=0)
    return [link.title for link in linked.links]


def assert_links(home, server):
    assert answers(home, server) == ["Venus", "Zorblax Labs", "Tungsten"]


def assert_has_the_types_of_its_links(home, server):
    """Returns the graph's type of each metal."""
    metals = TOPICS["metal"][1:]
    with Linker.open(home, server=server) as linker:
        links = [linker.link(title, [(0, len(title))], threshold=0).links[0] for title in metals]
        entities = linker.graph.entities([found.id for found in linker.graph.find(metals).values()])
    types = {entity.title: entity.type for entity in entities.values()}
    assert {link.title: link.type for link in links} == types
    return types


def start_in_january(home, server, folder):
    """A trained knowledge base with the user's data in it. Returns that data."""
    ingest(home, write_dump(folder, 1), server)
    with Linker.open(home, server=server) as linker:
        add_entities(linker.graph, OWN)
        save_document(
            linker.graph, linker.link("Zorblax flew past Mercury.", [(0, 7), (18, 25)], explain=True)
        )
        with Indexer.open(home, server=server) as indexer:
            indexer.index(
                [Document("note", "Zorblax, Mars and Quuxly", ((0, 7), (9, 13), (18, 24)))], threshold=0
            )
        assert {name for *_, name in drawn(linker.graph)} == {"Zorblax Labs", "Mars", "Quuxly"}
        return own_data(linker.graph)


def kill(home, calls):
    """SIGKILL at the stage's `calls`th function call in elgraph, or as it returns if it has fewer."""

    def count(frame, event, _):
        nonlocal calls
        calls -= event in ("call", "c_call") and frame.f_globals.get("__name__", "").startswith("elgraph.")
        if calls <= 0:
            _die()

    sys.setprofile(count)
    return _die


def kill_after(home, _):
    return _die


def _die():
    os.kill(os.getpid(), signal.SIGKILL)


def limit_files(home, _):
    """From now on, no file can grow past a few bytes."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))


def fill_disk(home, _=None):
    """Only for a home on a small disk that holds nothing else."""
    assert shutil.disk_usage(home.path).total < 10**9
    with suppress(OSError), (home.path / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(2**20))


def stop_neo4j(home, _):
    live = live_or_none(home)
    (new,) = [each.build() for each in read_checkpoints(home).values() if each.id != live.id]
    os.kill(LocalServer(home, new).status().pid, signal.SIGKILL)


def run_into(accident, stage, command, home, *arguments, seed=0, **options):
    """Run `command` in a new process, with `accident` striking as `stage` starts.

    A stage is a training stage's name, or the "module:function" that its caller looks up.
    Returns the exit code, the stages that were entered and the error message, if any.
    """
    context = multiprocessing.get_context("forkserver")
    # Saves each process the seconds that these take to import.
    context.set_forkserver_preload(
        [
            "build_helpers",
            "elgraph.training.stages",
            "elgraph.embeddings.combine_training",
            "duckdb",
            "neo4j",
            "torch._dynamo",
        ]
    )
    calls = round(300 ** random.Random(f"{stage} {seed}").random())
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(
        target=_child, args=(sender, accident, stage, calls, command, home, arguments, options)
    )
    process.start()
    process.join()
    messages = []
    while receiver.poll():
        messages.append(receiver.recv())
    error = next((message for message in messages if isinstance(message, ElgraphError)), None)
    return process.exitcode, [message for message in messages if message is not error], error


def _child(sender, accident, stage, calls, command, home, arguments, options):
    from elgraph.training.stages import STAGES

    def watched(name, function):
        def run(*values, **keywords):
            sender.send(name)
            at_return = accident(home, calls) if accident and name == stage else None
            result = function(*values, **keywords)
            if at_return:
                at_return()
            return result

        return run

    STAGES[:] = [(name, watched(name, function)) for name, function in STAGES]
    for name in {SHARDS, TABLES, GRAPH, stage} - dict(STAGES).keys():
        owner, _, attribute = name.replace(":", ".").rpartition(".")
        setattr(pkgutil.resolve_name(owner), attribute, watched(name, pkgutil.resolve_name(name)))
    try:
        command(home, *arguments, **options)
    except ElgraphError as error:
        sender.send(error)
        sys.exit(1)


SHARDS = "elgraph.build.stages:write_shards"
TABLES = "elgraph.build.stages:write_tables"
GRAPH = "elgraph.build.stages:load_graph"
CARRY_OVER = "elgraph.build.switching:carry_over"
SWITCH = "elgraph.home:Home.make_live"
DROP_OLD_GRAPH = "elgraph.build.switching:drop_graph"
