"""`fast` and `first-sense`: the prior, the part of speech, and for `fast` bags of context words."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from senses.runtime.arrays import Array, kernel, unit
from senses.wsd import novelty, priors, word_classes
from senses.wsd.candidates import Candidates, WordColumns
from senses.wsd.choices import Choices, Scores, choose
from senses.wsd.inventory import FormIndex, Inventory

RADII = (2, 8, 40)  # in words that have senses; the whole document is a fourth window
WIDTH = 96
NEIGHBOUR_ROWS = 1 << 11
NEIGHBOUR_FEATURES = (2, 3)  # word_classes' features of the word before and the word after
_KEPT = ("classes", "casing", "inflection", "neighbours", "windows", "sharpness")
_HOPELESS = 7.0  # context doesn't lift a sense that is this far behind


def context_mixture(inventory: Inventory, index: FormIndex) -> tuple[Any, Array]:
    """Return each form's distribution over synsets, and a weight that is low for common forms."""
    from scipy import sparse

    counts = inventory.counts[index.senses]
    shares = ((counts + 1) / inventory.ranks[index.senses]).astype(np.float32)
    shape = (len(index.flags), len(inventory.synset_names))
    mixture = sparse.csr_array((shares, inventory.synsets[index.senses], index.offsets), shape)
    totals = np.diff(np.concatenate([[0], np.cumsum(counts)])[index.offsets])
    mixture = sparse.diags_array(1 / np.maximum(mixture.sum(axis=1), 1e-9)) @ mixture
    return mixture, (1 / (1 + totals / 150)).astype(np.float32)


def own_rows(inventory: Inventory, keys: Array) -> Array:
    """Give each sense its place, from 1, among sense keys that spaces separate; or else 0."""
    senses = inventory.find(keys.tobytes().decode().split())
    rows = np.zeros(len(inventory.keys), np.int64)
    rows[senses[senses >= 0]] = np.flatnonzero(senses >= 0) + 1
    return rows


def first_senses(index: FormIndex) -> Array:
    """Return each entry's first candidate, which stands for the word in any edition."""
    return np.append(index.senses, 0)[index.offsets[:-1]]


def prepare(
    inventory: Inventory, index: FormIndex, weights: Mapping[str, Array], synset_vectors: Array
) -> dict[str, Array]:
    """Apply the weights to an edition, giving the tables that `Fast` reads.

    Every vector is a map of WordNet's. Common senses and words add one of their own to that.
    """
    mixture, rarity = context_mixture(inventory, index)
    words = mixture @ (synset_vectors @ weights["context"])
    senses = (synset_vectors @ weights["sense"])[inventory.synsets]
    sense_priors = priors.sense_priors(inventory, weights["prior"])
    if "sense_keys" in weights:
        rows = own_rows(inventory, weights["sense_keys"])
        senses += weights["own_senses"][rows]
        sense_priors += weights["own_priors"][rows, 0]
        words += weights["own_words"][
            own_rows(inventory, weights["word_keys"])[first_senses(index)]
        ]
    words = unit(words) * rarity[:, None]
    return {
        **{name: weights[name] for name in _KEPT},
        **novelty.prepare(inventory, weights),
        "tags": word_classes.entry_tags(inventory, index),
        "priors": sense_priors,
        "sense_vectors": senses,
        "word_vectors": np.vstack([words, np.zeros_like(words[:1])]),  # entry -1 reads the zeros
    }


class Fast:
    def __init__(self, inventory: Inventory, tables: Mapping[str, Array]) -> None:
        self._inventory, self._tables = inventory, tables

    def __call__(self, found: Candidates) -> Choices:
        return choose(found, self.scores(found).scaled(self._tables["sharpness"][0]))

    def first_sense(self, found: Candidates) -> Choices:
        """Take the first sense of the likeliest lemma and part of speech."""
        scores = self.scores(found, context=False)
        _first_gets_best(scores.candidates, self._inventory.ranks[found.senses], found.offsets)
        return choose(found, scores.scaled(self._tables["sharpness"][1]))

    def rows(self, found: Candidates) -> Array:
        """Return the rows of the table `classes` that each word adds up."""
        return word_classes.feature_rows(found, self._tables["tags"])

    def scores(self, found: Candidates, *, context: bool = True) -> Scores:
        tables, rows = self._tables, self.rows(found)
        classes = word_classes.class_scores(rows, tables["classes"])
        scores = priors.without_context(found, self._inventory, tables, classes)
        none = classes[:, word_classes.ABSTAIN].copy()
        if novelty.matters(self._inventory, tables):
            novelty.take_out(none, found, tables, lambda w: tables["novelty"][rows[w]].sum(axis=1))
        if context:
            vectors = _Vectors(*(tables[name] for name in _Vectors._fields))
            _add_context(scores, found.columns(), rows, vectors)
        return Scores(scores, none)


class _Vectors(NamedTuple):
    word_vectors: Array  # (entries + 1, WIDTH)
    sense_vectors: Array  # (senses, WIDTH)
    neighbours: Array  # (2, NEIGHBOUR_ROWS, WIDTH) for the word before and the word after
    windows: Array  # the weight of each window


@kernel
def _first_gets_best(scores: Array, ranks: Array, offsets: Array) -> None:
    """Swap scores, so that within a lemma the first sense has the highest."""
    for word in range(len(offsets) - 1):
        first = offsets[word]
        for i in range(offsets[word] + 1, offsets[word + 1]):
            if ranks[i] <= ranks[i - 1] or scores[i] - scores[first] > priors.BARRED / 2:
                first = i
            elif scores[i] > scores[first]:
                scores[i], scores[first] = scores[first], scores[i]


@kernel
def _add_context(scores: Array, found: WordColumns, rows: Array, vectors: _Vectors) -> None:
    bounds, offsets, senses, entries = found.bounds, found.offsets, found.senses, found.entries
    word_vectors, sense_vectors = vectors.word_vectors, vectors.sense_vectors
    neighbours, windows = vectors.neighbours, vectors.windows
    width = WIDTH  # a constant, so that the loops unroll
    # Running sums of the document's vectors; a window is the difference of two.
    longest = 0  # NumPy's functions for this would take seconds to compile
    for document in range(len(bounds) - 1):
        longest = max(longest, bounds[document + 1] - bounds[document])
    sums = np.zeros((longest + 1, width), np.float32)
    query = np.empty(width, np.float32)
    for document in range(len(bounds) - 1):
        start, count = bounds[document], bounds[document + 1] - bounds[document]
        for w in range(count):
            entry = entries[start + w] if entries[start + w] >= 0 else len(word_vectors) - 1
            for d in range(width):
                sums[w + 1, d] = sums[w, d] + word_vectors[entry, d]
        for w in range(count):
            low, high = offsets[start + w], offsets[start + w + 1]
            floor = scores[low]
            for i in range(low + 1, high):
                floor = max(floor, scores[i])
            floor -= _HOPELESS
            before = rows[start + w, NEIGHBOUR_FEATURES[0]] & (NEIGHBOUR_ROWS - 1)
            after = rows[start + w, NEIGHBOUR_FEATURES[1]] & (NEIGHBOUR_ROWS - 1)
            l0, l1, l2 = max(w - RADII[0], 0), max(w - RADII[1], 0), max(w - RADII[2], 0)
            r0, r1 = min(w + RADII[0] + 1, count), min(w + RADII[1] + 1, count)
            r2 = min(w + RADII[2] + 1, count)
            n0 = n1 = n2 = n3 = np.float32(0.01)  # so that a nearly empty window counts for less
            for d in range(width):
                own = sums[w + 1, d] - sums[w, d]
                x0, x1 = sums[r0, d] - sums[l0, d] - own, sums[r1, d] - sums[l1, d] - own
                x2, x3 = sums[r2, d] - sums[l2, d] - own, sums[count, d] - own
                n0, n1, n2, n3 = n0 + x0 * x0, n1 + x1 * x1, n2 + x2 * x2, n3 + x3 * x3
            n0, n1 = windows[0] / np.sqrt(n0), windows[1] / np.sqrt(n1)
            n2, n3 = windows[2] / np.sqrt(n2), windows[3] / np.sqrt(n3)
            for d in range(width):
                near = n0 * (sums[r0, d] - sums[l0, d]) + n1 * (sums[r1, d] - sums[l1, d])
                far = n2 * (sums[r2, d] - sums[l2, d]) + n3 * sums[count, d]
                own = (n0 + n1 + n2 + n3) * (sums[w + 1, d] - sums[w, d])
                query[d] = near + far - own + neighbours[0, before, d] + neighbours[1, after, d]
            for i in range(low, high):
                if scores[i] > floor:
                    sense, total = senses[i], np.float32(0)
                    for d in range(width):
                        total += query[d] * sense_vectors[sense, d]
                    scores[i] += total
