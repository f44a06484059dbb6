"""The templates, which the server and `show --html` share. They escape all that they are given."""

import functools
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import jinja2

from senses import __version__
from senses.results import Annotation

STATIC = Path(__file__).with_name("static")
_PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "a": "adjective", "s": "adjective", "r": "adverb"}
_LONGEST_WRAPPED_LINE = 150  # as in senses._paragraph
_SOFT_BREAK = r"(?P<soft>(?<=[^\r\n]{55})\r?\n(?=\S))"  # ends a line that is full
_BARE_WORD = r"(?P<bare>[^\W\d_]\w*(?:['’]\w+)*)"


class Piece(NamedTuple):
    kind: str  # "sense"; "bare", a word without one; "soft", a wrapped line's end; or "text"
    text: str
    start: int
    row: Annotation | None = None


def pieces(
    text: str, rows: Sequence[Annotation], start: int = 0, *, bare_words: bool = False
) -> Iterator[Piece]:
    """Cut up a text that starts at `start` in its document."""
    is_wrapped = max(map(len, text.split("\n"))) <= _LONGEST_WRAPPED_LINE
    pattern = re.compile(
        "|".join(["(?!)", *[_SOFT_BREAK] * is_wrapped, *[_BARE_WORD] * bare_words])
    )

    def between(at: int, end: int) -> Iterator[Piece]:
        # One character more lets a line's end see the word that follows it.
        for match in pattern.finditer(text, at, end + 1):
            if match.start() < end:
                yield Piece("text", text[at : match.start()], start + at)
                at = min(match.end(), end)
                yield Piece(str(match.lastgroup), text[match.start() : at], start + match.start())
        yield Piece("text", text[at:end], start + at)

    at = 0
    for row in rows:
        yield from between(at, row.start_char - start)
        yield Piece("sense", row.word, row.start_char, row)
        at = row.end_char - start
    yield from between(at, len(text))


def link(path: str, /, **parameters: object) -> str:
    """Write an address. Names go in the query string, where a slash or ".." means nothing."""
    given = {name: value for name, value in parameters.items() if value not in (None, "", False)}
    return f"{path}?{urlencode(given)}" if given else path


def _spelled(lemma: str) -> str:
    return lemma.replace("_", " ")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([Path(__file__).with_name("templates"), STATIC]),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"link": link, "version": __version__}
    environment.filters |= {
        "spelled": _spelled,
        "headword": lambda synset: _spelled(synset.rsplit(".", 2)[0]),
        "part_of_speech": _PARTS_OF_SPEECH.get,
        "counted": _counted,
        "number": lambda value, places=0: f"{value:,.{places}f}",
        "quoted": shlex.quote,
    }
    return environment


def render(template: str, /, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def standalone_page(
    title: str, text: str, rows: Sequence[Annotation], paths: Mapping[str, list[str]]
) -> str:
    """Write a document as one file, which needs no server. `paths` lead from synsets to roots."""
    senses = {row.synset: row for row in rows}
    return render(
        "standalone.html", title=title, pieces=pieces(text, rows), senses=senses, paths=paths
    )
