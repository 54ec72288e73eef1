"""The reads of linking. Rows are what costs over Bolt, so each returns a few long lists."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Ints
from elgraph.errors import KnowledgeBaseError
from elgraph.formats.own_entity import OwnEntity
from elgraph.graph.blocks import ENTITIES_PER_BLOCK, name_blocks, unpack_candidates, unpack_inlinks
from elgraph.graph.bolt import Connection, Run
from elgraph.graph.schema import OURS, STAMP, missing_graph
from elgraph.graph.server.reserve import require_room
from elgraph.home import Build, Home, is_read_only
from elgraph.references import PAGE
from elgraph.versions import GRAPH_FORMAT, USER_DATA_FORMAT, mismatch
from elgraph.wiki.names import name_hash
from elgraph.wiki.titles import USUAL_CASE, TitleCase, normalize_title, page_url

CANDIDATES = f"""
{STAMP}
RETURN COLLECT {{
  UNWIND $blocks AS block MATCH (n:ElgraphCandidates {{block: block, {OURS}}}) RETURN n.packed ORDER BY block
}}
"""
# A block whose entities have no in-links has no `packed`.
ENTITIES = f"""
RETURN COLLECT {{
  UNWIND $ids AS id MATCH (e:ElgraphEntity {{id: id, {OURS}}})
  RETURN [id, e.title, coalesce(e.description, ''), e.qid, e.has_page, e.inlink_count, e.type]
}}, COLLECT {{
  UNWIND $blocks AS block MATCH (n:ElgraphInlinks {{block: block, {OURS}}})
  RETURN [block, n.bounds, coalesce(n.packed, '')]
}}
"""
# Adding 0 keeps the planner off the index of ids.
_TITLES = f"""
UNWIND $titles AS title
OPTIONAL MATCH (e:ElgraphEntity {{title: title, {OURS}}}) WHERE e.id + 0 >= 0
OPTIONAL MATCH (:ElgraphRedirect {{title: title, {OURS}}})-[:REDIRECTS_TO]->(target:ElgraphEntity)
WITH title, coalesce(e, target) AS found WHERE found IS NOT NULL
RETURN collect([title, found.id, found.title, found.qid])
"""
_QIDS = f"""
MATCH (e:ElgraphEntity {{{OURS}}}) WHERE e.qid IN $qids
RETURN e.qid, e.id, e.title ORDER BY e.inlink_count, e.title
"""


class Entity(NamedTuple):
    id: int  # negative for an entity of the user's own
    title: str
    description: str
    qid: str | None
    url: str | None  # the one that the user gave, else its page's
    has_page: bool
    inlink_count: int
    inlinks: bytes  # sorted little-endian uint32 hashes of the linking articles, cut short for a hub
    type: str | None = None
    own: tuple[OwnEntity, ...] = ()  # the user's rows about it, once `with_rows` has added them

    @property
    def entity_id(self) -> str:
        """What names it in results. Unlike `id`, it is the same in every build."""
        return (self.own and self.own[0].id) or self.qid or self.title

    @property
    def reference(self) -> str:
        return self.own[0].key if self.own and self.id < 0 else PAGE + self.title

    @property
    def meta(self) -> dict[str, Any]:
        return {name: value for row in reversed(self.own) for name, value in row.meta.items()}


class Found(NamedTuple):
    id: int
    title: str
    is_redirect: bool
    qid: str | None = None


class Graph:
    """One build's graph. It is thread-safe, and works again by itself once a stopped server is back."""

    def __init__(self, connection: Connection, home: Home, build: Build) -> None:
        self.connection = connection
        self.home = home
        self.build = build
        self.title_case = TitleCase(build.language, build.case_sensitive)
        rows = connection.read(f"{STAMP} RETURN properties(stamp)")
        if not rows:
            raise missing_graph(connection, build)
        stamp = rows[0][0]
        # Of a format 1 build, only the user's data is ever read, for an upgrade.
        if not build.format == stamp["format"] == 1:
            for subject, found, wanted in (
                ("The graph", stamp["format"], GRAPH_FORMAT),
                ("Your data in the graph", stamp.get("user_data_format"), USER_DATA_FORMAT),
            ):
                if found != wanted:
                    raise KnowledgeBaseError(mismatch(subject, found, wanted))
        self.article_count: int = stamp["articles"]
        self.entity_count: int = stamp["entities"]  # Wikipedia's, whose ids are 0 to entity_count - 1
        self._block_bits: int = stamp.get("block_bits", 0)

    def candidates(self, keys: Sequence[str]) -> tuple[NDArray[Any], Ints]:
        """Rows of `CANDIDATE` for the wiki's best entities of each key, and the place in `keys` of each."""
        hashes = np.array([*map(name_hash, keys)], np.uint64)
        blocks = np.unique(name_blocks(hashes, self._block_bits)).tolist()
        if not (found := self.connection.read(CANDIDATES, blocks=blocks)):
            raise missing_graph(self.connection, self.build)
        return unpack_candidates(found[0][0], hashes)

    def entities(self, ids: Sequence[int]) -> dict[int, Entity]:
        """Without what the user has said of them."""
        ids = list(map(int, ids))
        wanted = list({id_ // ENTITIES_PER_BLOCK for id_ in ids})
        ((rows, found),) = self.connection.read(ENTITIES, ids=ids, blocks=wanted)
        blocks = {block: (bounds, packed) for block, bounds, packed in found}
        entities = {}
        for id_, title, description, qid, has_page, inlink_count, type_ in rows:
            block = blocks.get(id_ // ENTITIES_PER_BLOCK)
            inlinks = unpack_inlinks(id_, *block) if block else b""
            url = page_url(self.build.base_url, title) if id_ >= 0 and self.build.base_url else None
            entities[id_] = Entity(id_, title, description, qid, url, has_page, inlink_count, inlinks, type_)
        return entities

    def find(self, titles: Sequence[str]) -> dict[str, Found]:
        return find_titles(self.connection.read, titles, self.title_case)

    def revision(self) -> int:
        """A number that changes whenever the user's own entities or corrections do."""
        rows = self.connection.read(f"{STAMP} RETURN stamp.revision")
        if not rows:
            raise missing_graph(self.connection, self.build)
        return rows[0][0]

    def edit[T](self, work: Callable[[Run], T]) -> T:
        """Change the user's data in one transaction. Edits wait for each other, by a lock on the stamp."""

        def locked(run: Run) -> T:
            if not run(f"{STAMP} SET stamp.edited = timestamp() RETURN true"):
                raise missing_graph(self.connection, self.build)
            return work(run)

        if self.build.on_local_server:
            if is_read_only(self.build.store):
                raise KnowledgeBaseError(f"{self.home.path} is read-only, so nothing was changed.")
            require_room(self.build.store)
        return self.connection.write(locked)

    def close(self) -> None:
        self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def spellings(title: str, case: TitleCase) -> tuple[str, ...]:
    """As it is spelt, and as its wiki would spell it."""
    # To Wikipedia, "C# toolkit" is a section of the page "C".
    return (title,) if "#" in title else (title, normalize_title(title, case))


def find_titles(run: Run, titles: Sequence[str], case: TitleCase = USUAL_CASE) -> dict[str, Found]:
    """The wiki's entity of each title."""
    forms = {title: spellings(title, case) for title in titles}
    rows = run(_TITLES, titles=list(set().union(*forms.values())))[0][0] if forms else []
    found = {spelling: Found(id_, title, title != spelling, qid) for spelling, id_, title, qid in rows}
    return {title: found[s] for title, spelt in forms.items() for s in reversed(spelt) if s in found}


def find_qids(run: Run, qids: Sequence[str]) -> dict[str, Found]:
    rows = run(_QIDS, qids=list(qids)) if qids else []
    return {qid: Found(id_, title, False, qid) for qid, id_, title in rows}
