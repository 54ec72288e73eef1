"""Who may use the routes that write: the service's own page on loopback, and else only the token's bearer."""

import secrets
from collections.abc import Callable

from fastapi import HTTPException, Request

from elgraph.errors import InputError
from elgraph.service.hosts import host_name, is_local

_LEAST_TOKEN_CHARACTERS = 16
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")


def writers_only(token: str | None) -> Callable[[Request], None]:
    """A dependency for such routes."""
    if token and not (len(token) >= _LEAST_TOKEN_CHARACTERS and all("!" <= each <= "~" for each in token)):
        raise InputError(f"The token needs {_LEAST_TOKEN_CHARACTERS} or more ASCII characters, and no space.")
    wanted = f"Bearer {token}".encode() if token else None

    def check(request: Request) -> None:
        given = request.headers.get("Authorization", "").encode()
        if (wanted and secrets.compare_digest(given, wanted)) or _is_own_page(request):
            return
        if wanted:
            raise HTTPException(401, "This needs the service's token.", {"WWW-Authenticate": "Bearer"})
        raise HTTPException(
            403,
            "Only the service's own page on loopback may review. For others, set ELGRAPH_TOKEN.",
        )

    return check


def _is_own_page(request: Request) -> bool:
    """A page on another port of this machine is another site. A proxy reaches loopback for anyone."""
    headers, (reached_at, _) = request.headers, request.scope.get("server") or ("", None)
    host = headers.get("Host", "")
    return (
        is_local(reached_at)
        and is_local(host_name(host))
        and headers.getlist("Origin") == [f"{request.url.scheme}://{host}"]
        and not any(name in headers for name in _PROXY_HEADERS)
    )
