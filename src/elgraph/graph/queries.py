"""The reads of linking and training. Rows are what costs over Bolt, so each returns a few long lists."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from elgraph.errors import KnowledgeBaseError
from elgraph.graph.bolt import Connection, Run
from elgraph.graph.reserve import require_room
from elgraph.graph.schema import OURS, STAMP, missing_graph
from elgraph.home import FORMAT_VERSION, Build, Home
from elgraph.wiki.names import VIA_BITS
from elgraph.wiki.titles import USUAL_CASE, TitleCase, normalize_title

T = TypeVar("T")

# `Name.candidates` repeats a name's REFERS_TO relationships as one list, best first, so that reading the best
# few never walks them all. Each takes these integers; `via` is a set of VIA_BITS.
CANDIDATE_FIELDS = ("entity", "count", "lower", "upper", "via")
_SOURCES_PER_BATCH = 20_000

NAMES = f"""
UNWIND $keys AS key
MATCH (n:ElgraphName {{key: key, {OURS}}})
RETURN collect([key, n.count, n.candidates[..$length], n.own])
"""
ENTITIES = f"""
UNWIND $ids AS id
MATCH (e:ElgraphEntity {{id: id, {OURS}}})
RETURN collect([
  id, e.title, coalesce(e.own_description, e.description, ''), e.qid, e.url, e.has_page, e.inlink_count,
  e.inlinks])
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


class NameRow(NamedTuple):
    """A name's uses as a link, and parallel lists about the entities that it may refer to, best first."""

    count: int  # type: ignore[assignment]
    entities: list[int]
    counts: list[int]
    lower: list[int]
    upper: list[int]
    via: list[int]


class Entity(NamedTuple):
    id: int  # negative for an entity of the user's own
    title: str
    description: str
    qid: str | None
    url: str | None  # None unless the user gave one
    has_page: bool
    inlink_count: int
    inlinks: bytes  # sorted little-endian uint32 hashes of the linking articles, cut short for a hub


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
        rows = connection.read(f"{STAMP} RETURN stamp.format, stamp.articles, stamp.entities")
        if not rows:
            raise missing_graph(connection, build)
        version, articles, entities = rows[0]
        if version != FORMAT_VERSION:
            raise KnowledgeBaseError(
                f"The graph has format {version}, and this version of elgraph reads format {FORMAT_VERSION}. "
                "Build it again with `elgraph ingest SOURCE`."
            )
        self.article_count: int = articles
        self.entity_count: int = entities  # Wikipedia's, whose ids are 0 to entity_count - 1

    def names(self, keys: Sequence[str], limit: int) -> dict[str, NameRow]:
        """The `limit` best entities of each known key, and all that the user gave it to, with via "own"."""
        step = len(CANDIDATE_FIELDS)
        rows = self.connection.read(NAMES, keys=list(keys), length=limit * step)[0][0]
        return {
            key: _with_own(NameRow(count, *(packed[at::step] for at in range(step))), own or ())
            for key, count, packed, own in rows
        }

    def entities(self, ids: Sequence[int]) -> dict[int, Entity]:
        rows = self.connection.read(ENTITIES, ids=list(map(int, ids)))[0][0]
        return {row[0]: Entity._make(row) for row in rows}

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

        if self.build.on_own_server:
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


def _with_own(row: NameRow, own: Sequence[int]) -> NameRow:
    for entity in own:
        if entity in row.entities:
            row.via[row.entities.index(entity)] |= VIA_BITS["own"]
        else:
            row.entities.append(entity)
            row.via.append(VIA_BITS["own"])
            for counts in (row.counts, row.lower, row.upper):
                counts.append(0)
    return row


def _sorted_edges(
    relation: str, sources: Sequence[int] | NDArray[np.int64], targets: Sequence[int]
) -> tuple[str, NDArray[np.int32], NDArray[np.int32]]:
    """Neo4j's order depends on how the graph was loaded, and training must not."""
    pairs = np.sort(np.asarray(sources, np.int64) << 32 | np.asarray(targets, np.int64))
    return relation, (pairs >> 32).astype(np.int32), (pairs & 0xFFFFFFFF).astype(np.int32)
