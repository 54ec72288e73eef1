"""The service's routes."""

from collections import Counter
from collections.abc import Callable, Iterable
from importlib.metadata import version
from importlib.resources import files
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Body, FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from elgraph.documents import MAX_CANDIDATES
from elgraph.errors import InputError
from elgraph.formats.escaping import json_text
from elgraph.formats.html import render_page, view_data
from elgraph.formats.nif import nif_chunks, read_request
from elgraph.formats.results import to_json
from elgraph.graph import own_entities
from elgraph.graph.own.names import rows_named
from elgraph.graph.queries import Entity
from elgraph.graph.version import graph_version
from elgraph.service import problems
from elgraph.service.hosts import KnownHostsOnly, host_names
from elgraph.service.lanes import Lanes
from elgraph.service.schemas import DocumentIn, DocumentOut, DocumentsIn, EntityOut, Health, Meaning
from elgraph.service.searching import search_routes
from elgraph.turns import giving_way
from elgraph.wiki.names import ABSENT, MAX_NAME_CHARACTERS, name_key

if TYPE_CHECKING:
    from elgraph import Linker

MAX_REQUEST_BYTES = 10_000_000
_ITEMS_AT_ONCE = 1_000
TURTLE = "application/x-turtle"

Threshold = Annotated[
    float | None,
    Query(
        ge=0, le=1, description="The least probability of a link. By default, that of NIL for its mention."
    ),
]
Top = Annotated[int, Query(ge=0, le=MAX_CANDIDATES, description="How many candidates to list for a mention.")]
OnlyOwn = Annotated[bool, Query(description="Keep only the links to entities that you added.")]
OnlyTypes = Annotated[
    tuple[str, ...], Query(description="Keep only the links of this type. May be repeated.")
]


def create_app(linker: "Linker", *, allowed_hosts: Iterable[str] = ()) -> FastAPI:
    """The service around an open linker, which stays the caller's to close.

    `allowed_hosts` are the names, beside this machine's loopback ones, by which clients may reach it.
    """
    # FastAPI's two documentation pages load their scripts from other sites, so both are off.
    app = FastAPI(title="elgraph", version=version("elgraph"), docs_url=None, redoc_url=None)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_REQUEST_BYTES)
    app.add_middleware(KnownHostsOnly, allowed=host_names(allowed_hosts))
    problems.add_handlers(app)
    app.include_router(_linking_routes(linker), responses=problems.RESPONSES)
    app.include_router(_look_up_routes(linker), responses=problems.RESPONSES)
    app.include_router(search_routes(linker), responses=problems.RESPONSES)
    return app


def _linking_routes(linker: "Linker") -> APIRouter:
    routes, lanes = APIRouter(), Lanes(linker)
    assets = files("elgraph.service")
    form, script = ((assets / name).read_text(encoding="utf-8") for name in ("paste.html", "paste.js"))
    paste_page = render_page([], form=form, form_script=script)

    async def answer(
        request: Request, work: Callable[[], str], media_type: str = "application/json"
    ) -> Response:
        return Response(await lanes.run(request, work), media_type=media_type)

    @routes.post("/link", response_model=DocumentOut | list[DocumentOut])
    async def link(
        request: Request,
        body: Annotated[DocumentsIn, Body()],
        top: Top = 0,
        threshold: Threshold = None,
        only_own: OnlyOwn = False,
        only_type: OnlyTypes = (),
    ) -> Response:
        """Link one document, or a list of them. The answer has the same shape and order."""

        def work() -> str:
            given = body if isinstance(body, list) else [body]
            documents = [document.to_document(number) for number, document in enumerate(given, 1)]
            results = [
                _json_in_turns(to_json(result, candidates=top > 0))
                for result in linker.link_many(
                    documents, top=top, threshold=threshold, only_own=only_own, only_types=only_type
                )
            ]
            return f"[{', '.join(results)}]" if isinstance(body, list) else results[0]

        return await answer(request, work)

    turtle = {"content": {TURTLE: {"schema": {"type": "string"}}}}

    @routes.post(
        "/nif", response_class=Response, responses={200: turtle}, openapi_extra={"requestBody": turtle}
    )
    async def nif(
        request: Request, threshold: Threshold = None, only_own: OnlyOwn = False, only_type: OnlyTypes = ()
    ) -> Response:
        """Link NIF in Turtle, as GERBIL sends it. Phrases in the request replace detection."""
        try:
            text = (await request.body()).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError("Turtle must be sent as UTF-8.") from None

        def work() -> str:
            results = linker.link_many(
                read_request(text), threshold=threshold, only_own=only_own, only_types=only_type
            )
            return "".join(giving_way(nif_chunks(results)))

        return await answer(request, work, TURTLE)

    @routes.get("/", include_in_schema=False)
    async def front_page() -> HTMLResponse:
        return HTMLResponse(paste_page)

    @routes.post("/explain", include_in_schema=False)
    async def explain(request: Request, body: DocumentIn) -> Response:
        def work() -> str:
            (result,) = linker.link_many([body.to_document(1)], explain=True)
            return _json_in_turns(view_data(result))

        return await answer(request, work)

    return routes


def _json_in_turns(value: object) -> str:
    """As `json_text`, which would hold the interpreter for seconds with a book's links."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json_text(key)}: {_json_in_turns(value[key])}" for key in value) + "}"
    if isinstance(value, list):
        starts = range(0, len(value), _ITEMS_AT_ONCE)
        parts = (json_text(value[start : start + _ITEMS_AT_ONCE])[1:-1] for start in giving_way(starts, 1))
        return f"[{', '.join(parts)}]"
    return json_text(value)


def _look_up_routes(linker: "Linker") -> APIRouter:
    routes = APIRouter()

    def describe(entity: Entity) -> dict[str, object]:
        return {name: getattr(entity, name) for name in EntityOut.model_fields}

    @routes.get("/entities", response_model=list[Meaning])
    def meanings(name: Annotated[str, Query(max_length=MAX_NAME_CHARACTERS)]) -> object:
        """The entities that a name may refer to, the most often linked first."""
        graph, key = linker.graph, name_key(name, linker.build.language)
        counts: Counter[int] = Counter()
        for row in graph.candidates([key])[0][:MAX_CANDIDATES]:
            if row["entity"] != ABSENT:
                counts[int(row["entity"])] += int(row["count"])
        own = [row.id for row in rows_named(graph, [key])[0] if row.id is not None]
        entities = own_entities.describe(graph, list({*counts, *own})).values()
        ranked = sorted(
            entities,
            key=lambda entity: (-counts[entity.id], -entity.inlink_count, entity.title, entity.entity_id),
        )
        return [{**describe(entity), "count": counts[entity.id]} for entity in ranked]

    @routes.get("/entities/{title:path}", response_model=EntityOut, responses={404: problems.NOT_FOUND})
    def entity(title: str) -> object:
        """An entity by its id, its title or a redirect to it."""
        if not (found := own_entities.look_up(linker.graph, title)):
            raise HTTPException(404, f"No entity has the title or id {title!r}.")
        return describe(found)

    @routes.get("/health")
    def health() -> Health:
        """Succeeds only if Neo4j answers."""
        graph = linker.graph
        build = graph.build
        return Health(
            wiki=build.wiki, build=build.id, entities=graph.entity_count, version=graph_version(graph)
        )

    return routes
