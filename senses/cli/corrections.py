"""Commands that correct and pin senses."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from senses.cli import app as shared
from senses.cli.app import app, open_store
from senses.cli.output import HarmlessOutput, cell, plain, print_json, print_table, say
from senses.errors import InputError

if TYPE_CHECKING:
    from senses.corrections.results import Correction

Job = Annotated[str, Argument(metavar="JOB")]
Synset = Annotated[str | None, Argument(metavar="SYNSET", help="Such as bank.n.02.")]
NoSense = Annotated[bool, Option("--none", help="Give it no sense, as for a name.")]
Force = Annotated[bool, Option("--force", help="Accept a synset that is no sense of the word.")]
_SHOWN = 30  # characters of context on each side


def _check_choice(synset: str | None, none: bool) -> None:
    if (synset is not None) == none:
        raise InputError("Give either a synset or --none.")


@app.command()
def correct(
    job: Job,
    document: Annotated[str | None, Argument(metavar="DOCUMENT")] = None,
    start: Annotated[
        int | None, Argument(metavar="START", min=0, help="The word's start_char.")
    ] = None,
    synset: Synset = None,
    none: NoSense = False,
    end: Annotated[
        int | None,
        Option(min=1, help="Where the word or phrase ends. [default: found from SYNSET]"),
    ] = None,
    file: Annotated[
        Path | None,
        Option(
            "--file",
            "--from",
            metavar="FILE",
            help="Take the corrections from a CSV export in which the column synset was edited.",
        ),
    ] = None,
    encoding: shared.Encoding = None,
    force: Force = False,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Mend the sense of one use of a word, or of those that a spreadsheet changes."""
    with open_store(url) as store:
        if file is not None and document is None and end is None and not none:
            rows = store.import_corrections(job, file, encoding=encoding, force=force)
            if not rows and not as_json:
                return say(f"No synset was edited in {file}.")
            return _print(rows, as_json=as_json)
        if file is not None or document is None or start is None:
            raise InputError("Give either DOCUMENT START SYNSET, or --file.")
        _check_choice(synset, none)
        row = store.correct(job, document, start, synset, end=end, force=force)
    return print_json(row) if as_json else _print([row])


@app.command()
def pin(
    job: Job,
    word: Annotated[
        str,
        Argument(metavar="WORD", help="Its inflected forms count too. Its capitals must match."),
    ],
    synset: Synset = None,
    none: NoSense = False,
    force: Force = False,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Give every use of a word in a job one sense, now and in later runs."""
    _check_choice(synset, none)
    with open_store(url) as store:
        made = store.pin(job, word, synset, force=force)
    if as_json:
        return print_json(made)
    uses = "1 use" if made.uses == 1 else f"{made.uses:,} uses"
    return print(cell(f"Pin {made.id} gives {made.synset or 'no sense'} to {uses} of {made.word}."))


@app.command()
def corrections(
    job: Job,
    lost: Annotated[bool, Option("--lost", help="List only those whose text is gone.")] = False,
    export: Annotated[
        Path | None,
        Option(
            "--export",
            "--output",
            "-o",
            metavar="FILE",
            help="Write them as CSV, which `correct --file` reads; - for standard output.",
        ),
    ] = None,
    undo: Annotated[
        list[int] | None, Option(metavar="ID", help="Take one back. Repeatable.")
    ] = None,
    undo_all: Annotated[
        bool, Option("--undo-all", help="Take back all of them or, with --lost, those.")
    ] = False,
    review: Annotated[
        int | None,
        Option(min=1, metavar="K", help="List instead the K uses that are most worth checking."),
    ] = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """List, export or undo a job's corrections and pins."""
    if sum(map(bool, [export, undo, undo_all or lost, review])) > 1:
        raise InputError("Give only one of --export, --undo, --review, and --lost or --undo-all.")
    with open_store(url) as store:
        if review:
            columns = "document start_char confidence synset before word after"
            unsure = store.review(job, review, width=_SHOWN)
            return print_table(unsure, columns, as_json=as_json, right="before")
        if export:
            stream = HarmlessOutput() if sys.stdout.isatty() else sys.stdout.buffer
            count = store.export_corrections(job, stream if str(export) == "-" else export)
            return say(f"Wrote {count:,} corrections and pins.")
        if undo or undo_all:
            rows = store.undo(job, undo or [row.id for row in store.corrections(job, lost=lost)])
            say("Undone:" if rows else "There was nothing to undo.")
            return _print(rows, as_json=as_json) if rows or as_json else None
        return _print(store.corrections(job, lost=lost), as_json=as_json)


def _print(rows: list[Correction], *, as_json: bool = False) -> None:
    if as_json:
        return print_json(rows)
    lines = [
        plain(row)
        | {
            "synset": row.synset or "none",
            "text": row.word
            if row.before is None or row.after is None
            else f"{row.before[-_SHOWN:]}[{row.word}]{row.after[:_SHOWN]}",
        }
        for row in rows
    ]
    return print_table(lines, "id kind state document start_char synset replaced text")
