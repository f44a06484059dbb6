"""Most Suitable Sense Annotation (Ruas, Grosky and Aizawa): MSSA, MSSA-D, and their NR twins."""

from collections.abc import Sequence

import numpy as np

from senses.runtime.arrays import Array, inlined, kernel, unit
from senses.wsd.candidates import Candidates, assemble, entries_of
from senses.wsd.choices import Choices
from senses.wsd.inventory import FUNCTION_WORD, FormIndex, Inventory
from senses.wsd.tokens import tokenise

_ONE = 2**15 - 1  # the length of a vector of int16; their products are exact, and twice as quick
_TIE = 1e5 / _ONE**2  # cosines that agree to five decimals are equal
_SAME = int(0.9997 * _ONE**2)  # rounding leaves lengths a little apart, and must break no tie
_LOST = -(2**31)  # below every product


def prepare(vectors: Array) -> dict[str, Array]:
    """Turn a row a synset, or zeros, into the tables that `Mssa` reads."""
    scaled = np.rint(unit(vectors) * _ONE).astype(np.int16)
    padded = np.pad(scaled, [(0, 0), (0, -vectors.shape[1] % 32)])  # whole registers
    # A record's length is part of its type, so the kernels are compiled for it, and unroll.
    records = padded.view([("numbers", np.int16, padded.shape[1:])])[:, 0]
    return {"vectors": records, "present": np.asarray(vectors.any(axis=1))}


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
    """Where `refined`, a synset with no vector loses."""

    def __init__(
        self, inventory: Inventory, vectors: Array, present: Array, *, refined: bool, window: int
    ) -> None:
        self._inventory, self._vectors, self._window = inventory, vectors, window
        self._usable = present if refined else np.ones_like(present)

    def local(self, found: Candidates) -> Choices:
        """Algorithms 1 and 2: the candidate most like any candidate of a neighbour."""
        return self._choices(found, _best_neighbours(*self._inputs(found), self._window))

    def shortest_path(self, found: Candidates) -> Choices:
        """MSSA-D: the path through the document with the least sum of cosine distances."""
        return self._choices(found, _viterbi(*self._inputs(found)))

    def _inputs(self, found: Candidates) -> tuple[Array, Array, Array, Array, Array]:
        synsets = self._inventory.synsets[found.senses]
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


@inlined
def _cosines(out: Array, vectors: Array, left: Array, right: Array) -> None:
    """Fill `out[:len(left), :len(right)]` with products."""
    for i in range(len(left)):
        x = vectors[left[i]]["numbers"]
        for j in range(len(right)):
            y, total = vectors[right[j]]["numbers"], np.int32(0)
            for d in range(len(x)):
                total = np.int32(total + x[d] * y[d])  # Numba would widen it
            out[i, j] = _ONE**2 if total > _SAME else total


@kernel
def _scratch(offsets: Array) -> Array:
    most = np.max(np.diff(offsets)) if len(offsets) > 1 else 0
    return np.empty((most, most), np.int32)


@kernel
def _best_neighbours(
    bounds: Array, offsets: Array, rows: Array, places: Array, vectors: Array, window: int
) -> Array:
    best, cosines = np.full(len(rows), _LOST, np.int32), _scratch(offsets)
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
                # Sums are whole numbers, so that ties stay ties however long the document.
                best, source = gains[start] + cosines[i - low, 0], start
                for j in range(start + 1, low):
                    gain = gains[j] + cosines[i - low, j - start]
                    best, source = (gain, j) if gain > best else (best, source)
                gains[i], previous[i] = best, source
        if last >= first:
            step = offsets[last] + np.argmax(gains[offsets[last] : offsets[last + 1]])
            for word in range(last, first - 1, -1):
                chosen[word], step = places[step], previous[step]
    return chosen
