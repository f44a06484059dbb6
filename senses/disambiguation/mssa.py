"""Most Suitable Sense Annotation (Ruas, Grosky and Aizawa): MSSA, MSSA-D, and their NR twins."""

from collections.abc import Sequence

import numpy as np

from senses.arrays import Array, kernel
from senses.disambiguation.candidates import Candidates, Choices, assemble, entries_of
from senses.disambiguation.lexicon import FUNCTION_WORD, FormIndex, Lexicon
from senses.disambiguation.tokens import tokenise

_TIE = 1e5  # cosines that agree to five decimals are equal
_LOST = -4.0  # below every cosine


def find_words(texts: Sequence[str], index: FormIndex) -> Candidates:
    """Clean text as the paper does: no stop words, no phrases, and no parts of speech."""
    tokens = tokenise(texts, index.characters)
    entries = entries_of(tokens.keys, index.slots)
    known = np.flatnonzero((entries >= 0) & (index.offsets[entries + 1] > index.offsets[entries]))
    stopped = np.flatnonzero(index.flags[entries[known]] & FUNCTION_WORD)
    # The authors drop stop words before they split at digits, so the "am" of "2am" stays.
    stops, kept = known[stopped], np.ones(len(known), bool)
    documents = np.searchsorted(tokens.bounds, stops, "right") - 1
    kept[stopped] = False
    for places in (tokens.starts[stops] - 1, tokens.ends[stops]):
        inside = (tokens.char_bounds[documents] <= places) & (
            places < tokens.char_bounds[documents + 1]
        )
        kept[stopped] |= inside & (tokens.codes[places % len(tokens.codes)] - ord("0") < 10)
    words = known[kept].astype(np.int32)
    return assemble(tokens, entries, words, words, entries[words], index)


class Mssa:
    """`vectors` has a unit row a synset, or zeros. Where `refined`, a synset with none loses."""

    def __init__(
        self, lexicon: Lexicon, vectors: Array, present: Array, *, refined: bool, window: int
    ) -> None:
        self._lexicon, self._vectors, self._window = lexicon, vectors, window
        self._usable = present if refined else np.ones_like(present)

    def local(self, found: Candidates) -> Choices:
        """Algorithms 1 and 2: the candidate most like any candidate of a neighbour."""
        return self._choices(found, _best_neighbours(*self._inputs(found), self._window))

    def shortest_path(self, found: Candidates) -> Choices:
        """MSSA-D: the path through the document with the least sum of cosine distances."""
        return self._choices(found, _viterbi(*self._inputs(found)))

    def _inputs(self, found: Candidates) -> tuple[Array, Array, Array, Array, Array]:
        synsets = self._lexicon.synsets[found.senses]
        return found.bounds, *_usable_only(found.offsets, synsets, self._usable), self._vectors

    def _choices(self, found: Candidates, places: Array) -> Choices:
        # MSSA has no probabilities and is right little more often than chance, so chance it is.
        return Choices(found.senses[places], (1 / np.diff(found.offsets)).astype(np.float32))


@kernel
def _usable_only(offsets: Array, synsets: Array, usable: Array) -> tuple[Array, Array, Array]:
    """Drop candidates with no vector; a word that has no other keeps its first."""
    kept = np.zeros_like(offsets)
    rows, places = np.empty_like(synsets), np.empty(len(synsets), np.int64)
    n = 0
    for word in range(len(offsets) - 1):
        for i in range(offsets[word], offsets[word + 1]):
            if usable[synsets[i]]:
                rows[n], places[n] = synsets[i], i
                n += 1
        if n == kept[word]:
            rows[n], places[n] = synsets[offsets[word]], offsets[word]
            n += 1
        kept[word + 1] = n
    return kept, rows[:n], places[:n]


@kernel
def _cosines(out: Array, vectors: Array, left: Array, right: Array) -> None:
    """Fill `out[:len(left), :len(right)]`, three rows by three, so each load serves three products."""
    m, n = len(left) - 1, len(right) - 1
    for i in range(0, m + 1, 3):
        a0, a1, a2 = left[i], left[min(i + 1, m)], left[min(i + 2, m)]
        for j in range(0, n + 1, 3):
            b0, b1, b2 = right[j], right[min(j + 1, n)], right[min(j + 2, n)]
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = s8 = np.float32(0)
            for d in range(vectors.shape[1]):
                x0, x1, x2 = vectors[a0, d], vectors[a1, d], vectors[a2, d]
                y0, y1, y2 = vectors[b0, d], vectors[b1, d], vectors[b2, d]
                s0, s1, s2 = s0 + x0 * y0, s1 + x0 * y1, s2 + x0 * y2
                s3, s4, s5 = s3 + x1 * y0, s4 + x1 * y1, s5 + x1 * y2
                s6, s7, s8 = s6 + x2 * y0, s7 + x2 * y1, s8 + x2 * y2
            out[i, j], out[i, j + 1], out[i, j + 2] = s0, s1, s2
            out[i + 1, j], out[i + 1, j + 1], out[i + 1, j + 2] = s3, s4, s5
            out[i + 2, j], out[i + 2, j + 1], out[i + 2, j + 2] = s6, s7, s8


@kernel
def _scratch(offsets: Array) -> Array:
    most = np.max(np.diff(offsets)) + 2 if len(offsets) > 1 else 0
    return np.empty((most, most), np.float32)


@kernel
def _best_neighbours(
    bounds: Array, offsets: Array, rows: Array, places: Array, vectors: Array, window: int
) -> Array:
    best, cosines = np.full(len(rows), _LOST, np.float32), _scratch(offsets)
    chosen = np.empty(len(offsets) - 1, np.int64)
    for document in range(len(bounds) - 1):
        for word in range(bounds[document], bounds[document + 1]):
            low, high = offsets[word], offsets[word + 1]
            for other in range(word + 1, min(word + window + 1, bounds[document + 1])):
                start, end = offsets[other], offsets[other + 1]
                _cosines(cosines, vectors, rows[low:high], rows[start:end])
                for i in range(high - low):
                    for j in range(end - start):
                        best[low + i] = max(best[low + i], cosines[i, j])
                        best[start + j] = max(best[start + j], cosines[i, j])
            winner = low
            for i in range(low + 1, high):
                if np.rint(best[i] * _TIE) > np.rint(best[winner] * _TIE):
                    winner = i
            chosen[word] = places[winner]
    return chosen


@kernel
def _viterbi(bounds: Array, offsets: Array, rows: Array, places: Array, vectors: Array) -> Array:
    gains, previous = np.zeros(len(rows), np.int64), np.zeros(len(rows), np.int64)
    chosen, cosines = np.empty(len(offsets) - 1, np.int64), _scratch(offsets)
    for document in range(len(bounds) - 1):
        first, last = bounds[document], bounds[document + 1] - 1
        for word in range(first + 1, last + 1):
            start, low, high = offsets[word - 1], offsets[word], offsets[word + 1]
            _cosines(cosines, vectors, rows[low:high], rows[start:low])
            for i in range(low, high):
                for j in range(start, low):
                    # Sums are whole numbers, so that ties stay ties however long the document.
                    gain = gains[j] + np.int64(np.rint(cosines[i - low, j - start] * _TIE))
                    if j == start or gain > gains[i]:
                        gains[i], previous[i] = gain, j
        if last >= first:
            step = offsets[last] + np.argmax(gains[offsets[last] : offsets[last + 1]])
            for word in range(last, first - 1, -1):
                chosen[word], step = places[step], previous[step]
    return chosen
