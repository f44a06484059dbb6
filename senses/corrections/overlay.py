"""Laying pins, and then corrections, over what the method chose in a stretch of text."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from senses.annotations.layout import CORRECTION, METHOD, PIN
from senses.annotations.stretches import MARK, covered, in_order
from senses.corrections.storage import LONGEST_WORD, WHOLE, Job, Piece, PinnedWord, Span
from senses.runtime.arrays import Array

if TYPE_CHECKING:
    from senses.corrections.words import Pins, Words
    from senses.tagging.derived import DerivedTables

Derived = Callable[[], "DerivedTables"]
"""Gives the tables, which take long to import and which most corrections don't need."""

_CERTAIN = 1000  # thousandths
_REACH = 2 * LONGEST_WORD  # a correction hides a pinned phrase, which then shows what it hid


def pinned_words(job: Job) -> list[PinnedWord]:
    return list(map(PinnedWord._make, job.execute("pins")))


def pinned_spans(
    job: Job, derived: Derived, words: Sequence[PinnedWord], among: Sequence[int] | None = None
) -> dict[int, Span]:
    """Return all of each document that may use any of some words."""
    pins = _finder(words, derived)
    return dict.fromkeys(pins.documents(job, among), WHOLE) if pins else {}


def _finder(words: Sequence[PinnedWord], derived: Derived) -> Pins | None:
    if not words:
        return None
    from senses.corrections.words import Pins

    return Pins(words, derived().index)


class Overlay:
    def __init__(self, job: Job, derived: Derived) -> None:
        self._derived, self._pins = derived, _finder(pinned_words(job), derived)
        self.uses: Counter[int] = Counter()
        """How many uses each pin has decided so far."""

    def marks(
        self, piece: Piece, span: Span, corrections: Sequence[tuple[int, int, int, int]]
    ) -> tuple[Array, Array]:
        """Return a piece's annotations, and those of the method's that they displace.

        A correction is a start, an end, a synset or -1, and a member. Only what lies near `span`
        changes, because the piece's ends may cut through words.
        """
        words = functools.cache(lambda: self._words(piece))
        own, stored = piece.own(), piece.stretch.marks
        chosen = _chosen(corrections, CORRECTION)
        if self._pins:
            chosen = in_order(chosen, self._pinned(self._pins, words(), piece, own, chosen))
        kept = own[~covered(own["start"], own["end"], chosen)]
        sensed = chosen[(chosen["synset"] >= 0) & _near(chosen, span)]
        _number(sensed, in_order(stored, piece.displaced), words)
        marks = in_order(kept[_near(kept, span)], sensed, stored[~_near(stored, span)])
        return marks, own[~np.isin(own["start"], marks["start"][marks["origin"] == METHOD])]

    def _words(self, piece: Piece) -> Words:
        from senses.corrections.words import Words

        return Words.of(piece.stretch.text, piece.stretch.start, self._derived().index)

    def _pinned(
        self, pins: Pins, words: Words, piece: Piece, own: Array, corrected: Array
    ) -> Array:
        """A pin leaves a word alone within a longer phrase that has a sense."""
        starts, ends = np.ascontiguousarray(own["start"]), np.ascontiguousarray(own["end"])
        found, ids, reached = [], [], 0
        for start, end, pin in pins.uses(words, piece.stretch.text, piece.stretch.start):
            first, after = ends.searchsorted(start, "right"), starts.searchsorted(end)
            last_end = int(ends[after - 1]) if after > first else end
            # "U.S." keeps its last period.
            is_longer = after > first and (starts[first] < start or last_end > end + 1)
            if start >= reached and not is_longer:
                reached = max(end, last_end)
                found.append((start, reached, pin.synset, pin.member))
                ids.append(pin.id)
        marks = _chosen(found, PIN)
        is_free = ~covered(marks["start"], marks["end"], corrected)
        self.uses.update(np.array(ids, np.int64)[is_free].tolist())
        return np.asarray(marks[is_free])


def _chosen(choices: Sequence[tuple[int, int, int, int]], origin: int) -> Array:
    return np.array([(s, e, 0, 0, *sense, _CERTAIN, origin) for s, e, *sense in choices], MARK)


def _near(marks: Array, span: Span) -> Array:
    return np.asarray((marks["start"] >= span[0] - _REACH) & (marks["start"] < span[1] + _REACH))


def _number(marks: Array, known: Array, words: Callable[[], Words]) -> None:
    """Give marks their tokens and sentences, by counting on from a known one that is near.

    Where none is known, the words must start with their document.
    """
    if not len(known):
        known = np.zeros(1, MARK)
        known["start"] = -1
    anchors = known[np.maximum(np.searchsorted(known["start"], marks["start"], "right") - 1, 0)]
    marks["token"], marks["sentence"] = anchors["token"], anchors["sentence"]
    if (anchors["start"] != marks["start"]).any() and len((found := words()).ends):
        here, there = (
            np.minimum(np.searchsorted(found.ends, some["start"], "right"), len(found.ends) - 1)
            for some in (marks, anchors)
        )
        marks["token"] += here - there
        marks["sentence"] += found.sentences[here] - found.sentences[there]
