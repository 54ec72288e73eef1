"""The reads of linking and training. Rows are what costs over Bolt, so each returns a few long lists."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Ints
from elgraph.errors import KnowledgeBaseError
from elgraph.graph.blocks import CANDIDATE, ENTITIES_PER_BLOCK, name_blocks, unpack_candidates, unpack_inlinks
from elgraph.graph.bolt import Connection, Run
from elgraph.graph.schema import OURS, STAMP, missing_graph
from elgraph.graph.server.reserve import require_room
from elgraph.home import Build, Home
from elgraph.versions import GRAPH_FORMAT, USER_DATA_FORMAT, mismatch
from elgraph.wiki.names import VIA_BITS, name_hash
from elgraph.wiki.titles import USUAL_CASE, TitleCase, normalize_title, page_url

T = TypeVar("T")

_SOURCES_PER_BATCH = 20_000

CANDIDATES = f"""
{STAMP}
RETURN COLLECT {{
  UNWIND $blocks AS block MATCH (n:ElgraphCandidates {{block: block, {OURS}}}) RETURN n.packed ORDER BY block
}}, COLLECT {{
  UNWIND CASE WHEN stamp.revision > 0 THEN range(0, size($keys) - 1) END AS place
  MATCH (:ElgraphName {{key: $keys[place], {OURS}}})-[:NAMES]->(:ElgraphOwn)-[:DESCRIBES]->(e)
  RETURN DISTINCT [place, e.id]
}}
"""
ENTITIES = f"""
RETURN COLLECT {{
  UNWIND $ids AS id MATCH (e:ElgraphEntity {{id: id, {OURS}}})
  RETURN [
    id, e.title, coalesce(e.own_description, e.description, ''), e.qid, e.url, e.has_page, e.inlink_count,
    e.type]
}}, COLLECT {{
  UNWIND $blocks AS block MATCH (n:ElgraphInlinks {{block: block, {OURS}}}) RETURN [block, n.bounds, n.packed]
}}
"""
RESOLVE = f"""
UNWIND $titles AS title
OPTIONAL MATCH (e:ElgraphEntity {{title: title, {OURS}}})
OPTIONAL MATCH (:ElgraphRedirect {{title: title, {OURS}}})-[:REDIRECTS_TO]->(target:ElgraphEntity)
WITH title, coalesce(e, target) AS found WHERE found IS NOT NULL
RETURN collect([title, found.id, found.title])
"""
_SOURCE_RANGE = f"MATCH (e:ElgraphEntity {{{OURS}}}) WHERE $first <= e.id < $end AND e.has_page"
LINKS = f"""
{_SOURCE_RANGE}
RETURN collect([e.id, [(e)-[:LINKS_TO]->(target:ElgraphEntity) | target.id]])
"""
FACTS = f"""
{_SOURCE_RANGE}
MATCH (e)-[fact:FACT]->(target:ElgraphEntity)
RETURN fact.relation AS relation, collect(e.id), collect(target.id) ORDER BY relation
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

    @property
    def entity_id(self) -> str:
        """What names it in results. Unlike `id`, it is the same in every build."""
        return self.qid or self.title


class Found(NamedTuple):
    id: int
    title: str
    is_redirect: bool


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
        """Rows of `CANDIDATE` for the best entities of each key, and the place in `keys` of each row.

        After them come rows with via "own" for the entities that the user gave a key to.
        """
        hashes = np.array([*map(name_hash, keys)], np.uint64)
        blocks = np.unique(name_blocks(hashes, self._block_bits)).tolist()
        if not (found := self.connection.read(CANDIDATES, blocks=blocks, keys=list(keys))):
            raise missing_graph(self.connection, self.build)
        packed, given = found[0]
        rows, places = unpack_candidates(packed, hashes)
        if not given:
            return rows, places
        own = np.zeros(len(given), CANDIDATE)
        own_places, own["entity"] = np.array(given).T
        own["via"] = VIA_BITS["own"]
        return np.concatenate([rows, own]), np.concatenate([places, own_places])

    def entities(self, ids: Sequence[int]) -> dict[int, Entity]:
        ids = list(map(int, ids))
        wanted = list({id_ // ENTITIES_PER_BLOCK for id_ in ids})
        ((rows, found),) = self.connection.read(ENTITIES, ids=ids, blocks=wanted)
        blocks = {block: (bounds, packed) for block, bounds, packed in found}
        entities = {}
        for id_, title, description, qid, url, has_page, inlink_count, type_ in rows:
            block = blocks.get(id_ // ENTITIES_PER_BLOCK)
            inlinks = unpack_inlinks(id_, *block) if block else b""
            if url is None and id_ >= 0 and self.build.base_url:
                url = page_url(self.build.base_url, title)
            entities[id_] = Entity(id_, title, description, qid, url, has_page, inlink_count, inlinks, type_)
        return entities

    def find(self, titles: Sequence[str]) -> dict[str, Found]:
        return find_titles(self.connection.read, titles, self.title_case)

    def resolve(self, titles: Sequence[str]) -> dict[str, int]:
        """The entity of each title that is an entity's or a redirect's."""
        return {title: found.id for title, found in self.find(titles).items()}

    def edges(self) -> Iterator[tuple[str, NDArray[np.int32], NDArray[np.int32]]]:
        """Wikipedia's links and facts as (relation, sources, targets), in batches of a fixed order."""
        for first in range(0, self.entity_count, _SOURCES_PER_BATCH):
            span = {"first": first, "end": first + _SOURCES_PER_BATCH}
            links = self.connection.read(LINKS, **span)[0][0]
            if targets := [target for _, linked in links for target in linked]:
                sources = np.repeat([source for source, _ in links], [len(linked) for _, linked in links])
                yield _sorted_edges("LINKS_TO", sources, targets)
            for relation, sources, targets in self.connection.read(FACTS, **span):
                yield _sorted_edges(relation, sources, targets)

    def revision(self) -> int:
        """A number that changes whenever the user's own entities do."""
        rows = self.connection.read(f"{STAMP} RETURN stamp.revision")
        if not rows:
            raise missing_graph(self.connection, self.build)
        return rows[0][0]

    def edit(self, work: Callable[[Run], T]) -> T:
        """Change the user's data in one transaction. Edits wait for each other, by a lock on the stamp."""

        def locked(run: Run) -> T:
            if not run(f"{STAMP} SET stamp.edited = timestamp() RETURN true"):
                raise missing_graph(self.connection, self.build)
            return work(run)

        if self.build.on_local_server:
            require_room(self.build.store)
        return self.connection.write(locked)

    def close(self) -> None:
        self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def find_titles(run: Run, titles: Sequence[str], case: TitleCase = USUAL_CASE) -> dict[str, Found]:
    """Each title's entity, as it is spelt or else as its wiki would spell it."""
    # To Wikipedia, "C# toolkit" is a section of the page "C".
    spellings = {
        title: (title,) if "#" in title else (title, normalize_title(title, case)) for title in titles
    }
    rows = run(RESOLVE, titles=list(set().union(*spellings.values())))[0][0]
    found = {spelling: Found(id_, title, title != spelling) for spelling, id_, title in rows}
    return {title: found[s] for title, forms in spellings.items() for s in reversed(forms) if s in found}


def _sorted_edges(
    relation: str, sources: Sequence[int] | NDArray[np.int64], targets: Sequence[int]
) -> tuple[str, NDArray[np.int32], NDArray[np.int32]]:
    """Neo4j's order depends on how the graph was loaded, and training must not."""
    pairs = np.sort(np.asarray(sources, np.int64) << 32 | np.asarray(targets, np.int64))
    return relation, (pairs >> 32).astype(np.int32), (pairs & 0xFFFFFFFF).astype(np.int32)
