"""What speaks for a sense before its context is read: its frequency, and its spelling."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from senses.runtime.arrays import Array, kernel
from senses.wsd.candidates import Candidates, WordColumns
from senses.wsd.inventory import CLASSES, Inventory
from senses.wsd.tokens import CAPITALISED, LOWER, NUMERIC, SENTENCE

FEATURES = 4
BARRED = np.float32(100)
CASINGS = (4, 3)  # a word's casing by a lemma's


def features(counts: Array, ranks: Array) -> Array:
    columns = [np.log1p(counts), np.log(ranks), counts == 0, ranks == 1]
    return np.stack(columns, axis=-1, dtype=np.float32)


def sense_priors(inventory: Inventory, weights: Array) -> Array:
    """Score every sense with (word classes, FEATURES) weights."""
    assert weights.shape == (len(CLASSES), FEATURES)
    scores = features(inventory.counts, inventory.ranks) * weights[inventory.classes]
    return np.asarray(scores.sum(axis=1))


@kernel
def casings(shapes: Array, gaps: Array, firsts: Array) -> Array:
    """Give each word its shape; a capital that only opens a sentence takes the numbers' place."""
    result = np.empty(len(firsts), np.uint8)
    for word, token in enumerate(firsts):
        opens = shapes[token] == CAPITALISED and gaps[token] == SENTENCE
        result[word] = NUMERIC if opens else shapes[token]
    return result


def without_context(
    found: Candidates, inventory: Inventory, tables: Mapping[str, Array], classes: Array
) -> Array:
    """Add each candidate's prior, the score of its word class, and how its spelling fits."""
    weights = _Weights(tables["priors"], tables["casing"], tables["inflection"])
    senses = _Senses(inventory.classes, inventory.cases, inventory.slurs)
    shapes = casings(found.tokens.shapes, found.tokens.gaps, found.firsts)
    return _add_up(found.columns(), shapes, classes, senses, weights)


class _Senses(NamedTuple):
    classes: Array
    cases: Array
    slurs: Array


class _Weights(NamedTuple):
    priors: Array
    casing: Array
    inflection: Array


@kernel
def _add_up(
    found: WordColumns, casings: Array, classes: Array, senses: _Senses, weights: _Weights
) -> Array:
    offsets, candidates, inflected = found.offsets, found.senses, found.inflected
    kinds, cases, slurs = senses.classes, senses.cases, senses.slurs
    priors, casing, inflection = weights.priors, weights.casing, weights.inflection
    scores = np.empty(len(candidates), np.float32)
    for word in range(len(casings)):
        shape = casings[word]
        # Unsigned places spare Numba its test for negative ones.
        for i in range(np.uint64(offsets[word]), np.uint64(offsets[word + 1])):
            sense = np.uint32(candidates[i])
            kind = kinds[sense]
            spelling = casing[shape, cases[sense]] + inflection[kind, inflected[i]]
            scores[i] = priors[sense] + classes[word, kind] + spelling
            # A word with a capital may be someone's name, and no score is worth that risk.
            if shape != LOWER and slurs[sense]:
                scores[i] -= BARRED
    return scores
