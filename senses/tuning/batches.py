"""Examples cut into an encoder's windows, and grouped into the batches of single steps."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from senses.encoders.pieces import WordPieces
from senses.runtime.arrays import Array, offsets_of, ranges
from senses.tuning.examples import UNKNOWN, Examples
from senses.wsd import windows
from senses.wsd.candidates import Candidates

_ALIGNMENT = 8  # pieces; a batch's windows are padded to a multiple of this


class Windows(NamedTuple):
    """All the windows of some text, laid end to end."""

    pieces: Array
    casings: Array
    piece_bounds: Array  # (windows + 1,)
    word_bounds: Array  # (windows + 1,)
    starts: Array  # (words,) pieces within the word's window
    ends: Array

    @classmethod
    def of(cls, found: Candidates, splitter: WordPieces, length: int) -> Windows:
        cut = list(windows.windows(found, splitter, length))

        def joined(name: str, kind: type) -> Array:
            return np.concatenate([[], *(getattr(window, name) for window in cut)]).astype(kind)

        return cls(
            joined("pieces", np.int32),
            joined("casings", np.uint8),
            offsets_of(np.array([len(window.pieces) for window in cut], np.int64)),
            offsets_of(np.array([len(window.starts) for window in cut], np.int64)),
            joined("starts", np.int32),
            joined("ends", np.int32),
        )


class Page(NamedTuple):
    """What an encoder is given in one step. A span is a labelled word or, after those, a window."""

    pieces: Array  # (windows, length)
    casings: Array
    present: Array  # false for padding
    words: Array  # (labelled words,) places in the examples
    places: Array  # (labelled words,) the window of each
    members: Array  # the pieces of each span, as places in the flattened page
    spans: Array  # the span of each member
    sizes: Array  # (spans,)


class Batch(NamedTuple):
    examples: Examples
    windows: Windows
    chosen: Array  # places among the windows

    def page(self) -> Page:
        cut, chosen = self.windows, self.chosen
        lengths = cut.piece_bounds[chosen + 1] - cut.piece_bounds[chosen]
        present = np.arange(_padded(lengths).max()) < lengths[:, None]
        pieces, casings = np.zeros((2, *present.shape), np.int64)
        given = ranges(cut.piece_bounds[chosen], cut.piece_bounds[chosen + 1])
        pieces[present], casings[present] = cut.pieces[given], cut.casings[given]
        firsts, lasts = cut.word_bounds[chosen], cut.word_bounds[chosen + 1]
        words, places = ranges(firsts, lasts), np.repeat(np.arange(len(chosen)), lasts - firsts)
        labelled = self.examples.labels[words] != UNKNOWN
        words, places = words[labelled], places[labelled]
        origins = np.arange(len(chosen)) * present.shape[1]
        starts = np.append(origins[places] + cut.starts[words], origins)
        ends = np.append(origins[places] + cut.ends[words], origins + lengths)
        sizes = ends - starts
        spans = np.repeat(np.arange(len(sizes)), sizes)
        return Page(pieces, casings, present, words, places, ranges(starts, ends), spans, sizes)


def batches(
    examples: Examples, cut: Windows, size: int, random: np.random.Generator
) -> Iterator[Batch]:
    """Group the windows that have labels by their length, up to `size` pieces at a time."""
    useful = np.flatnonzero(np.diff(offsets_of(examples.labels != UNKNOWN)[cut.word_bounds]))
    lengths = _padded(np.diff(cut.piece_bounds))
    order = useful[np.lexsort((random.random(len(useful)), lengths[useful]))]
    first = 0
    for place, length in enumerate(lengths[order].tolist()):
        if place > first and length * (place + 1 - first) > size:
            yield Batch(examples, cut, order[first:place])
            first = place
    if len(order):
        yield Batch(examples, cut, order[first:])


def _padded(lengths: Array) -> Array:
    return np.asarray(-(-lengths // _ALIGNMENT) * _ALIGNMENT)
