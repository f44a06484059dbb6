"""Distillation: teachers label untagged text, and a quicker method learns from their probabilities."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np
import xxhash

from senses.encoders.checkpoints import Checkpoint
from senses.runtime import folders
from senses.runtime.arrays import Array, cached_arrays, ranges
from senses.runtime.progress import Progress
from senses.tagging.derived import DerivedTables
from senses.tuning.contextual import ContextualNetwork, Design
from senses.tuning.examples import TAUGHT, UNKNOWN, Examples
from senses.wsd import contextual, priors
from senses.wsd.candidates import Candidates, find_candidates
from senses.wsd.inventory import Inventory
from senses.wsd.weights import Weights

_BLOCK = 6000  # passages, labelled and kept together


class Teacher:
    """Weights of `accurate`, run by PyTorch, which can use a GPU."""

    def __init__(self, derived: DerivedTables, weights: Weights) -> None:
        self._derived, self._weights = derived, weights
        self._reading = contextual.Reading.of(weights.settings)

    @cached_property
    def _network(self) -> ContextualNetwork:
        reading = self._reading
        checkpoint = Checkpoint.find(reading.encoder, reading.revision)
        design = Design(tuple(reading.layers or ()))
        return ContextualNetwork(checkpoint, design, self._derived, self._weights.arrays()).eval()

    def shares(self, found: Candidates) -> Array:
        """Return each candidate's probability. It is kept in the cache, for other runs and methods."""
        digest = xxhash.xxh3_128(f"{self._derived.digest} {self._weights.digest}".encode())
        digest.update(found.tokens.codes.tobytes() + found.tokens.char_bounds.tobytes())
        folder = folders.derived(f"labels-{digest.hexdigest()}")
        return cached_arrays(folder, partial(self._label, found))["shares"]

    def _label(self, found: Candidates) -> dict[str, Array]:
        blank = _examples(found, np.zeros(len(found.senses), np.float32), self._derived.inventory)
        scores = self._network.scores(blank, self._reading.window)
        candidates, abstentions = scores.scaled(self._network.start["blend"][0])
        owners = _owners(found)
        shares = np.exp(np.minimum(candidates - abstentions[owners], 60).astype(np.float64))
        return {"shares": (shares / (1 + np.bincount(owners, shares))[owners]).astype(np.float32)}

    def synset_vectors(self) -> Array:
        derived = self._derived
        glosses = derived.gloss_features(), derived.lexicographer_files()
        tables = contextual.prepare(derived.inventory, self._weights.arrays(), *glosses)
        return tables["synset_vectors"]


def taught(
    derived: DerivedTables,
    teachers: Sequence[Teacher],
    passages: Sequence[str],
    *,
    nested: bool,
    progress: Progress,
) -> Iterator[Examples]:
    """Label passages with the mean of the teachers' probabilities."""
    for start in range(0, len(passages), _BLOCK):
        progress("Labelling text", start, len(passages))
        texts = passages[start : start + _BLOCK]
        found = find_candidates(texts, derived.index, nested=True)
        shares = np.mean([teacher.shares(found) for teacher in teachers], axis=0)
        examples = _examples(found, shares, derived.inventory)
        if not nested:
            examples = _unnested(examples, find_candidates(texts, derived.index), derived.inventory)
        yield examples


def _owners(found: Candidates) -> Array:
    return np.repeat(np.arange(len(found.firsts)), np.diff(found.offsets))


def _examples(found: Candidates, shares: Array, inventory: Inventory) -> Examples:
    """Leave out the words within a phrase that the teacher is sure of: it was never taught those."""
    is_sure = np.bincount(_owners(found), shares, len(found.firsts)) > 0.5
    phrases = np.flatnonzero(is_sure & (found.lasts > found.firsts))
    covered = np.zeros(len(found.tokens.starts), bool)
    covered[ranges(found.firsts[phrases], found.lasts[phrases] + 1)] = True
    labels = np.where(covered[found.firsts] & (found.lasts == found.firsts), UNKNOWN, TAUGHT)
    counts, ranks = inventory.counts[found.senses], inventory.ranks[found.senses]
    return Examples(found, labels.astype(np.uint8), shares, priors.features(counts, ranks))


def _unnested(nested: Examples, found: Candidates, inventory: Inventory) -> Examples:
    """Carry labels over to a method that takes each phrase whole, and so can't be taught to split it."""

    def spans(words: Candidates) -> Array:
        return np.asarray(words.firsts.astype(np.int64) << 32 | words.lasts)

    _, ours, theirs = np.intersect1d(spans(found), spans(nested.found), return_indices=True)
    shares, offsets = np.zeros(len(found.senses), np.float32), nested.found.offsets
    given = nested.right[ranges(offsets[theirs], offsets[theirs + 1])]
    shares[ranges(found.offsets[ours], found.offsets[ours + 1])] = given
    totals = np.bincount(_owners(found), shares, len(found.firsts))
    examples = _examples(found, shares, inventory)
    examples.labels[:] = UNKNOWN
    examples.labels[ours] = nested.labels[theirs]
    is_phrase = found.lasts > found.firsts
    examples.labels[is_phrase & (totals <= 0.5)] = UNKNOWN
    return examples
