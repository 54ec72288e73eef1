"""Running the service."""

import asyncio
import socket
from collections.abc import Callable, Sequence
from ipaddress import ip_address
from typing import TYPE_CHECKING

import uvicorn

from elgraph.errors import InputError
from elgraph.service.app import create_app

if TYPE_CHECKING:
    from elgraph import Linker

# Longer than clients keep an idle connection, so that none reuses one just as it is being closed.
KEEP_ALIVE_SECONDS = 75
# After SIGTERM. A client that never ends its request, or never reads its answer, would be waited for forever.
GRACE_SECONDS = 5


def serve(
    open_linker: Callable[[], "Linker"],
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    allowed_hosts: Sequence[str] = (),
    token: str | None = None,
    announce: Callable[[str], None] = print,
) -> None:
    """Serve until interrupted. `announce` is given the URL when the models are loaded."""
    # Both are opened here, not by uvicorn, so that a failure is one ElgraphError.
    with listen(host, port) as listener, open_linker() as linker:
        # A name that the user listens on is theirs.
        if allowed_hosts or ip_address(listener.getsockname()[0]).is_loopback:
            allowed_hosts = [*allowed_hosts, *filter(None, [host])]
        config = uvicorn.Config(
            create_app(linker, allowed_hosts=allowed_hosts, token=token),
            http="h11",  # httptools, which uvicorn prefers if it is installed, reads headers of any length
            log_level="warning",
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            ws="none",
        )
        announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        _Server(config).run(sockets=[listener])


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Uvicorn's time limit would log a traceback for each request. This ends them as if they left."""
        asyncio.get_running_loop().call_later(GRACE_SECONDS, self._hang_up)
        await super().shutdown(sockets)

    def _hang_up(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error}. Try another --port or --host.") from None
    # Connections inherit this. Without it each answer waits 40 ms for the client's delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
