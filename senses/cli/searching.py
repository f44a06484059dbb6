"""Commands that search and compare jobs."""

from typing import Annotated, Any

from typer import Argument, Option

from senses.cli import app as shared
from senses.cli.app import app, open_store
from senses.cli.output import print_json, print_table, say
from senses.errors import InputError

OneJob = Annotated[str | None, Option(metavar="NAME", help="[default: every job]")]
Confidence = Annotated[float, Option(min=0, max=1, help="Leave out less certain annotations.")]
Below = Annotated[bool, Option("--below/--exact", help="Whether what lies below a synset counts.")]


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
        )
    columns = f"before word after{' synset' * below} confidence document{' job' * (not job)}"
    print_table(rows[:k], columns, as_json=as_json, right="before")
    if len(rows) > k:
        say(f"There are more: raise -k, or pass --skip {skip + k}.")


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
        )
    if as_json:
        print_json(rows)
    else:
        pages.print_passages(rows)
        say(f"Found {len(rows):,}." if rows else "Nothing found.")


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
    metadata: Annotated[
        str | None,
        Option(metavar="JSON", help='What the metadata must contain, as in {"year": 2020}.'),
    ] = None,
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
    if like and (match_all or not below or min_confidence):
        raise InputError("--all, --exact and --min-confidence go with synsets, not with --like.")
    with open_store(url) as store:
        if like and job:
            similar = store.similar_documents(job, like, k, metadata=_json_object(metadata))
            return print_table(similar, "document score", as_json=as_json)
        rows = store.find_documents(
            synsets or [],
            job,
            k=k,
            match_all=match_all,
            min_confidence=min_confidence,
            metadata=_json_object(metadata),
            below=below,
        )
    return print_table(
        rows, ("" if job else "job ") + "document score hits snippet", as_json=as_json
    )


def _json_object(text: str | None) -> dict[str, Any] | None:
    import json
    from decimal import Decimal

    try:
        return None if text is None else dict(json.loads(text, parse_float=Decimal))
    except (ValueError, TypeError):
        raise InputError("""--metadata takes a JSON object, as in '{"year": 2020}'.""") from None


@app.command()
def compare(
    job_a: str,
    job_b: str,
    by: Annotated[str, Option(metavar="synset|ancestor|lexname")] = "synset",
    word: Annotated[str | None, Option(help="Only the senses of this word.")] = None,
    under: shared.Under = None,
    min_confidence: Confidence = 0,
    k: shared.Count = 20,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Set the senses of two jobs side by side."""
    with open_store(url) as store:
        rows = store.compare(
            job_a, job_b, by=by, under=under, word=word, min_confidence=min_confidence, k=k
        )
        methods = {job.name: job.method for job in store.jobs()}
    if methods[job_a] != methods[job_b]:
        say(
            f"Some differences come from the methods: {methods[job_a]} made one job, and {methods[job_b]} the other."
        )
    columns = "item count_a count_b per_million_a per_million_b log_likelihood"
    print_table(rows, columns + " definition" * (by != "lexname"), as_json=as_json)
