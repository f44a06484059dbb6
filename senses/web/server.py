"""Running the application with uvicorn."""

import logging
import os
import socket
import sys
from typing import cast

import uvicorn
from fastapi import FastAPI

from senses.errors import InputError
from senses.store.facade import Store
from senses.web.app import create_app
from senses.web.protocol import Protocol
from senses.web.settings import Settings

log = logging.getLogger(__name__)

_GRACE = 5  # seconds for the requests under way when the server is stopped
# A thread that comes back from the encoder waits this long for Python's lock, while its core idles.
_SWITCH_INTERVAL = 0.0002


def bound_socket(settings: Settings) -> socket.socket:
    """Take the port before anything slow is loaded, so that a clash is reported at once."""
    listener = socket.socket(socket.AF_INET6 if ":" in settings.host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((settings.host, settings.port))
    except (OSError, TypeError) as error:
        listener.close()
        cause = getattr(error, "strerror", error)
        raise InputError(
            f"Can't listen on {settings.host}, port {settings.port}: {cause}. "
            "Choose another --port or --host."
        ) from None
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def warm(server: uvicorn.Server) -> None:
    """Load the default method and the encoder, so that the first request is as quick as the rest."""
    state, text = cast(FastAPI, server.config.app).state, "The dogs sat on the bank."
    state.batcher.warm(text)
    state.store.tag(text, top=2)
    state.store.embed([text])


class _Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        sys.setswitchinterval(_SWITCH_INTERVAL)
        await super().startup(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await super().shutdown(sockets)
        if self.server_state.tasks:
            # A thread can't be interrupted, and Python would wait for it. An edit is rolled back.
            log.warning("Stopped before every request was answered.")
            os._exit(0)


def create_server(store: Store, settings: Settings) -> uvicorn.Server:
    """Requests aren't logged, since their addresses hold users' text."""
    return _Server(
        uvicorn.Config(
            create_app(store, settings),
            http=Protocol,
            ws="none",
            proxy_headers=settings.token is not None,  # no proxy stands before one without
            lifespan="off",
            log_level="warning",
            access_log=False,
            server_header=False,
            timeout_keep_alive=75,  # longer than clients and proxies keep theirs
            timeout_graceful_shutdown=_GRACE,
        )
    )
