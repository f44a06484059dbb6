"""`contextual` and `accurate`: a tuned encoder reads each word in its sentences.

What it makes of the word is scored against the glosses of the word's senses. To `contextual`,
`fast` adds its own scores, which carry the topic of the whole document.
"""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from senses.encoders.encoder import Encoder
from senses.runtime.arrays import Array, kernel
from senses.wsd import adjustments, novelty, priors
from senses.wsd.candidates import Candidates
from senses.wsd.choices import Choices, Scores, choose
from senses.wsd.fast import Fast
from senses.wsd.inventory import Inventory
from senses.wsd.windows import Window, windows
from senses.wsd.word_classes import ABSTAIN, COLUMNS

CLASS_COLUMNS = COLUMNS + 1
"""A query ends in the scores of the word classes, of having no sense, and of being no phrase."""
_SMALL = ("casing", "inflection", "blend")


class Reading(NamedTuple):
    """How a set of weights reads text. The defaults are those of weights that don't say."""

    encoder: str
    revision: str | None = None
    layers: tuple[int, ...] | None = None  # whose states are mixed; by default, the last
    window: int = 112  # pieces
    nested: bool = False  # whether it chooses between a phrase and the words within it

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Reading:
        return cls(**{name: settings[name] for name in cls._fields if name in settings})


def prepare(
    inventory: Inventory, weights: Mapping[str, Array], glosses: Array, lexicographer_files: Array
) -> dict[str, Array]:
    """Apply the weights to an edition's gloss features, giving the tables that `Contextual` reads."""
    hidden = np.maximum(
        glosses @ weights["gloss_hidden"] + weights["file_hidden"][lexicographer_files], 0
    )
    size, (_, columns, width) = weights["gloss"].shape[1], weights["query"].shape
    # Weights with no column for phrases judge them as they do words.
    kept = np.minimum(np.arange(size + CLASS_COLUMNS), columns - 1)
    return {
        **{name: weights[name] for name in _SMALL},
        **adjustments.prepare(inventory, weights),
        **novelty.prepare(inventory, weights),
        "query": np.ascontiguousarray(weights["query"][:, kept]),
        "query_bias": weights["query_bias"][kept],
        "mix": weights.get("mix", np.ones((1, width), np.float32)),
        "priors": priors.sense_priors(inventory, weights["prior"]),
        "synset_vectors": glosses @ weights["gloss"] + hidden @ weights["gloss_output"],
    }


class Contextual:
    def __init__(
        self,
        inventory: Inventory,
        tables: Mapping[str, Array],
        encoder: Encoder,
        reading: Reading,
        fast: Fast | None,
        threads: int = 1,
    ) -> None:
        self._inventory, self._tables, self._fast = inventory, tables, fast
        self.encoder, self.reading, self._threads = encoder, reading, threads
        self.synset_vectors = tables["synset_vectors"]

    def __call__(self, found: Candidates) -> Choices:
        return choose(found, self.blended_scores(found))

    def blended_scores(self, found: Candidates) -> Scores:
        own, other = self._tables["blend"]
        if self._fast is None:
            return self.scores(found).scaled(own)
        pairs = zip(self.scores(found), self._fast.scores(found), strict=True)
        return Scores(*(own * ours + other * theirs for ours, theirs in pairs))

    def scores(self, found: Candidates) -> Scores:
        """Score by the encoder alone."""
        synsets = self._inventory.synsets[found.senses]
        matches = np.zeros(len(synsets), np.float32)
        classes = np.zeros((len(found.firsts), CLASS_COLUMNS), np.float32)
        novelties = np.zeros(len(found.firsts), np.float32)
        has_novelty = novelty.matters(self._inventory, self._tables)

        def match(words: slice, pooled: Array) -> None:
            queries = self._queries(pooled)
            classes[words] = queries[:, -CLASS_COLUMNS:]
            offsets = found.offsets[words.start : words.stop + 1]
            _match(matches, queries, offsets, synsets, self.synset_vectors)
            vectors = queries[:, :-CLASS_COLUMNS]
            adjustments.add(matches, vectors, offsets, found.senses, self._tables)
            if has_novelty:
                slope, bias = np.split(self._tables["novelty"], [-1])
                novelties[words] = (pooled[:-1] * slope).sum(axis=1) + bias

        self._read(found, match)
        if has_novelty:
            novelty.take_out(classes[:, ABSTAIN], found, self._tables, novelties.take)
        scores = matches + priors.without_context(found, self._inventory, self._tables, classes)
        is_phrase = found.lasts > found.firsts
        return Scores(scores, np.where(is_phrase, classes[:, -1], classes[:, ABSTAIN]))

    def word_vectors(self, found: Candidates) -> Array:
        """Return what each word means in its context, in the space of `synset_vectors`."""
        width = self.synset_vectors.shape[1]
        return self._gathered(found, width, lambda pooled: self._queries(pooled)[:, :width])

    def word_states(self, found: Candidates) -> Array:
        """Return the encoder's state of each word, before the head maps it."""
        return self._gathered(found, self._tables["mix"].shape[1], lambda pooled: pooled[:-1])

    def _gathered(self, found: Candidates, width: int, pick: Callable[[Array], Array]) -> Array:
        rows = np.zeros((len(found.firsts), width), np.float32)
        self._read(found, lambda words, pooled: np.copyto(rows[words], pick(pooled)))
        return rows

    def _queries(self, pooled: Array) -> Array:
        return _project(pooled, self._tables["query"], self._tables["query_bias"])

    def _read(self, found: Candidates, take: Callable[[slice, Array], None]) -> None:
        """Call `take` with each window's words and what `_pool` makes of them."""

        def read(window: Window) -> None:
            states = self.encoder.states(window.pieces, window.casings)
            take(window.words, _pool(states, self._tables["mix"], window.starts, window.ends))

        cut = list(windows(found, self.encoder.pieces, self.reading.window))
        with ThreadPoolExecutor(self._threads) as pool:
            list((pool.map if min(self._threads, len(cut)) > 1 else map)(read, cut))


@kernel
def _pool(states: Array, mix: Array, starts: Array, ends: Array) -> Array:
    """Return the mean state of each word and then, in a last row, of the whole window.

    `states` is (pieces, layers * width), and `mix` (layers, width) weights it.
    """
    layers, width = mix.shape
    pooled = np.zeros((len(starts) + 1, width), np.float32)
    for row in range(len(pooled)):
        start, end = (starts[row], ends[row]) if row < len(starts) else (0, len(states))
        share, mean = np.float32(1 / (end - start)), pooled[row]
        for piece in range(start, end):
            for layer in range(layers):
                state, weights = states[piece, layer * width : (layer + 1) * width], mix[layer]
                for d in range(width):
                    mean[d] += state[d] * weights[d] * share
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
