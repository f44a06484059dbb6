"""The command that serves the HTTP API and the web page."""

import gc
import sys
from contextlib import suppress
from typing import Annotated

from typer import Option

import senses
from senses.cli import app as shared
from senses.cli.app import app, open_store
from senses.cli.output import print_json, say
from senses.web.settings import PORT, RATE, Settings


@app.command()
def serve(
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = PORT,
    host: Annotated[
        str, Option(metavar="H", help="Any address but this machine's own needs a token.")
    ] = "127.0.0.1",
    edit: Annotated[bool, Option("--edit", help="Allow corrections, pins and new senses.")] = False,
    token: Annotated[
        str | None,
        Option(
            metavar="SECRET",
            envvar="SENSES_TOKEN",
            help="What requests must carry. Prefer the variable, which other users can't see.",
        ),
    ] = None,
    rate: Annotated[
        int, Option(min=1, metavar="N", help="The most requests a second from one address.")
    ] = RATE,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Serve the web page, and the HTTP API under /v1."""
    settings = Settings(host, port, edit, token, rate)
    from senses.web import server

    with server.bound_socket(settings) as listener:
        with open_store(url) as store:
            store.ensure_wordnet()
        with senses.Store(url) as store, suppress(KeyboardInterrupt):
            running = server.create_server(store, settings)
            server.warm(running)
            listener.listen()
            address = server.address(listener)
            if as_json:
                print_json({"url": address, "edit": edit})
                sys.stdout.flush()
            say(f"Serving {address}, {'with editing' if edit else 'read-only'}. Ctrl-C stops it.")
            gc.freeze()  # what is loaded stays, so no request need wait while it is searched
            running.run([listener])
