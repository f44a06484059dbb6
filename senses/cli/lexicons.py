"""Commands that add, list and remove users' own words and senses."""

from typing import Annotated

import typer
from typer import Argument, Option

from senses.cli import app as shared
from senses.cli.app import app, open_store
from senses.cli.output import harmless, print_json, print_table, say

lexicon = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(lexicon, name="lexicon", help="Add your own words and senses, and remove them.")


@lexicon.command()
def add(
    file: Annotated[
        str,
        Argument(
            help="A table with the columns lemma, definition and hypernym, or lemma and synset; "
            "a WN-LMF extension; or `computing`, for the lexicon that comes with senses."
        ),
    ],
    name: Annotated[
        str | None, Option(help="A new lexicon, or one to add to. [default: the file's name]")
    ] = None,
    encoding: shared.Encoding = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Add words and senses: all of a file's, or none."""
    with open_store(url) as store:
        added = store.add_lexicon(file, name, encoding=encoding)
    if as_json:
        return print_json(added)
    counts = {"sense": added.senses, "new synset": added.synsets}
    done = ", ".join(f"{count:,} {what}{'s' * (count != 1)}" for what, count in counts.items())
    unchanged = f", {added.unchanged:,} unchanged" if added.unchanged else ""
    return print(f"Lexicon {harmless(added.name)}: added {done}{unchanged}")


@lexicon.command("list")
def list_(
    name: Annotated[str | None, Argument(help="List this lexicon's senses.")] = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """List the lexicons, or the senses of one."""
    with open_store(url) as store:
        if name is None:
            return print_table(store.lexicons(), "name words senses synsets", as_json=as_json)
        return print_table(store.lexicon_senses(name), "lemma synset definition", as_json=as_json)


@lexicon.command()
def remove(name: str, as_json: shared.Json = False, url: shared.Url = None) -> None:
    """Remove a lexicon whose senses no job uses."""
    with open_store(url) as store:
        store.remove_lexicon(name)
    return print_json({"removed": name}) if as_json else say(f"Removed the lexicon {name}.")
