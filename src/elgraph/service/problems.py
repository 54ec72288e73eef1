"""Errors as HTTP answers: a status and `{"detail": one message}`."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect

from elgraph.errors import ElgraphError, InputError, LimitError
from elgraph.formats.escaping import json_text
from elgraph.service.schemas import Problem

NOT_FOUND = {"model": Problem, "description": "There is no such entity."}
RESPONSES: dict[int | str, dict[str, Any]] = {
    422: {"model": Problem, "description": "The request cannot be used."},
    503: {"model": Problem, "description": "Neo4j is down. Try again later."},
}


def add_handlers(app: FastAPI) -> None:
    @app.exception_handler(ElgraphError)
    async def known_error(request: Request, error: ElgraphError) -> Response:
        if isinstance(error, InputError):
            return problem(413 if isinstance(error, LimitError) else 422, str(error))
        return problem(503, str(error), {"Retry-After": "5"})

    @app.exception_handler(ClientDisconnect)
    async def client_left(request: Request, error: ClientDisconnect) -> Response:
        return problem(400, "The client left before its answer was ready.")

    # FastAPI's answer would repeat the whole input, once for each fault in it.
    @app.exception_handler(RequestValidationError)
    async def invalid_request(request: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            return problem(415, "Send JSON, with the header Content-Type: application/json.")
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        return problem(413 if fault["type"] == "too_long" else 422, f"{place}: {fault['msg']}.")


def problem(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    return Response(json_text({"detail": detail}), status, headers, "application/json")
