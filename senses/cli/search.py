"""Commands that index and search a job."""

import shutil
import sys
import textwrap
from typing import Annotated

import typer
from typer import Argument, Option

from senses.cli import app as shared
from senses.cli.app import app, open_store
from senses.cli.filters import Where, explain_nothing, metadata_filter
from senses.cli.output import cell, print_json, print_table, say
from senses.errors import InputError
from senses.search.results import SearchResult


@app.command()
def index(
    job: str,
    remove: Annotated[bool, Option("--remove", help="Drop the index, and keep the job.")] = False,
    workers: shared.Workers = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Make a job searchable, and keep it so. Run it again to resume."""
    with open_store(url) as store:
        if remove:
            store.remove_index(job)
            removed = {"job": job, "removed": True}
            return print_json(removed) if as_json else say(f"Removed the index of {job}.")
        summary = store.index(job, workers=workers)
    if as_json:
        return print_json(summary)
    return say(
        f"Job {job} is searchable: {summary.documents:,} documents indexed in "
        f"{summary.seconds:.1f} s, {summary.passages:,} passages in all"
    )


@app.command()
def search(
    text: Annotated[list[str], Argument(metavar="TEXT")],
    job: Annotated[
        str | None,
        Option(metavar="NAME", help="Find this job's documents; `senses index` it first."),
    ] = None,
    k: shared.Count = 10,
    under: Annotated[
        str | None,
        Option(metavar="SYNSET", help="Only synsets below this one, or documents that use any."),
    ] = None,
    where: Where = None,
    pos: shared.Pos = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Find a job's documents by meaning or, without --job, the synsets that fit a description."""
    query = " ".join(text)
    if job is None:
        if where:
            raise InputError("--where chooses among a job's documents, so it needs --job.")
        with open_store(url) as store:
            synsets = store.search(query, k, under=under, pos=pos)
        return print_table(synsets, "synset score definition", as_json=as_json)
    if pos:
        raise InputError("--pos chooses among synsets, so it doesn't go with --job.")
    with open_store(url) as store:
        rows = store.search_documents(query, job, k, metadata=metadata_filter(where), under=under)
    if as_json or not rows:
        print_table(rows, "", as_json=as_json)
        return explain_nothing(rows, where)
    return _print_results(rows)


def _print_results(rows: list[SearchResult]) -> None:
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else sys.maxsize
    for row in rows:
        typer.secho(f"{cell(row.document)}  {cell(row.score)}  {cell(row.why)}", fg="cyan")
        typer.echo(
            textwrap.indent(textwrap.fill(cell(" ".join(row.snippet.split())), width - 4), "    ")
        )
