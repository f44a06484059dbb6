"""Distillation: `accurate` labels untagged text, and a quicker method learns from its probabilities."""

from collections.abc import Sequence

import numpy as np
import xxhash

from senses.runtime import folders
from senses.runtime.arrays import Array, cached_arrays, ranges
from senses.runtime.progress import Progress
from senses.tagging.annotator import Annotator
from senses.tuning.examples import TAUGHT, UNKNOWN, Examples
from senses.wsd import priors
from senses.wsd.candidates import Candidates, find_candidates
from senses.wsd.choices import Scores
from senses.wsd.inventory import Inventory

_BLOCK = 250  # passages, labelled and kept together: under a minute's work
_WINDOW = 184  # pieces; as good as the teacher's usual length, and a little quicker


def taught(
    teacher: Annotator, passages: Sequence[str], *, nested: bool, progress: Progress
) -> list[Examples]:
    """Label passages. The labels are kept in the cache, where other runs and methods find them."""
    derived, method = teacher.derived, teacher.contextual()
    method.reading = method.reading._replace(window=_WINDOW)
    sets = []
    for start in range(0, len(passages), _BLOCK):
        progress("Labelling text", start, len(passages))
        texts = passages[start : start + _BLOCK]
        found = find_candidates(texts, derived.index, nested=True)

        def label(found: Candidates = found) -> dict[str, Array]:
            return {"shares": probabilities(found, method.blended_scores(found))}

        digest = xxhash.xxh3_128(f"{derived.digest} {teacher.settings}".encode())
        digest.update(found.tokens.codes.tobytes() + found.tokens.char_bounds.tobytes())
        labels = cached_arrays(folders.derived(f"labels-{digest.hexdigest()}"), label)
        examples = examples_of(found, labels["shares"], derived.inventory)
        sets.append(
            examples
            if nested
            else _unnested(examples, find_candidates(texts, derived.index), derived.inventory)
        )
    return sets


def probabilities(found: Candidates, scores: Scores) -> Array:
    """Return each candidate's probability."""
    owners = _owners(found)
    odds = np.exp(np.minimum(scores.candidates - scores.abstentions[owners], 60).astype(np.float64))
    return np.asarray(odds / (1 + np.bincount(owners, odds))[owners], np.float32)


def _owners(found: Candidates) -> Array:
    return np.repeat(np.arange(len(found.firsts)), np.diff(found.offsets))


def examples_of(found: Candidates, shares: Array, inventory: Inventory) -> Examples:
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
    examples = examples_of(found, shares, inventory)
    examples.labels[:] = UNKNOWN
    examples.labels[ours] = nested.labels[theirs]
    is_phrase = found.lasts > found.firsts
    examples.labels[is_phrase & (totals <= 0.5)] = UNKNOWN
    return examples
