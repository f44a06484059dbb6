"""Finding a corrected word again, by the words around it, in a text that was edited.

It is found where its nearest neighbours in the sentence are as they were, and where the new use
and the old one are more like each other than like any other use of the word.
"""

import functools
import re
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from typing import NamedTuple

CONTEXT = 120  # characters that are quoted on each side
_NEAR = 4  # words: half on each side, unless the sentence ends first
_WORD_OR_STOP = re.compile(r"\w+|[.!?]")


class Quote(NamedTuple):
    start: int
    word: str
    before: str
    after: str

    @classmethod
    def of(cls, text: str, start: int, end: int) -> Quote:
        return cls(
            start, text[start:end], text[max(start - CONTEXT, 0) : start], text[end : end + CONTEXT]
        )


class _Use(NamedTuple):
    quote: Quote
    sides: tuple[list[str], list[str]]  # the words before and after, nearest first

    @classmethod
    def of(cls, quote: Quote) -> _Use:
        before, after = (_WORD_OR_STOP.findall(s.lower()) for s in (quote.before, quote.after))
        # An empty word stands for the end of the quotation, which may be the document's.
        return cls(quote, ([*reversed(before), ""], [*after, ""]))

    def likeness(self, other: _Use) -> int:
        pairs = zip(self.sides, other.sides, strict=True)
        return sum(
            sum(takewhile(bool, map(eq, ours, theirs, strict=False))) for ours, theirs in pairs
        )


class Edit:
    """A document's text before and after. Without the old text, a quote is all that is known."""

    def __init__(self, old: str | None, new: str) -> None:
        self._old, self._new, self._is_same = old, new, old == new
        self._uses = functools.cache(_uses)

    def follow(self, quote: Quote) -> Quote | None:
        """Return where a word of the old text is now, if it is still there."""
        if self._is_same:
            return quote
        ours = _Use.of(quote)
        before, after = (list(takewhile(_is_word, side[:_NEAR])) for side in ours.sides)
        before = before[: max(_NEAR // 2, _NEAR - len(after))]
        after = after[: _NEAR - len(before)]

        def alike(text: str) -> list[_Use]:
            return [
                use
                for use in self._uses(text, quote.word)
                if use.sides[0][: len(before)] == before and use.sides[1][: len(after)] == after
            ]

        if not (found := _likest(ours, alike(self._new))):
            return None
        rivals = [] if self._old is None else _likest(found[0], alike(self._old))
        starts = [rival.quote.start for rival in rivals]
        if not starts:
            return self._nearest(quote, found)
        # Uses that can't be told apart keep their order, unless one of them has gone.
        is_there = quote.start in starts and len(found) >= len(starts)
        return found[starts.index(quote.start)].quote if is_there else None

    def recover(self, quote: Quote) -> Quote | None:
        """Find a word that was lost. Its whole quotation must be back."""
        sides = _Use.of(quote).sides
        found = [use for use in self._uses(self._new, quote.word) if use.sides == sides]
        return self._nearest(quote, found) if found else None

    @staticmethod
    def _nearest(quote: Quote, uses: Sequence[_Use]) -> Quote:
        return min((use.quote for use in uses), key=lambda new: abs(new.start - quote.start))


def _is_word(item: str) -> bool:
    return item not in ("", ".", "!", "?")


def _uses(text: str, word: str) -> list[_Use]:
    pattern = re.compile(r"\s{1,40}".join(map(re.escape, word.split())))
    return [
        _Use.of(Quote.of(text, start, end))
        for start, end in map(re.Match.span, pattern.finditer(text))
        if not text[max(start - 1, 0) : start].isalnum() and not text[end : end + 1].isalnum()
    ]


def _likest(use: _Use, others: Sequence[_Use]) -> list[_Use]:
    scores = [use.likeness(other) for other in others]
    best = max(scores, default=0)
    return [other for other, score in zip(others, scores, strict=True) if score == best]
