"""Commands that keep a job in step with a table."""

from typing import Annotated, Any

from typer import Argument, Option

from senses.cli import app as shared
from senses.cli.app import app, open_store
from senses.cli.corpora import FAILURES_SHOWN, report
from senses.cli.output import print_json, say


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
    with open_store(url) as store:
        summary = store.follow(
            table,
            job,
            method,
            text_field=text_field,
            id_field=id_field,
            fields=field or None,
            once=once,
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
