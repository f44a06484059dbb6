"""The commands that load, list and remove other languages' words."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from senses.cli import app as shared
from senses.cli.app import app, open_store
from senses.cli.output import harmless, print_json, print_table, say

if TYPE_CHECKING:
    from senses.store.languages import Language

Lang = Annotated[
    str | None,
    Option(metavar="CODE", help="The words' language, such as ita; see `senses load-language`."),
]


@app.command()
def load_language(
    lang: Annotated[str, Argument(metavar="CODE", help="Such as ita, fra, spa, jpn or cmn.")],
    source: Annotated[
        Path | None,
        Option(metavar="FILE", help="A WN-LMF file or an OMW .tab file, in place of a download."),
    ] = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """Add a language's words from the Open Multilingual Wordnet."""
    with open_store(url) as store:
        loaded = store.load_language(lang, source=source)
    if as_json:
        return print_json(loaded)
    _describe(loaded)
    has_more = loaded.licence_text or loaded.citation
    more = f" `senses languages {loaded.lang}` prints the licence, and what to cite."
    return say(f"Use the words with --lang {loaded.lang}.{more if has_more else ''}")


@app.command()
def languages(
    lang: Annotated[
        str | None, Argument(metavar="CODE", help="Print this one's licence, and what to cite.")
    ] = None,
    remove: Annotated[
        list[str] | None, Option(metavar="CODE", help="Remove a language's words.")
    ] = None,
    as_json: shared.Json = False,
    url: shared.Url = None,
) -> None:
    """List the loaded languages, print one's licence, or remove one."""
    with open_store(url) as store:
        for code in remove or ():
            store.remove_language(code)
            say(f"Removed {code}.")
        if remove and not lang and not as_json:
            return None
        if lang is None:
            columns = "lang words synsets licence wordnet"
            return print_table(store.languages(), columns, as_json=as_json)
        found = store.language(lang)
    if as_json:
        return print_json(found)
    _describe(found)
    for text in filter(None, [found.licence_text, found.citation]):
        print("", *map(harmless, text.splitlines()), sep="\n")
    return None


def _describe(language: Language) -> None:
    print(f"{language.lang}: {language.words:,} words for {language.synsets:,} synsets")
    print(harmless(f"From: {', '.join(filter(None, [language.wordnet, language.url]))}"))
    print(harmless(f"Licence: {language.licence or 'the file names none'}"))
