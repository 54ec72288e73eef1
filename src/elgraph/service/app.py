"""The service's routes."""

from collections.abc import Callable, Iterable
from importlib.metadata import version
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Body, FastAPI, Query, Request, Response
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from elgraph.documents import MAX_CANDIDATES, Document
from elgraph.errors import InputError
from elgraph.formats.linked_document import LinkedDocument
from elgraph.formats.nif import nif_chunks, read_request
from elgraph.formats.results import to_json
from elgraph.service import problems
from elgraph.service.batching import Job
from elgraph.service.hosts import KnownHostsOnly, host_names
from elgraph.service.lanes import Lanes, is_short, json_in_turns
from elgraph.service.looking_up import look_up_routes
from elgraph.service.page import page_routes
from elgraph.service.schemas import DocumentOut, DocumentsIn
from elgraph.service.searching import search_routes
from elgraph.turns import giving_way

if TYPE_CHECKING:
    from elgraph import Linker

MAX_REQUEST_BYTES = 10_000_000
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


def create_app(linker: "Linker", *, allowed_hosts: Iterable[str] = (), token: str | None = None) -> FastAPI:
    """The service around an open linker, which stays the caller's to close.

    `allowed_hosts` are the names, beside this machine's loopback ones, by which clients may reach it.
    `token` lets its bearer review links from elsewhere than the service's own page on loopback.
    """
    # FastAPI's two documentation pages load their scripts from other sites, so both are off.
    app = FastAPI(title="elgraph", version=version("elgraph"), docs=None)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_REQUEST_BYTES)
    app.add_middleware(KnownHostsOnly, allowed=host_names(allowed_hosts))
    problems.add_handlers(app)
    lanes = Lanes(linker)
    app.include_router(_linking_routes(linker, lanes), responses=problems.RESPONSES)
    app.include_router(page_routes(linker, lanes, token))
    app.include_router(look_up_routes(linker), responses=problems.RESPONSES)
    app.include_router(search_routes(linker), responses=problems.RESPONSES)
    return app


def _linking_routes(linker: "Linker", lanes: Lanes) -> APIRouter:
    routes = APIRouter()

    async def answer(
        request: Request, work: Callable[[], str], media_type: str = "application/json"
    ) -> Response:
        return Response(await lanes.run(request, work), media_type=media_type)

    @routes.post("/link", response_model=DocumentOut | list[DocumentOut])
    async def link(
        request: Request,
        body: Annotated[DocumentsIn, Body()],
        top: Top = 0,
        explain: Annotated[bool, Query(description="Say what decided each link.")] = False,
        threshold: Threshold = None,
        only_own: OnlyOwn = False,
        only_type: OnlyTypes = (),
    ) -> Response:
        """Link one document, or a list of them. The answer has the same shape and order."""
        options: dict[str, Any] = {"top": top, "explain": explain, "threshold": threshold}
        options |= {"only_own": only_own, "only_types": only_type}

        def documents() -> list[Document]:
            given = body if isinstance(body, list) else [body]
            return [document.to_document(number) for number, document in enumerate(given, 1)]

        def as_json(linked: Iterable[LinkedDocument]) -> str:
            results = [json_in_turns(to_json(result, candidates=top > 0 or explain)) for result in linked]
            return f"[{', '.join(results)}]" if isinstance(body, list) else results[0]

        # Candidates make even a short text's answer too long to write between other requests.
        if top or explain or not await is_short(request):
            return await answer(request, lambda: as_json(linker.link_many(documents(), **options)))
        linked = await lanes.link_with_others(request, Job(documents(), options))
        return Response(as_json(linked), media_type="application/json")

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

    return routes
