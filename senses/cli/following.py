"""Commands that keep a job in step with a table."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Annotated, Any

from typer import Argument, Option

from senses.cli import app as shared
from senses.cli.app import app, open_store
from senses.cli.corpora import FAILURES_SHOWN, report
from senses.cli.output import print_json, say

_LAST_ROUND = 2  # seconds


@contextmanager
def _stopping() -> Iterator[threading.Event]:
    """Take Ctrl-C or SIGTERM as the usual way to end. A long round is interrupted all the same."""
    stop = threading.Event()

    def end(*_: object) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
            signal.signal(number, signal.default_int_handler)
        signal.alarm(_LAST_ROUND)
        stop.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, end)
    try:
        yield stop
    finally:
        signal.alarm(0)


@app.command()
def follow(
    table: Annotated[str, Argument(help="A table of the store's database, as [SCHEMA.]NAME.")],
    job: Annotated[str | None, Option(metavar="NAME", help="[default: the table's name]")] = None,
    method: Annotated[
        str | None,
        Option(help="As for `annotate`. [default: the job's own, or contextual for a new one]"),
    ] = None,
    text_field: Annotated[
        str | None, Option(metavar="COLUMN", help="The column that holds the text.")
    ] = None,
    id_field: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The column that names a row. [default: the primary key]"),
    ] = None,
    field: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="A column to keep as metadata. Repeatable. [default: all the others]",
        ),
    ] = None,
    once: Annotated[
        bool, Option("--once", help="Stop when the job has caught up. Changes are still queued.")
    ] = False,
    workers: shared.Workers = None,
    weights: shared.Weights = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Annotate a table, and keep the job in step with it until you stop this."""
    options: dict[str, Any] = {"weights": weights} if weights else {}
    with open_store(url) as store, nullcontext() if once else _stopping() as stop:
        summary = store.follow(
            table,
            job,
            method,
            text_field=text_field,
            id_field=id_field,
            fields=field or None,
            once=once,
            stop=stop,
            workers=workers,
            **options,
        )
        failures = store.failures(summary.job, FAILURES_SHOWN) if once and summary.failures else []
    report(summary, failures if once else None, as_json=as_json)


@app.command()
def unfollow(job: str, as_json: shared.Json = False, url: shared.Url = None) -> None:
    """Take a job's triggers off its table, and drop its queue. The job stays."""
    with open_store(url) as store:
        store.unfollow(job)
    if as_json:
        return print_json({"job": job, "follows": None})
    return say(f"The job {job} no longer follows a table.")
