"""`contextual`: a tuned encoder reads each word in its sentences, and is scored against glosses.

`fast` adds its own scores, which carry the topic of the whole document.
"""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from senses.encoders.encoder import Encoder
from senses.runtime.arrays import Array, kernel
from senses.wsd import priors
from senses.wsd.candidates import Candidates, Choices, choose
from senses.wsd.fast import Fast
from senses.wsd.inventory import Inventory
from senses.wsd.windows import Window, windows
from senses.wsd.word_classes import ABSTAIN, COLUMNS

_SMALL = ("query", "query_bias", "casing", "inflection", "blend")


def prepare(
    inventory: Inventory, weights: Mapping[str, Array], glosses: Array, lexicographer_files: Array
) -> dict[str, Array]:
    """Apply the weights to an edition's gloss features, giving the tables that `Contextual` reads."""
    hidden = np.maximum(
        glosses @ weights["gloss_hidden"] + weights["file_hidden"][lexicographer_files], 0
    )
    return {
        **{name: weights[name] for name in _SMALL},
        "priors": priors.sense_priors(inventory, weights["prior"]),
        "synset_vectors": glosses @ weights["gloss"] + hidden @ weights["gloss_output"],
    }


class Contextual:
    def __init__(
        self,
        inventory: Inventory,
        tables: Mapping[str, Array],
        encoder: Encoder,
        fast: Fast,
        threads: int = 1,
    ) -> None:
        self._inventory, self._tables, self._encoder, self._fast = inventory, tables, encoder, fast
        self._threads = threads

    def __call__(self, found: Candidates) -> Choices:
        own, other = self._tables["blend"]
        pairs = zip(self.scores(found), self._fast.scores(found), strict=True)
        return choose(found, *(own * ours + other * theirs for ours, theirs in pairs))

    def scores(self, found: Candidates) -> tuple[Array, Array]:
        """Score each candidate, and each word's having no sense at all, by the encoder alone."""
        tables = self._tables
        synsets = self._inventory.synsets[found.senses]
        matches = np.zeros(len(synsets), np.float32)
        classes = np.zeros((len(found.firsts), COLUMNS), np.float32)

        def read(window: Window) -> None:
            pooled = _pool(self._encoder.states(window.pieces), window.starts, window.ends)
            queries = _project(pooled, tables["query"], tables["query_bias"])
            classes[window.words] = queries[:, -COLUMNS:]
            offsets = found.offsets[window.words.start : window.words.stop + 1]
            _match(matches, queries, offsets, synsets, tables["synset_vectors"])

        cut = list(windows(found, self._encoder.pieces))
        with ThreadPoolExecutor(self._threads) as pool:
            list((pool.map if min(self._threads, len(cut)) > 1 else map)(read, cut))
        scores = matches + priors.without_context(found, self._inventory, tables, classes)
        return scores, classes[:, ABSTAIN].copy()


@kernel
def _pool(states: Array, starts: Array, ends: Array) -> Array:
    """Return the mean state of each word and then, in a last row, of the whole window."""
    pooled = np.zeros((len(starts) + 1, states.shape[1]), np.float32)
    for row in range(len(pooled)):
        start, end = (starts[row], ends[row]) if row < len(starts) else (0, len(states))
        for piece in range(start, end):
            for d in range(states.shape[1]):
                pooled[row, d] += states[piece, d] / np.float32(end - start)
    return pooled


@kernel
def _project(pooled: Array, query: Array, bias: Array) -> Array:
    """Map words by `query[0]` and their window by `query[1]`. BLAS would vary with its threads."""
    queries = np.empty((len(pooled) - 1, len(bias)), np.float32)
    for column in range(len(bias)):
        shared = bias[column]
        for d in range(pooled.shape[1]):
            shared += pooled[len(queries), d] * query[1, column, d]
        for word in range(len(queries)):
            total = np.float32(0)
            for d in range(pooled.shape[1]):
                total += pooled[word, d] * query[0, column, d]
            queries[word, column] = shared + total
    return queries


@kernel
def _match(matches: Array, queries: Array, offsets: Array, synsets: Array, vectors: Array) -> None:
    for word in range(len(queries)):
        for i in range(offsets[word], offsets[word + 1]):
            synset, total = synsets[i], np.float32(0)
            for d in range(vectors.shape[1]):
                total += queries[word, d] * vectors[synset, d]
            matches[i] = total
