"""Commands that search and compare jobs."""

from typing import Annotated

from typer import Argument, Option

from senses.cli import app as shared
from senses.cli.analysis import Plot, Title
from senses.cli.app import app, open_store
from senses.cli.filters import (
    Below,
    Confidence,
    Where,
    described,
    explain_nothing,
    metadata_filter,
    where_option,
)
from senses.cli.languages import Lang
from senses.cli.output import print_json, print_table, say
from senses.errors import InputError

OneJob = Annotated[str | None, Option(metavar="NAME", help="[default: every job]")]


@app.command()
def concordance(
    synset: str,
    job: OneJob = None,
    k: shared.Count = 20,
    skip: Annotated[int, Option("--skip", "--offset", min=0, help="Pass over this many rows.")] = 0,
    width: Annotated[int, Option(min=0, help="Characters on each side.")] = 40,
    min_confidence: Confidence = 0,
    seed: Annotated[int | None, Option(help="Take a random sample.")] = None,
    below: Annotated[
        bool,
        Option(
            "--below", help="Include what lies below the synset, as terriers below animal.n.01."
        ),
    ] = False,
    where: Where = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """List the uses of a synset in context."""
    with open_store(url) as store:
        rows = store.concordance(
            synset,
            job,
            k=k + 1,
            skip=skip,
            width=width,
            min_confidence=min_confidence,
            seed=seed,
            below=below,
            metadata=metadata_filter(where),
        )
    columns = f"before word after{' synset' * below} confidence document{' job' * (not job)}"
    print_table(rows[:k], columns, as_json=as_json, right="before")
    if len(rows) > k:
        say(f"There are more: raise -k, or pass --skip {skip + k}.")
    explain_nothing(rows, where, below=below)


@app.command()
def passages(
    synsets: Annotated[list[str], Argument(metavar="SYNSET...")],
    job: OneJob = None,
    k: Annotated[
        int | None, Option("-k", "--k", "--limit", min=0, help="How many. [default: all]")
    ] = None,
    min_hits: Annotated[int, Option(min=1, help="How many such words a passage needs.")] = 1,
    below: Below = True,
    excluding: Annotated[
        list[str] | None,
        Option(
            "--exclude", metavar="SYNSET", help="Leave out this and what lies below it. Repeatable."
        ),
    ] = None,
    min_confidence: Confidence = 0,
    where: Where = None,
    lang: Lang = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Print each paragraph about a synset, such as animal.n.01."""
    from senses.cli import pages

    with open_store(url) as store:
        rows = store.find_passages(
            synsets,
            job,
            k=k,
            min_hits=min_hits,
            min_confidence=min_confidence,
            below=below,
            excluding=excluding or (),
            metadata=metadata_filter(where),
            lang=lang,
        )
    if as_json:
        print_json(rows)
    else:
        pages.print_passages(rows)
        say(f"Found {len(rows):,}." if rows else "Nothing found.")
    explain_nothing(rows, where)


@app.command()
def find(
    synsets: Annotated[list[str] | None, Argument(metavar="SYNSET...")] = None,
    job: OneJob = None,
    k: shared.Count = 10,
    match_all: Annotated[
        bool, Option("--all", help="Only documents that have every synset.")
    ] = False,
    below: Below = True,
    min_confidence: Confidence = 0,
    where: Where = None,
    lang: Lang = None,
    like: Annotated[
        str | None,
        Option(metavar="DOCUMENT", help="Find documents like this one of --job instead."),
    ] = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Rank the documents that are about some synsets."""
    if bool(synsets) == bool(like) or (like and not job):
        raise InputError("Name some synsets, or else give --like DOCUMENT and --job.")
    if like and (match_all or not below or min_confidence or lang):
        raise InputError(
            "--all, --exact, --lang and --min-confidence go with synsets, not with --like."
        )
    with open_store(url) as store:
        if like and job:
            similar = store.similar_documents(job, like, k, metadata=metadata_filter(where))
            return print_table(similar, "document score", as_json=as_json)
        rows = store.find_documents(
            synsets or [],
            job,
            k=k,
            match_all=match_all,
            min_confidence=min_confidence,
            metadata=metadata_filter(where),
            below=below,
            lang=lang,
        )
    print_table(rows, ("" if job else "job ") + "document score hits snippet", as_json=as_json)
    return explain_nothing(rows, where)


@app.command()
def compare(
    job_a: str,
    job_b: Annotated[str | None, Argument(help="[default: JOB_A]")] = None,
    by: Annotated[str, Option(metavar="synset|ancestor|lexname")] = "synset",
    word: Annotated[str | None, Option(help="Only the senses of this word.")] = None,
    under: shared.Under = None,
    min_confidence: Confidence = 0,
    where: Where = None,
    where_a: Annotated[
        list[str] | None, where_option("-a", "The same, for the first side.")
    ] = None,
    where_b: Annotated[list[str] | None, where_option("-b", "The same, for the second.")] = None,
    k: shared.Count = 20,
    plot: Plot = None,
    title: Title = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Set the senses of two jobs, or of two parts of one, side by side."""
    if job_b is None and not (where_a or where_b):
        raise InputError("Name a second job, or choose two parts with --where-a and --where-b.")
    job_b = job_a if job_b is None else job_b
    with open_store(url) as store:
        rows = store.compare(
            job_a,
            job_b,
            by=by,
            under=under,
            word=word,
            min_confidence=min_confidence,
            k=k,
            metadata_a=metadata_filter(where, where_a),
            metadata_b=metadata_filter(where, where_b),
        )
        if plot:
            sides = [(job_a, where_a), (job_b, where_b)]
            names = [_side_name(*side, alone=job_a == job_b) for side in sides]
            store.plot(rows, plot, title=title, sides=names)
        methods = {job.name: job.method for job in store.jobs()}
    if methods[job_a] != methods[job_b]:
        say(
            f"Some differences come from the methods: {methods[job_a]} made one job, and {methods[job_b]} the other."
        )
    columns = "item count_a count_b per_million_a per_million_b log_likelihood"
    print_table(rows, columns + " definition" * (by != "lexname"), as_json=as_json)


def _side_name(job: str, conditions: list[str] | None, *, alone: bool) -> str:
    """Name a side for a plot's legend."""
    values = [described(condition) for condition in conditions or ()]
    return ", ".join(values if alone and values else [job, *values])
