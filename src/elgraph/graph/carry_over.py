"""Taking the user's data to the next build: catalogue, corrections, documents, and what is hand-made.

What is hand-made in the user's server stays where it is, so only our server's is copied.
"""

import json
from contextlib import suppress
from pathlib import Path

from elgraph.errors import DatabaseError
from elgraph.graph import corrections, own_entities, saved
from elgraph.graph.corpus.copying import copy_corpus
from elgraph.graph.corpus.size import corpus_size
from elgraph.graph.hand_made.copying import copy_hand_made
from elgraph.graph.hand_made.indexes import Index, create_indexes, users_indexes
from elgraph.graph.hand_made.marks import remove_marks, undo_copy
from elgraph.graph.own.rows import gone_pages
from elgraph.graph.queries import Graph
from elgraph.home import Build
from elgraph.progress import Progress
from elgraph.whole_files import write_atomically

_ATTEMPTS = 3
_LISTED = 5


def copy_ahead(old: Graph, new: Graph, progress: Progress) -> None:
    """Copy the corpus while edits go on, so that they wait only while `carry_over` copies what changed."""
    if documents := corpus_size(old).documents:
        with progress.task("Copying your indexed documents", documents) as advance:
            undo_copy(new.connection)
            copy_corpus(old, new, advance, old.home.edit_lock)


def carry_over(old: Graph, new: Graph) -> None:
    """Make the user's data in `new` the same as in `old`, whatever an interrupted try has left there.

    Once `new` is live, `settle` must follow.
    """
    if not old.build.on_local_server:
        _copy_records(old, new)
        return
    try:
        # Our locks do not hold back the user's Cypher.
        for _ in range(_ATTEMPTS):
            version = old.connection.version()
            _copy_all(old, new)
            if old.connection.version() == version:
                return
        raise DatabaseError(f"A program keeps writing to {old.connection.server.uri}. Stop it for now.")
    except DatabaseError as error:
        with suppress(DatabaseError):
            undo_copy(new.connection)
        raise DatabaseError(f"Your data could not be copied, so the old build stays live. {error}") from error


def note_what_is_gone(graph: Graph, progress: Progress) -> None:
    for titles, fate in (
        (gone_pages(graph), "that you added to. Your rows are kept, and count again if they come back"),
        (
            corrections.gone_targets(graph),
            "that corrections lead to. Those names are NIL until they come back",
        ),
    ):
        if titles:
            listed = ", ".join(map(repr, titles[:_LISTED])) + ", ..." * (len(titles) > _LISTED)
            progress.note(f"The new build lacks {len(titles):,} of the entities {fate}: {listed}.")


def unsettled_file(build: Build) -> Path:
    """Exists from the start of a copy until it is settled, and says what is left to do then."""
    return build.path / "elgraph-carried.json"


def settle(graph: Graph, progress: Progress) -> None:
    """Make the copy in a live build final, and give it its indexes. Safe to repeat."""
    record = json.loads(unsettled_file(graph.build).read_bytes())
    left_out = create_indexes(graph.connection, [Index(*index) for index in record["indexes"]])
    remove_marks(graph.connection)
    if record["made"]:
        counts = ", ".join(f"{things}: {count:,}" for things, count in sorted(record["made"].items()))
        progress.note(f"Carried over what you made in Neo4j by hand ({counts}).")
    if left_out:
        file = graph.home.path / f"elgraph-indexes-{graph.build.id}.cypher"
        write_atomically(file, "".join(f"{index.statement};\n" for index in left_out))
        for index in left_out:
            progress.note(f"Your index or constraint {index.name!r} is left in {file}. {index.objection}")
    unsettled_file(graph.build).unlink()


def _copy_all(old: Graph, new: Graph) -> None:
    undo_copy(new.connection)
    indexes = users_indexes(old.connection, new.connection, is_shared=not new.build.on_local_server)
    _copy_records(old, new)
    write_atomically(unsettled_file(new.build), json.dumps({"indexes": [], "made": {}}))
    made = +copy_hand_made(old, new)
    write_atomically(unsettled_file(new.build), json.dumps({"indexes": indexes, "made": made}))


def _copy_records(old: Graph, new: Graph) -> None:
    for document in saved.list_documents(new):
        saved.delete_documents(new, [document.id])
    own_entities.copy_entities(old, new)
    corrections.copy_corrections(old, new)
    for record in saved.read_records(old):
        saved.store_record(new, record)
    copy_corpus(old, new)
