"""The route that searches the indexed corpus."""

from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field, StrictInt, StrictStr

from elgraph.corpus.search.searching import search
from elgraph.formats.escaping import json_text
from elgraph.formats.passages import MAX_PASSAGES, SearchResult
from elgraph.service.lanes import Lanes

if TYPE_CHECKING:
    from elgraph import Linker

_QUESTION = "A question, a name, a title or an entity's id."
_TOP = "How many passages to give."


class QuestionIn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    q: StrictStr = Field(description=_QUESTION)
    top: StrictInt = Field(10, ge=1, le=MAX_PASSAGES, description=_TOP)


def search_routes(linker: "Linker") -> APIRouter:
    routes, lanes = APIRouter(), Lanes(linker)

    @routes.get("/search", response_model=SearchResult)
    async def search_passages(
        request: Request,
        q: Annotated[str, Query(description=_QUESTION)],
        top: Annotated[int, Query(ge=1, le=MAX_PASSAGES, description=_TOP)] = 10,
    ) -> Response:
        """The indexed passages that best answer a question, best first."""
        found = await lanes.run(request, lambda: json_text(search(linker, q, top=top).to_json()))
        return Response(found, media_type="application/json")

    @routes.post("/search", response_model=SearchResult)
    async def search_by_body(request: Request, body: QuestionIn) -> Response:
        """The same, for a question that is too long or too private for an address."""
        return await search_passages(request, body.q, body.top)

    return routes
