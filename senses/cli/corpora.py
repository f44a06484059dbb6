"""Commands that annotate text, and that list, show and export jobs."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from senses.cli import app as shared
from senses.cli.app import app, open_store
from senses.cli.output import HarmlessOutput, cell, harmless, plain, print_json, print_table, say
from senses.errors import InputError

if TYPE_CHECKING:
    from senses.jobs.annotating import JobSummary
    from senses.results import JobFailure

JobName = Annotated[
    str | None, Option(metavar="NAME", help="[default: the corpus's name and the method's]")
]
FAILURES_SHOWN = 10
_COUNTS = ("added", "replaced", "unchanged", "renamed", "pruned", "not_english", "failures")


@app.command()
def annotate(
    context: typer.Context,
    paths: Annotated[
        list[str] | None, Argument(metavar="[PATH]...", help="The same as --corpus.")
    ] = None,
    corpus: Annotated[
        list[str] | None,
        Option(
            metavar="PATH", help="A file, a folder, a glob, or - for standard input. Repeatable."
        ),
    ] = None,
    job: JobName = None,
    method: shared.Method = "contextual",
    query: Annotated[
        str | None, Option(metavar="SQL", help="Annotate the rows of a query instead.")
    ] = None,
    format: Annotated[
        str | None,
        Option(
            help="text, lines (a document a line), markdown, html, jsonl, json, csv, tsv, "
            "plain-tsv, quoted-tsv, parquet, xlsx, docx, pdf, epub, eml, mbox, conllu, "
            "wikiextractor or mediawiki. [default: by suffix and content]"
        ),
    ] = None,
    text_field: Annotated[
        str | None, Option(metavar="NAME", help="The field of a record that holds its text.")
    ] = None,
    id_field: Annotated[str | None, Option(metavar="NAME", help="The field that names it.")] = None,
    encoding: shared.Encoding = None,
    metadata: Annotated[
        Path | None,
        Option(metavar="TABLE", help="Metadata by document name, as `senses metadata` takes."),
    ] = None,
    prune: Annotated[
        bool, Option("--prune", help="Remove documents that the corpus no longer has.")
    ] = False,
    reannotate: Annotated[
        bool,
        Option(
            "--reannotate",
            help="Redo --job from its stored text with today's weights, by its own method unless "
            "--method is given.",
        ),
    ] = False,
    workers: shared.Workers = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Work on a Dask cluster.")
    ] = None,
    model: shared.MssaModel = "default",
    window: shared.Window = 1,
    stopwords: shared.StopWords = None,
    weights: shared.Weights = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Choose and store the senses of a corpus. Run it again to resume or update."""
    reading: dict[str, Any] = {
        "query": query,
        "format": format,
        "encoding": encoding,
        "text_field": text_field,
        "id_field": id_field,
    }
    choosing: dict[str, Any] = {
        "method": method,
        "model": model,
        "window": window,
        "stopwords": stopwords,
        "weights": weights,
    }
    # What isn't typed is left to `annotate`, which takes it from a job that it redoes.
    typed = {name: value for name, value in choosing.items() if _is_typed(context, name)}
    with open_store(url) as store:
        summary = store.annotate(
            [*(corpus or []), *(paths or [])] or None,
            job=job,
            workers=workers,
            scheduler=scheduler,
            prune=prune,
            reannotate=reannotate,
            metadata=metadata,
            **reading,
            **typed,
        )
        failures = store.failures(summary.job, FAILURES_SHOWN) if summary.failures else []
    report(summary, failures, as_json=as_json)


def _is_typed(context: typer.Context, option: str) -> bool:
    source = context.get_parameter_source(option)
    return source is not None and source.name != "DEFAULT"


@app.command("import")
def import_(
    file: Annotated[
        Path,
        Argument(help="A document a line in word#offset#pos tokens, or sense-tagged X.data.xml."),
    ],
    job: JobName = None,
    keys: Annotated[
        Path | None, Option(metavar="FILE", help="The XML's senses. [default: X.gold.key.txt]")
    ] = None,
    edition: shared.Edition = None,
    encoding: shared.Encoding = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Make a job from text whose senses are chosen already."""
    with open_store(url) as store:
        summary = store.import_corpus(file, job=job, keys=keys, edition=edition, encoding=encoding)
        failures = store.failures(summary.job, FAILURES_SHOWN)
    report(summary, failures, as_json=as_json)


def report(summary: JobSummary, failures: list[JobFailure] | None, *, as_json: bool) -> None:
    """Print what a run did. `failures` is None if they were told of as they came."""
    if as_json:
        print_json(summary)
    else:
        counts = plain(summary)

        def counted(name: str) -> str:
            label = name.removesuffix("s") if counts[name] == 1 else name
            return f"{counts[name]:,} {label.replace('not_english', 'not in English')}"

        done = ", ".join(map(counted, ("documents", "words", "annotations")))
        others = filter(counts.get, _COUNTS)
        print(
            f"Job {harmless(summary.job)}: {done} in {summary.seconds:.1f} s"
            + "".join(f", {counted(name)}" for name in others)
        )
    if failures is None:
        return
    for failure in failures:
        say(
            f"Failed: {failure.file}{f', line {failure.line}' if failure.line else ''}: {failure.cause}"
        )
    if summary.failures > len(failures):
        say(f"`senses jobs {summary.job}` lists every failure.")
    if summary.failures:
        raise typer.Exit(shared.SOME_FAILED)


@app.command()
def jobs(
    name: Annotated[str | None, Argument(help="Show this job's settings and failures.")] = None,
    remove: Annotated[
        list[str] | None, Option(metavar="NAME", help="Remove a job, and free its space.")
    ] = None,
    unknown: Annotated[
        bool, Option("--unknown", help="List the job's commonest words that have no sense.")
    ] = False,
    k: shared.Count = 50,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """List the jobs, describe one, or remove one."""
    if unknown and name is None:
        raise InputError("Name the job, as in `senses jobs NAME --unknown`.")
    with open_store(url) as store:
        if unknown and name is not None:
            words = store.unknown_words(name, k)
            return print_table(words, "word count documents example", as_json=as_json)
        for job in remove or []:
            store.remove_job(job)
            say(f"Removed the job {job}.")
        if remove:
            return None
        if name is None:
            listed, columns = store.jobs(), "name method state documents words annotations failures"
            if any(job.follows for job in listed):
                columns += " follows pending lag"
            return print_table(listed, columns, as_json=as_json)
        failures = store.failures(name)
        described = next(plain(job) for job in store.jobs() if job.name == name)
    if as_json:
        return print_json(described | {"failures": plain(failures)})
    described["corpus"] = ", ".join(described["corpus"])
    for key, value in (described.pop("settings") | described).items():
        if value is not None or key == "finished_at":
            print(f"{key:20}{cell(value)}")
    if failures:
        print()
        print_table(failures, "file line cause")
    return None


@app.command()
def show(
    job: str,
    document: str,
    html: Annotated[bool, Option("--html", help="Print a self-contained web page.")] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the page here.")
    ] = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Print a document with its senses."""
    from senses.cli import pages

    with open_store(url) as store:
        text, rows = store.document_text(job, document), store.annotations(job, document)
        if html or output:
            return pages.write_page(
                document, text, rows, store.hypernym_lines({row.synset for row in rows}), output
            )
    if as_json:
        return print_json(
            {"job": job, "document": document, "text": text, "annotations": plain(rows)}
        )
    return pages.print_text(text, rows)


@app.command()
def export(
    job: str,
    format: Annotated[
        str | None,
        Option(
            help="jsonl, csv, parquet, conllu, or mssa for word#offset#pos. [default: by suffix, else jsonl]"
        ),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="[default: standard output]")
    ] = None,
    metadata: Annotated[bool, Option("--metadata", help="Add the documents' metadata.")] = False,
    fields: Annotated[
        list[str] | None,
        Option("--field", metavar="NAME", help="Add only this field of it. Repeatable."),
    ] = None,
    lexname: Annotated[
        bool, Option("--lexname", help="Add the lexicographer file, such as noun.animal.")
    ] = False,
    context: Annotated[
        int, Option(min=0, metavar="N", help="Add N characters on each side of the word.")
    ] = 0,
    url: shared.Url = None,
) -> None:
    """Write a job's annotations out."""
    format = format or (output and output.suffix[1:].lower()) or "jsonl"
    if format == "parquet" and not output and sys.stdout.isatty():
        raise InputError("Parquet is binary. Name a file with --output.")
    with open_store(url) as store:
        stream = HarmlessOutput() if sys.stdout.isatty() else sys.stdout.buffer
        count = store.export(
            job,
            format,
            output or stream,
            metadata=fields or metadata,
            lexname=lexname,
            context=context,
        )
    say(f"Wrote {count:,} annotations.")
