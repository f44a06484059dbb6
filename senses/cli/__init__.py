"""The `senses` command: thin Typer commands over `Store`, and the rendering of their results."""

import atexit
import gc
import logging
import os
import signal
import sys

# Importing these registers their commands.
from senses.cli import (  # noqa: F401
    analysis,
    corpora,
    corrections,
    database,
    evaluation,
    following,
    languages,
    lexicons,
    search,
    searching,
    serving,
    tagging,
    vectors,
    words,
)
from senses.cli.app import app
from senses.cli.output import ErrorStreamHandler, say
from senses.errors import SensesError


def main() -> None:
    # Searching the imports' objects for cycles, and again at exit, is a quarter of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    logger = logging.getLogger("senses")
    logger.addHandler(ErrorStreamHandler())
    logger.setLevel(logging.INFO)
    logging.getLogger("psycopg").setLevel(logging.ERROR)  # its warnings repeat our errors
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "0" if sys.stderr.isatty() else "1")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except SensesError as error:
        say(f"Error: {error}")
    except MemoryError:
        say(
            "Error: out of memory. What was committed is kept; try fewer --workers, or smaller documents."
        )
    except OSError as error:
        say(f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}")
    sys.exit(1)
