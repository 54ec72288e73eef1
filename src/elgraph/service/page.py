"""The front page, and the routes that only it calls: to explain a text, and to review links."""

from collections.abc import Container, Mapping
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, StrictBool, StrictInt, StrictStr

from elgraph.build.review_choices import Choice, Choices
from elgraph.corpus.review.queue import next_to_review
from elgraph.documents import Document, LinkedText, Span
from elgraph.errors import InputError
from elgraph.formats.html import render_page, view_data
from elgraph.graph import own_entities
from elgraph.graph.corrections import Correction, add_corrections, remove_corrections
from elgraph.graph.own.meanings import meanings, similar_titles
from elgraph.service.lanes import Lanes, json_in_turns
from elgraph.service.looking_up import Name, described, entities_named
from elgraph.service.schemas import DocumentIn
from elgraph.service.writers import writers_only

if TYPE_CHECKING:
    from elgraph import Linker

_MOST_FOUND = 12
_JSON = "application/json"


class ChoiceIn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    reference: StrictStr | None = None
    is_name: StrictBool = True


class LabelIn(BaseModel):
    id: StrictStr
    text: StrictStr
    start: StrictInt
    end: StrictInt
    choice: ChoiceIn | None


class CorrectionIn(BaseModel):
    name: StrictStr
    choice: ChoiceIn | None


def page_routes(linker: "Linker", lanes: Lanes, token: str | None) -> APIRouter:
    routes, choices = APIRouter(include_in_schema=False), Choices(linker.home)
    assets = files("elgraph.service")
    form, *scripts = (
        (assets / name).read_text(encoding="utf-8") for name in ("paste.html", "paste.js", "review.js")
    )
    page = render_page([], form=form, form_script="".join(scripts))
    guarded = [Depends(writers_only(token))]

    @routes.get("/")
    async def front_page() -> HTMLResponse:
        # In another site's frame, a user could be led to press its keys.
        return HTMLResponse(page, headers={"Content-Security-Policy": "frame-ancestors 'self'"})

    @routes.post("/explain")
    async def explain(request: Request, body: DocumentIn) -> Response:
        def work() -> str:
            (result,) = linker.link_many([body.to_document(1)], explain=True)
            return json_in_turns(_with_choices(result, choices.of([result.text])[result.text]))

        return Response(await lanes.run(request, work), media_type=_JSON)

    @routes.get("/review/entities")
    def search(name: Name) -> object:
        """By id or title, then by any name, then by a title like it."""
        graph = linker.graph
        exact, similar = (
            [
                each.id
                for options in meanings(graph.connection.read, texts, graph.title_case).values()
                for each in options
            ]
            for texts in ([name], similar_titles(graph, name))
        )
        ids = dict.fromkeys([*exact, *(entity.id for entity, _ in entities_named(graph, name)), *similar])
        found = own_entities.describe(graph, [id_ for id_ in ids if id_ is not None])
        return [described(found[id_]) for id_ in ids if id_ in found][:_MOST_FOUND]

    @routes.post("/review/corpus", dependencies=guarded)
    async def corpus(request: Request) -> Response:
        def work() -> str:
            batch = next_to_review(linker, choices)
            chosen = choices.of(document.text for document, _ in batch)
            return json_in_turns([_with_choices(each, chosen[each.text], queued) for each, queued in batch])

        return Response(await lanes.run(request, work, is_long=True), media_type=_JSON)

    @routes.post("/review/label", dependencies=guarded)
    def label(body: LabelIn) -> None:
        span = body.start, body.end
        Document(body.id, body.text, (span,))  # checks the span
        choice = Choice(is_name=body.choice.is_name) if body.choice else None
        if body.choice and body.choice.is_name and (reference := body.choice.reference) is not None:
            if (entity := own_entities.look_up(linker.graph, reference)) is None:
                raise InputError(f"The knowledge base has no entity {reference!r:.100}.")
            choice = Choice(entity.reference, entity.title)
        choices.set(body.id, body.text, span, choice)

    @routes.post("/review/correction", dependencies=guarded)
    def correct(body: CorrectionIn) -> None:
        with linker.home.editing():
            if body.choice is None:
                remove_corrections(linker.graph, [body.name], near=())
            else:
                to, is_name = body.choice.reference, body.choice.is_name
                correction = Correction(body.name, to, nil=is_name and to is None, not_a_name=not is_name)
                add_corrections(linker.graph, [correction])

    return routes


def _with_choices(
    document: LinkedText, chosen: Mapping[Span, Choice], queued: Container[Span] | None = None
) -> dict[str, Any]:
    data = view_data(document)
    for link in data["links"]:
        span = link["start"], link["end"]
        link["choice"] = chosen[span]._asdict() if span in chosen else None
        link["queued"] = queued is None or span in queued
    return data
