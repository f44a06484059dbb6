"""From what a user asks for to a word of the stored text, and one of its senses."""

import functools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import NamedTuple

from senses.corrections.quotes import CONTEXT, Quote
from senses.corrections.storage import LONGEST_WORD, Job, Piece, Span
from senses.db.connection import translated_errors
from senses.errors import InputError, NotFoundError

_WORD = re.compile(r"(?:[^\W_][\u0300-\u036f]*)+")
_PINNABLE = re.compile(r"[^\W_]([^\0]*[\w.\u0300-\u036f])?")
_LONGEST_PHRASE = 6  # words
_OUTDATED = "If its text has changed, export the job again."
_COUNTING = "Characters count from 0, as in the column start_char."


class Request(NamedTuple):
    """A correction or, without a document, a pin."""

    document: str | None
    start: int
    synset: str | None
    end: int | None = None
    word: str | None = None  # that is pinned, or that the correction expects to find
    label: str = ""  # how a message names it among others


class Sense(NamedTuple):
    synset: int | None
    member: int | None


@contextmanager
def labelled(label: str) -> Iterator[None]:
    """Say which of many requests an error is about."""
    try:
        with translated_errors():
            yield
    except (InputError, NotFoundError) as error:
        if not label:
            raise
        raise type(error)(f"{label}: {error} Nothing was changed.") from error


class Resolver:
    def __init__(self, job: Job, *, force: bool) -> None:
        self._force = force
        self._synset = functools.cache(lambda name: job.execute("synset", name).fetchall()[0])
        self._members = functools.cache(lambda word: dict(job.execute("members", word)))

    def pin(self, request: Request) -> tuple[str, Sense]:
        word = " ".join((request.word or "").replace("_", " ").split())
        if len(word) > LONGEST_WORD or not _PINNABLE.fullmatch(word):
            raise InputError(
                f"{word[:80]!r} can't be pinned: a word or phrase starts and ends with a letter or "
                "a digit."
            )
        return word, self._sense([word], request.synset)[1]

    def correction(self, request: Request, piece: Piece | None) -> tuple[Quote, Sense]:
        if piece is None or not (spans := _spans(request, piece)):
            place = request.start if request.end is None else f"{request.start} to {request.end}"
            around = piece.stretch.between(request.start - 20, request.start + 20) if piece else ""
            raise InputError(
                f"{request.document!r} has no word at {place}"
                + (f", in {around!r}" if around else "")
                + f". {_OUTDATED if request.word else _COUNTING}"
            )
        stretch = piece.stretch
        words = [stretch.between(*span) for span in spans]
        if request.word and _plain(request.word) not in map(_plain, words):
            raise InputError(
                f"{request.document!r} has {words[0]!r} at {request.start}, not {request.word!r}. "
                + _OUTDATED
            )
        used = stretch.marks[stretch.marks["start"] == spans[0][0]][["synset", "member"]]
        chosen, sense = self._sense(words, request.synset, dict(used.tolist()))
        start, end = spans[chosen]
        before, after = stretch.between(start - CONTEXT, start), stretch.between(end, end + CONTEXT)
        return Quote(start, words[chosen], before, after), sense

    def _sense(
        self, words: list[str], given: str | None, in_use: dict[int, int] | None = None
    ) -> tuple[int, Sense]:
        """Find the first of some words that has a synset among its senses."""
        if given is None:
            return 0, Sense(None, None)
        synset, name = self._synset(given)
        if in_use and synset in in_use:  # an imported sense may be none that `lookup` lists
            return 0, Sense(synset, in_use[synset])
        for place, word in enumerate(words):
            if (member := self._members(word).get(synset)) is not None:
                return place, Sense(synset, member)
        if not self._force:
            raise InputError(
                f"{name} is no sense of {words[0]!r}. `senses lookup` lists a word's senses, and "
                "`senses lexicon add` adds one. To use this synset all the same, pass --force."
            )
        return 0, Sense(synset, 0)


def _plain(word: str) -> list[str]:
    return word.casefold().split()


def _spans(request: Request, piece: Piece) -> list[Span]:
    """List what a request may mean: the annotation there, then the word, and phrases around it."""
    stretch, at = piece.stretch, request.start
    spans = [
        (start, end)
        for marks in (stretch.marks, piece.displaced)
        for start, end in marks[(marks["start"] <= at) & (at < marks["end"])][
            ["start", "end"]
        ].tolist()
    ]
    low = max(at - LONGEST_WORD, stretch.start)
    found = _WORD.finditer(stretch.between(low, at + LONGEST_WORD))
    words = [(low + word.start(), low + word.end()) for word in found]
    if (end := request.end) is not None:
        is_whole = at in {s for s, _ in words} and end in {e for _, e in words} and at < end
        return [(at, end)] if is_whole or (at, end) in spans else []
    starts = [start for start, _ in words if start <= at][-_LONGEST_PHRASE:]
    ends = [end for _, end in words if end > at][:_LONGEST_PHRASE]
    if spans or any(start <= at < end for start, end in words):
        phrases = sorted(product(starts, ends), key=lambda span: span[1] - span[0])
        spans += [(start, end) for start, end in phrases if end - start <= LONGEST_WORD]
    return spans
