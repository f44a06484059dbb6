"""The Typer application, the options that commands share, and opening the store."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

import senses
from senses.cli.help import CommandsByTask
from senses.cli.output import progress_display

if TYPE_CHECKING:
    from senses.store.facade import Store

SOME_FAILED = 3
"""The exit status of a job that finished but couldn't read everything."""

# Plain help prints in a third of the time of Rich's, and locals in a traceback could hold a password.
app = typer.Typer(
    cls=CommandsByTask,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    add_completion=False,
)

Url = Annotated[
    str | None,
    Option(
        "--database-url",
        metavar="URL",
        help="A PostgreSQL server, as SENSES_DATABASE_URL is. [default: the embedded one]",
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Method = Annotated[
    str,
    Option(
        help="contextual, accurate (the best, and five times as slow), fast, first-sense, mssa or mssa-d."
    ),
]
MssaModel = Annotated[
    str, Option("--model", metavar="NAME", help="The vectors that mssa and mssa-d use.")
]
Window = Annotated[int, Option(metavar="K", help="The neighbours on each side that mssa looks at.")]
StopWords = Annotated[Path | None, Option(metavar="FILE", help="The stop list of mssa and mssa-d.")]
Weights = Annotated[Path | None, Option(metavar="FILE", help="Weights written by `senses tune`.")]
Model = Annotated[str, Option(metavar="NAME", help="A vector model; `senses models` lists them.")]
Count = Annotated[int, Option("-k", "--k", "--limit", min=0, help="How many rows.")]
Under = Annotated[str | None, Option(metavar="SYNSET", help="Only synsets below this one.")]
Pos = Annotated[str | None, Option(metavar="n|v|a|r", help="Only this part of speech.")]
Encoding = Annotated[str | None, Option(help="The files' encoding, such as utf-8 or cp1251.")]
Edition = Annotated[
    str | None,
    Option(
        metavar="3.0|3.1|oewn2021",
        help="Whose offsets the file holds. [default: the loaded edition's]",
    ),
]
Workers = Annotated[int | None, Option(min=1, metavar="N", help="[default: one a core]")]
Delta = Annotated[float, Option(help="senseembed: the least cosine of a hypernym that is added.")]
Neighbours = Annotated[
    int, Option("--m", "-m", min=0, help="senseembed: how many nearest words are added.")
]
NeighbourModel = Annotated[
    str | None, Option(metavar="NAME", help="senseembed: the model that gives the nearest words.")
]
Ic = Annotated[str, Option(metavar="NAME", help="Information content, from `senses load-ic`.")]


@app.callback(invoke_without_command=True)
def root(
    url: Url = None,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """Keep and query word meanings in PostgreSQL with pgvector.

    Start with: senses annotate --corpus FOLDER
    """
    if version:
        print(senses.__version__)
        raise typer.Exit
    if url:
        os.environ["SENSES_DATABASE_URL"] = url


@contextmanager
def open_store(url: str | None) -> Iterator[Store]:
    with progress_display() as progress, senses.Store(url, progress=progress) as store:
        yield store
