"""Documents and passages, for the terminal and as a web page."""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import typer

from senses.cli.output import cell, harmless
from senses.results import Annotation, Passage
from senses.runtime.folders import replacing


def _stretches(text: str, rows: Sequence[Annotation]) -> Iterator[tuple[str, Annotation | None]]:
    """Yield the text before each annotation with that annotation, and then the rest."""
    at = 0
    for row in rows:
        yield text[at : row.start_char], row
        at = row.end_char
    yield text[at:], None


def print_text(text: str, rows: Sequence[Annotation]) -> None:
    def shown(part: str) -> str:
        return harmless(part.replace("\r\n", "\n"))

    parts = []
    for before, row in _stretches(text, rows):
        parts.append(shown(before))
        if row:
            parts += [
                typer.style(shown(row.word), bold=True),
                typer.style(f"[{row.synset}]", fg="cyan"),
            ]
    typer.echo("".join(parts).rstrip("\n"))  # it drops the colours where they can't be seen


def print_passages(passages: Sequence[Passage]) -> None:
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else None
    for job, document, start, end, words, synsets, text in passages:
        pairs = zip(words, synsets, strict=True)
        found = ", ".join(dict.fromkeys(f"{word.lower()} [{synset}]" for word, synset in pairs))
        typer.secho(cell(f"{job}: {document}, {start}-{end}: {found}"), fg="cyan")
        line = harmless(" ".join(text.split()))
        typer.echo(f"{textwrap.fill(line, width) if width else line}\n")


def write_page(
    title: str,
    text: str,
    rows: Sequence[Annotation],
    paths: Mapping[str, list[str]],
    output: Path | None,
) -> None:
    from senses.web.rendering import standalone_page

    page = standalone_page(title, text, rows, paths).encode()
    if output is None:
        sys.stdout.buffer.write(page)
    else:
        with replacing(output) as staging:
            staging.write_bytes(page)
