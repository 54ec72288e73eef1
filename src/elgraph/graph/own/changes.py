"""A change to the catalogue or the corrections: whole or not at all, however many transactions it takes."""

import logging
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from elgraph.errors import ElgraphError, KnowledgeBaseError
from elgraph.formats.escaping import printable
from elgraph.graph import saved
from elgraph.graph.bolt import Run
from elgraph.graph.corpus import unknown
from elgraph.graph.own import name_filter
from elgraph.graph.own.rows import parts
from elgraph.graph.queries import Graph
from elgraph.graph.schema import DELETE_NODES, OURS, STAMP, create_indexes
from elgraph.graph.version import recording_edition
from elgraph.home import EDIT_WAIT_SECONDS, locked

_ROWS_PER_DELETION = _RETURNING_AT_ONCE = 1_000
_log = logging.getLogger(__name__)

_BEGIN = f"""
{STAMP}
WITH stamp, stamp.editor IS NOT NULL AS is_unfinished
SET stamp.editor = $editor
RETURN stamp.revision, stamp.last_own_id, is_unfinished, stamp.edition IS NULL
"""
_EDITOR = f"{STAMP} RETURN stamp.editor"
_COMMIT = f"{STAMP} SET stamp.revision = $revision, stamp.last_own_id = $last_own_id, stamp.edition = $editor"
_REVISION = f"{STAMP} RETURN stamp.revision"
_END = f"{STAMP} REMOVE stamp.editor"

_ROWS = f"MATCH (o:ElgraphOwn {{{OURS}}})"
_SOME = f"WITH o LIMIT {_ROWS_PER_DELETION}"
_WHAT_HANGS_ON = """
RETURN elementId(o), [(o)-[:DESCRIBES]->(e:ElgraphEntity) WHERE e.id < 0 | e.id],
  [(name:ElgraphName)-[:NAMES]->(o) | name.key]
"""
_REPLACED = f"{_ROWS} WHERE o.end_revision <= $revision {_SOME} {_WHAT_HANGS_ON}"
_UNCOMMITTED = f"{_ROWS} WHERE o.first_revision > $revision {_SOME} {_WHAT_HANGS_ON}"
_REPRIEVE = f"{_ROWS} WHERE o.end_revision > $revision {_SOME} REMOVE o.end_revision RETURN true"
_DELETE_ROWS = f"UNWIND $ids AS id MATCH (n:ElgraphOwn) WHERE elementId(n) = id {DELETE_NODES}"
_DELETE_UNUSED_NAMES = f"""
UNWIND $keys AS key
MATCH (n:ElgraphName {{key: key, {OURS}}})
WHERE NOT EXISTS {{ (n)-[:NAMES|REFERS_TO]->() }}
{DELETE_NODES}
"""
_ENTITIES = f"UNWIND $ids AS id MATCH (n:ElgraphEntity {{id: id, {OURS}}})"
# A title that is set stays in its index for this transaction, even if its node is then deleted.
_RETITLE = f"""
{_ENTITIES}
WITH n, head([(o:ElgraphOwn)-[:DESCRIBES]->(n) | o]) AS row
FOREACH (_ IN CASE WHEN row IS NOT NULL THEN [1] END | SET n.title = row.title, n.own_key = row.own_key)
WITH n, row WHERE row IS NULL
RETURN n.id
"""
_DELETE_ENTITIES = f"{_ENTITIES} {DELETE_NODES}"


@dataclass
class Change:
    graph: Graph
    editor: str  # random, so that it also tells this edition from any other
    revision: int = 0  # the one in which what is written counts
    last_own_id: int = 0
    is_pending: bool = False

    def write[T](self, work: Callable[[Run], T]) -> T:
        """One of the change's transactions. Its rows must be marked with `revision`."""
        self.is_pending = True
        return self.transaction(work)

    def commit(self, work: Callable[[Run], object] = lambda run: None) -> None:
        """Make all that was written count, together with `work`."""

        def finish(run: Run) -> None:
            work(run)
            run(_COMMIT, revision=self.revision, last_own_id=self.last_own_id, editor=self.editor)

        with recording_edition(self.graph.build, self.editor):
            self.transaction(finish)
        self.is_pending = False

    def transaction[T](self, work: Callable[[Run], T]) -> T:
        def checked(run: Run) -> T:
            # Our file lock does not hold back a copy of the home that shares this graph.
            if run(_EDITOR)[0][0] != self.editor:
                raise KnowledgeBaseError("Another home has begun to change this graph. Try again.")
            return work(run)

        return self.graph.edit(checked)


@contextmanager
def changing(graph: Graph) -> Iterator[Change]:
    """What the block writes is undone, unless it commits. After a kill, the next change undoes it."""
    busy = "Another change to your entities or corrections has run for two minutes. Try again when it ends."
    with locked(graph.build.edits / "lock", wait=EDIT_WAIT_SECONDS, busy=busy):
        change = Change(graph, secrets.token_hex(4))
        ((revision, change.last_own_id, change.is_pending, is_first),) = graph.edit(
            lambda run: run(_BEGIN, editor=change.editor)
        )
        change.revision = revision + 1
        if is_first:
            create_indexes(graph.connection)
        if change.is_pending:
            _clear_up(change)
        try:
            yield change
        except ElgraphError:
            _end(change)
            raise
        _end(change)


def _end(change: Change) -> None:
    try:
        _clear_up(change)
        change.transaction(lambda run: run(_END))
    except ElgraphError as error:
        # Readers see the same whether this is done or not.
        _log.warning("Old rows are left for the next change to delete. %s", printable(str(error)))


def _clear_up(change: Change) -> None:
    """Delete the rows that no longer count or never did, and update all that hangs on rows."""
    # Asked anew, since a commit whose answer was lost may have been made.
    revision = change.transaction(lambda run: run(_REVISION))[0][0]
    while change.is_pending and change.transaction(lambda run: run(_REPRIEVE, revision=revision)):
        pass
    for finding in (_UNCOMMITTED, _REPLACED) if change.is_pending else (_REPLACED,):
        while change.transaction(partial(_delete_some, finding, revision)):
            pass
    change.is_pending = False
    for name in saved.showing_returned(change.graph.connection.read):
        change.transaction(partial(saved.draw_again, name=name))
    for returned in parts(unknown.returned(change.graph.connection.read).items(), _RETURNING_AT_ONCE):
        while change.transaction(partial(unknown.move_to_entities, entities=dict(returned))):
            pass
    _renew_filter(change)


def _delete_some(finding: str, revision: int, run: Run) -> bool:
    """Returns whether there may be more."""
    if not (rows := run(finding, revision=revision)):
        return False
    if unknown.move_from_entities(run, [row[0] for row in rows]):
        return True
    keys = [key for _, _, row_keys in rows for key in row_keys]
    run(_DELETE_ROWS, ids=[row[0] for row in rows])
    run(_DELETE_UNUSED_NAMES, keys=list(set(keys)))
    run(name_filter.COUNT_GONE, names=len(keys))
    if gone := [id_ for (id_,) in run(_RETITLE, ids=list({id_ for _, ids, _ in rows for id_ in ids}))]:
        documents = saved.take_down(run, gone)
        run(_DELETE_ENTITIES, ids=gone)
        for record in documents:
            saved.draw(run, record)
    return len(rows) == _ROWS_PER_DELETION


def _renew_filter(change: Change) -> None:
    ((names, gone, last),) = change.transaction(lambda run: run(name_filter.COUNTS))
    if last is None or 2 * gone < names:
        return
    for entries in parts(change.graph.connection.stream(name_filter.ALL_ENTRIES)):
        change.transaction(partial(name_filter.append_to_filter, entries=entries, after=last))
    change.transaction(lambda run: run(name_filter.DROP_OLD_BLOCKS, last=last, names=names))
