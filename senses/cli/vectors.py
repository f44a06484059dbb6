"""Commands that make and manage vector models and weights."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from senses.cli import app as shared
from senses.cli.app import app, open_store
from senses.cli.output import harmless, plain, print_json, print_table, say
from senses.errors import InputError
from senses.runtime.defaults import INDEXED_WORDS

if TYPE_CHECKING:
    from senses.vectors.transfer import ModelSummary

Name = Annotated[str, Option(help="The new model's name.")]


@app.command()
def load_vectors(
    file: Annotated[
        Path,
        Argument(help="word2vec, GloVe or fastText .vec, keyed by words, senses or synsets."),
    ],
    name: Name,
    format: Annotated[
        str | None,
        Option(
            help="text, binary, or gensim, whose pickles can run code. [default: text or binary]"
        ),
    ] = None,
    edition: shared.Edition = None,
    encoding: shared.Encoding = None,
    indexed_words: Annotated[
        int, Option(min=0, help="How many of the first words can be found as neighbours.")
    ] = INDEXED_WORDS,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Load a file of vectors as a model."""
    with open_store(url) as store:
        summary = store.load_vectors(
            file,
            name,
            format=format,
            edition=edition,
            encoding=encoding,
            indexed_words=indexed_words,
        )
    _report(summary, as_json=as_json)


def _report(summary: ModelSummary, *, as_json: bool) -> None:
    if summary.unmatched:
        say(
            f"{summary.unmatched:,} keys match no synset, such as {', '.join(summary.unmatched_examples)}."
        )
    if summary.skipped > summary.unmatched:
        say(
            f"{summary.skipped - summary.unmatched:,} vectors were left out: "
            "they are zero, or their keys are repeated, overlong or of another language."
        )
    if as_json:
        return print_json(summary)
    keys = f"{summary.words:,} words" if summary.words else f"{summary.word_senses:,} word senses"
    keys = f"{keys} and " if summary.words or summary.word_senses else ""
    print(
        f"Model {harmless(summary.name)}: {keys}{summary.synsets:,} synsets "
        f"in {summary.dimensions} dimensions."
    )
    literal = summary.name.replace("'", "''")
    return say(
        f"In SQL: SELECT * FROM senses.nearest('dog.n.01', model => '{literal}'); "
        f"its vectors are in {summary.relation}."
    )


@app.command()
def train(
    job: str,
    name: Name,
    dimensions: int = 300,
    window: int = 15,
    min_count: Annotated[int | None, Option(help="[default: 10, or 11 with --words]")] = None,
    epochs: int = 5,
    skip_gram: Annotated[bool, Option("--skip-gram", help="In place of CBOW.")] = False,
    seed: Annotated[int, Option(help="Runs repeat exactly only with --workers 1.")] = 1,
    words: Annotated[
        bool, Option("--words", help="Train plain word vectors on the job's text.")
    ] = False,
    refine: Annotated[
        int,
        Option(
            min=0,
            metavar="N",
            help="Annotate with the result and train again, N times: NAME-1r and so on.",
        ),
    ] = 0,
    workers: shared.Workers = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Train word2vec on a job's senses."""
    options: dict[str, Any] = {
        "dimensions": dimensions,
        "window": window,
        "min_count": min_count,
        "epochs": epochs,
    }
    options |= {"skip_gram": skip_gram, "seed": seed, "words": words, "workers": workers}
    with open_store(url) as store:
        result = (
            store.refine(job, name, refine, **options)
            if refine
            else store.train(job, name, **options)
        )
    if isinstance(result, list):
        print_table(result, "number job model changed", as_json=as_json)
    else:
        _report(result, as_json=as_json)


@app.command()
def models(
    remove: Annotated[
        list[str] | None, Option(metavar="NAME", help="Remove a model, and free its space.")
    ] = None,
    export: Annotated[
        str | None, Option(metavar="NAME", help="Write a model in word2vec's format.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Where; .bin is binary, and .gz compresses."),
    ] = None,
    keys: Annotated[
        str | None,
        Option(
            metavar="words|senses|synsets", help="What to write. [default: what it was made of]"
        ),
    ] = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """List the vector models, export one, or remove one."""
    if bool(export) != bool(output):
        raise InputError("--export NAME and --output FILE go together.")
    with open_store(url) as store:
        if export and output:
            count = store.export_vectors(
                export, output, keys=keys, binary=".bin" in output.suffixes
            )
            say(f"Wrote {count:,} vectors.")
        for name in remove or []:
            store.remove_model(name)
            say(f"Removed the model {name}.")
        if not export and not remove:
            rows = plain(store.models())
            for row in [] if as_json else rows:
                row["settings"] = " ".join(
                    f"{key}={value}" for key, value in row["settings"].items()
                )
            print_table(
                rows,
                "name kind dimensions synsets words word_senses relation origin settings",
                as_json=as_json,
            )
