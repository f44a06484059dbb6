"""Consecutive rows of `passage` as one text with its annotations, and back again.

This imports no kernel, so that one correction needn't wait for Numba.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from senses.annotations.layout import MASKS, SHIFTS, elements, lengths
from senses.runtime.arrays import Array

_FIELDS = ("start", "end", "token", "sentence", "synset", "member", "confidence", "origin")
MARK = np.dtype([(name, np.int32) for name in _FIELDS])
"""An annotation. Positions count within its document, and the last two are as in `layout.Fields`."""


class Row(NamedTuple):
    """A row of `passage`."""

    start_char: int
    token_index: int
    sentence: int
    synsets: list[int]
    details: list[int]
    text: str


class Stretch(NamedTuple):
    text: str
    cuts: Array  # (rows + 1,) where each row starts, and the last one ends
    marks: Array

    @classmethod
    def of(cls, rows: Iterable[tuple[Any, ...]]) -> Stretch:
        """Unpack rows that are like `Row`, but have their arrays from `array_send`."""
        *positions, synsets, packed, texts = zip(*rows, strict=True)
        start, token, sentence = np.repeat(np.array(positions), lengths(synsets, ">i4"), axis=1)
        details = elements(packed, ">i8")
        marks = np.zeros(len(details), MARK)
        for name, shift, mask in zip(SHIFTS._fields, SHIFTS, MASKS, strict=True):
            marks["end" if name == "length" else name] = details >> shift & mask
        marks["start"] += start
        marks["end"] += marks["start"]
        marks["token"] += token
        marks["sentence"] += sentence
        marks["synset"] = elements(synsets, ">i4")
        cuts = np.array([*positions[0], positions[0][-1] + len(texts[-1])])
        return cls("".join(texts), cuts, marks)

    @property
    def start(self) -> int:
        return int(self.cuts[0])

    def between(self, start: int, end: int) -> str:
        return self.text[max(start - self.start, 0) : max(end - self.start, 0)]

    def with_marks(self, marks: Array) -> Stretch:
        """A word that lies across two rows gets a row of its own, so that no row's text grows."""
        is_split = covered(self.cuts, self.cuts, marks)
        split = marks[np.searchsorted(marks["start"], self.cuts[is_split]) - 1]
        cuts = np.unique(np.concatenate([self.cuts[~is_split], split["start"], split["end"]]))
        return Stretch(self.text, cuts, marks)

    def spans(self) -> Iterator[tuple[int, int, bytes]]:
        """Yield each row's start and end, and its marks in a form that compares quickly."""
        packed, bounds = self.marks.tobytes(), np.searchsorted(self.marks["start"], self.cuts)
        places = pairwise((bounds * MARK.itemsize).tolist())
        for (start, end), (low, high) in zip(pairwise(self.cuts.tolist()), places, strict=True):
            yield start, end, packed[low:high]

    def row(self, start: int, end: int, packed: bytes) -> Row:
        """Pack one of `spans`."""
        marks = np.frombuffer(packed, MARK)
        fields = {name: marks[name].astype(np.int64) for name in _FIELDS}
        token, sentence = (int(fields[n].min()) if packed else 0 for n in ("token", "sentence"))
        fields["length"] = fields["end"] - fields["start"]
        for name, base in [("start", start), ("token", token), ("sentence", sentence)]:
            fields[name] -= base
        details = np.sum([fields[name] << shift for name, shift in SHIFTS._asdict().items()], 0)
        synsets = marks["synset"].tolist()
        return Row(start, token, sentence, synsets, details.tolist(), self.between(start, end))


def covered(starts: Array, ends: Array, marks: Array) -> Array:
    """Tell which spans overlap any of some marks, which are in order and don't overlap."""
    return np.asarray(
        np.searchsorted(marks["end"], starts, "right") < np.searchsorted(marks["start"], ends)
    )


def in_order(*parts: Array) -> Array:
    # NumPy joins and sorts plain bytes many times as quickly as records.
    packed = np.concatenate([part.view(f"V{MARK.itemsize}") for part in parts])
    return packed[np.argsort(packed.view(MARK)["start"], kind="stable")].view(MARK)
