"""Refuses the requests of other sites' pages.

A page can point its host name at 127.0.0.1 (DNS rebinding), and its browser then lets it read the answers.
That name is still in the Host header.
"""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from elgraph.errors import InputError
from elgraph.service.problems import problem

ANY_HOST = "*"


def host_names(given: Iterable[str]) -> frozenset[str]:
    """The bare names in what a user wrote: names, addresses or URLs, with or without a port."""
    names = {text: host_name(text) for text in ([given] if isinstance(given, str) else given)}
    for text, name in names.items():
        if not name or (ANY_HOST in name and name != ANY_HOST):
            raise InputError(f"An allowed host must be a name such as linker.example.org, not {text!r}.")
    return frozenset(names.values())


class KnownHostsOnly:
    """Checks connections to loopback, and all others too once the user has named the hosts to allow."""

    def __init__(self, app: ASGIApp, allowed: frozenset[str]) -> None:
        self._app = app
        self._allowed = allowed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        stranger = self._stranger(scope) if scope["type"] == "http" else None
        if stranger is None:
            await self._app(scope, receive, send)
        else:
            cure = "If it is yours, name it with --allow-host, or in create_app's allowed_hosts."
            await problem(403, f"This service does not answer to {stranger}. {cure}")(scope, receive, send)

    def _stranger(self, scope: Scope) -> str | None:
        reached_at, _ = scope.get("server") or ("", None)
        if ANY_HOST in self._allowed or not (self._allowed or is_local(reached_at)):
            return None
        for header in ("Host", "Origin"):
            for value in Headers(scope=scope).getlist(header):
                name = host_name(value)
                if not (is_local(name) or name in self._allowed or name == reached_at):
                    return f"the {header} {value!r:.100}"
        return None


def host_name(text: str) -> str:
    if address := _address(text):
        return str(address)
    try:
        return (urlsplit(text if "://" in text else f"//{text}").hostname or "").removesuffix(".")
    except ValueError:
        return ""


def is_local(name: str) -> bool:
    if address := _address(name):
        return address.is_loopback or address.is_unspecified
    return name == "localhost"


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
