"""The routes that look entities up."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, HTTPException, Query

from elgraph.documents import MAX_CANDIDATES
from elgraph.graph import own_entities
from elgraph.graph.own.names import rows_named
from elgraph.graph.queries import Entity, Graph
from elgraph.graph.version import graph_version
from elgraph.service import problems
from elgraph.service.schemas import EntityOut, Health, Meaning
from elgraph.wiki.names import ABSENT, MAX_NAME_CHARACTERS, name_key

if TYPE_CHECKING:
    from elgraph import Linker

Name = Annotated[str, Query(max_length=MAX_NAME_CHARACTERS)]


def entities_named(graph: Graph, name: str) -> list[tuple[Entity, int]]:
    """With how many links use the name for each, the most first."""
    key = name_key(name, graph.build.language)
    counts: Counter[int] = Counter()
    for row in graph.candidates([key])[0][:MAX_CANDIDATES]:
        if row["entity"] != ABSENT:
            counts[int(row["entity"])] += int(row["count"])
    own = [row.id for row in rows_named(graph, [key])[0] if row.id is not None]
    entities = own_entities.describe(graph, list({*counts, *own})).values()
    ranked = sorted(
        entities, key=lambda each: (-counts[each.id], -each.inlink_count, each.title, each.entity_id)
    )
    return [(entity, counts[entity.id]) for entity in ranked]


def described(entity: Entity) -> dict[str, object]:
    return {name: getattr(entity, name) for name in EntityOut.model_fields}


def look_up_routes(linker: "Linker") -> APIRouter:
    routes = APIRouter()

    @routes.get("/entities", response_model=list[Meaning])
    def meanings(name: Name) -> object:
        """The entities that a name may refer to, the most often linked first."""
        return [{**described(entity), "count": count} for entity, count in entities_named(linker.graph, name)]

    @routes.get("/entities/{title:path}", response_model=EntityOut, responses={404: problems.NOT_FOUND})
    def entity(title: str) -> object:
        """An entity by its id, its title or a redirect to it."""
        if not (found := own_entities.look_up(linker.graph, title)):
            raise HTTPException(404, f"No entity has the title or id {title!r}.")
        return described(found)

    @routes.get("/health")
    def health() -> Health:
        """Succeeds only if Neo4j answers."""
        graph = linker.graph
        build = graph.build
        return Health(
            wiki=build.wiki, build=build.id, entities=graph.entity_count, version=graph_version(graph)
        )

    return routes
