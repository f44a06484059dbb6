"""Commands for collocates and trends, and for the metadata that documents are grouped by."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from senses.cli import app as shared
from senses.cli.app import app, open_store
from senses.cli.filters import Below, Confidence, Where, explain_nothing, metadata_filter
from senses.cli.output import harmless, print_json, print_table, say
from senses.errors import InputError


def _plot_file(file: Path | None) -> Path | None:
    from senses.plots import format_of

    if file:
        format_of(file)
    return file


Job = Annotated[str, Option(metavar="NAME", help="The job.", show_default=False)]
Plot = Annotated[
    Path | None,
    Option(metavar="FILE", callback=_plot_file, help="Also draw the rows, as .svg, .png or .pdf."),
]
Title = Annotated[str | None, Option(metavar="TEXT", help="The plot's title; '' gives none.")]


@app.command()
def collocates(
    synset: str,
    job: Job,
    k: shared.Count = 20,
    below: Below = False,
    measure: Annotated[
        str, Option(metavar="log-dice|log-likelihood|count", help="What to rank by.")
    ] = "log-dice",
    min_count: Annotated[int, Option(min=1, help="How many sentences must have both.")] = 1,
    pos: shared.Pos = None,
    under: shared.Under = None,
    min_confidence: Confidence = 0,
    where: Where = None,
    plot: Plot = None,
    title: Title = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """List the senses that share sentences with a synset."""
    measure = measure.lower().replace("-", "_")
    with open_store(url) as store:
        rows = store.collocates(
            synset,
            job,
            k,
            below=below,
            measure=measure,
            min_count=min_count,
            pos=pos,
            under=under,
            min_confidence=min_confidence,
            metadata=metadata_filter(where),
        )
        if plot:
            usual = f"Collocates of {synset}{' and what lies below it' * below}"
            store.plot(rows, plot, title=usual if title is None else title, measure=measure)
    print_table(rows, "synset count log_dice log_likelihood definition", as_json=as_json)
    explain_nothing(rows, None, below=below)


@app.command()
def trend(
    synsets: Annotated[list[str] | None, Argument(metavar="SYNSET...")] = None,
    *,
    job: Job,
    by: Annotated[
        str, Option(metavar="FIELD", help="A field of the metadata, such as year; or document.")
    ],
    word: Annotated[
        str | None, Option(help="Give the shares of this word's senses instead.")
    ] = None,
    step: Annotated[
        float | None, Option(metavar="N", help="Group numbers: 10 turns years into decades.")
    ] = None,
    period: Annotated[str | None, Option(metavar="year|month|day", help="Group dates.")] = None,
    below: Below = True,
    pos: shared.Pos = None,
    min_confidence: Confidence = 0,
    where: Where = None,
    clustered: Annotated[
        bool,
        Option(
            "--clustered/--independent",
            help="Whether the intervals allow for words coming in bursts within documents.",
        ),
    ] = True,
    plot: Plot = None,
    title: Title = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Follow synsets, or the senses of a word, over the values of a metadata field."""
    if bool(synsets) == bool(word):
        raise InputError("Name some synsets, or else give --word WORD.")
    if plain := next((name for name in synsets or [] if name.isalpha()), None):
        raise InputError(
            f"{plain!r} is a word. Give one of the synsets that `senses lookup {plain}` lists, or "
            f"pass --word {plain} to see how its senses share its uses."
        )
    if (word and not below) or (pos and not word):
        raise InputError("--exact goes with synsets, and --pos with --word.")
    options: dict[str, Any] = {
        "step": step,
        "period": period,
        "min_confidence": min_confidence,
        "metadata": metadata_filter(where),
        "clustered": clustered,
    }
    rows: list[Any] = []
    with open_store(url) as store:
        if word:
            rows = store.sense_shares(word, job, by, pos=pos, **options)
        for synset in dict.fromkeys(map(store.synset_name, synsets or [])):
            rows += store.trend(synset, job, by, below=below, **options)
        if plot:
            usual = word and f"The senses of “{word}”"
            store.plot(rows, plot, title=usual if title is None else title, by=by)
        documents = next((one.documents for one in store.jobs() if one.name == job), 0)
    if word:
        columns = "value synset count total share low high definition"
        return print_table(rows, columns, as_json=as_json)
    several = len(synsets or []) > 1
    columns = f"{'synset ' * several}value count words per_million low high documents"
    print_table(rows, columns, as_json=as_json)
    counted = sum(row.documents for row in rows if row.synset == rows[0].synset)
    if counted < documents and not where:
        say(f"Documents with no {by} are left out, and the job has {documents:,} in all.")
    return None


@app.command()
def metadata(
    job: str,
    table: Annotated[
        Path | None,
        Argument(
            help="CSV, TSV, XLSX, JSON or Parquet, with a row a document and a column a field."
        ),
    ] = None,
    key: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="The column of documents' names. [default: document, file or name; else the first]",
        ),
    ] = None,
    replace: Annotated[
        bool, Option("--replace", help="Take back all that earlier tables gave.")
    ] = False,
    encoding: shared.Encoding = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Give a job's documents metadata from a table, or list the fields that they have."""
    with open_store(url) as store:
        if not table and not replace:
            columns = "field type documents distinct_values example"
            return print_table(store.metadata_fields(job), columns, as_json=as_json)
        summary = store.set_metadata(job, table or {}, key=key, replace=replace, encoding=encoding)
    if as_json:
        return print_json(summary)
    if not table:
        return print(f"Job {harmless(job)}: the tables' metadata is taken back")
    noun = "document has" if summary.documents == 1 else "documents have"
    return print(f"Job {harmless(job)}: {summary.documents:,} {noun} metadata from the table")
