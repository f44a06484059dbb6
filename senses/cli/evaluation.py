"""Commands that score methods and measures."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from senses.cli import app as shared
from senses.cli.app import app, open_store
from senses.cli.output import print_json, print_table, say
from senses.errors import InputError

evaluate = typer.Typer(no_args_is_help=True, help="Score a method or a measure on a benchmark.")
app.add_typer(evaluate, name="evaluate")


@evaluate.command()
def similarity(
    files: Annotated[
        list[Path] | None,
        Argument(help="Rated pairs, or folders of them. [default: WordSim353 and SimLex-999]"),
    ] = None,
    model: Annotated[
        list[str] | None, Option(metavar="NAME", help="Repeatable. [default: default]")
    ] = None,
    measure: Annotated[list[str] | None, Option(help="Repeatable. [default: hybrid]")] = None,
    pos: shared.Pos = None,
    scores: Annotated[
        Path | None, Option(metavar="FILE", help="Write each pair's score as CSV.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw scatter plots, as PNG, SVG or PDF.")
    ] = None,
    delta: shared.Delta = 0.5,
    m: shared.Neighbours = 10,
    neighbour_model: shared.NeighbourModel = None,
    ic: shared.Ic = "intrinsic",
    encoding: shared.Encoding = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Correlate measures with people's ratings of word pairs."""
    from senses.evaluation.similarity import write_plot, write_scores

    with open_store(url) as store:
        store.ensure_wordnet()
        results = store.evaluate_similarity(
            files or [],
            models=model or ["default"],
            measures=measure or ["hybrid"],
            pos=pos,
            encoding=encoding,
            delta=delta,
            m=m,
            neighbour_model=neighbour_model,
            ic=ic,
        )
    columns = (
        "dataset model measure pairs covered spearman spearman_interval pearson pearson_interval"
    )
    if any(result.covered < result.pairs for result in results):
        columns += " spearman_all"
        say(
            "Some pairs have no score. spearman leaves them out, and spearman_all gives them the median."
        )
    print_table(results, columns, as_json=as_json)
    if scores:
        write_scores(results, scores)
    if plot:
        write_plot(results, plot)


@evaluate.command()
def search(
    folders: Annotated[
        list[Path],
        Argument(metavar="FOLDER...", help="Each has corpus.jsonl, queries.jsonl and qrels/."),
    ],
    split: Annotated[str, Option(help="Which file of qrels/ judges the results.")] = "test",
    method: shared.Method = "contextual",
    job: Annotated[
        str | None,
        Option(metavar="NAME", help="Keep the corpus as this job, so that the next run is quick."),
    ] = None,
    workers: shared.Workers = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Score search, beside BM25 and the encoder, on collections in BEIR's layout."""
    if job is not None and len(folders) > 1:
        raise InputError("--job keeps one collection. Give one folder.")
    options: dict[str, Any] = {"split": split, "method": method, "job": job, "workers": workers}
    with open_store(url) as store:
        rows = [row for folder in folders for row in store.evaluate_search(folder, **options)]
    print_table(rows, " ".join(rows[0]._fields), as_json=as_json)


@app.command()
def reproduce(
    corpus: Annotated[list[str], Option(metavar="PATH", help="Repeatable.")],
    similarity: Annotated[
        list[Path] | None,
        Option(
            metavar="PATH",
            help="Rated pairs, or a folder of them. [default: WordSim353 and SimLex-999]",
        ),
    ] = None,
    model: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The word vectors to start from. [default: NLTK's sample of Google News]",
        ),
    ] = None,
    name: Annotated[
        str | None, Option(help="The prefix of the jobs and models. [default: the corpus's name]")
    ] = None,
    large: Annotated[bool, Option("--large", help="Add the 1,000-dimension rows.")] = False,
    min_count: Annotated[
        int | None, Option(help="Lower it for a small corpus. [default: the papers']")
    ] = None,
    stopwords: shared.StopWords = None,
    workers: shared.Workers = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Take a corpus through both papers, and print their tables. Run it again to resume."""
    from senses.papers import reproduction

    with open_store(url) as store:
        options = reproduction.Options(model, name, large, min_count, stopwords, workers)
        tables = reproduction.reproduce(store, corpus, similarity or [], options)
    if as_json:
        return print_json(tables)
    for title, rows in tables.items():
        print(f"\n{title}\n")
        print_table(rows, " ".join(rows[0]))
    return None
