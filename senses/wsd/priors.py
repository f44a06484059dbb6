"""What speaks for a sense before its context is read: its frequency, and its spelling."""

from collections.abc import Mapping

import numpy as np

from senses.runtime.arrays import Array, kernel
from senses.wsd.candidates import Candidates
from senses.wsd.inventory import CLASSES, Inventory
from senses.wsd.tokens import CAPITALISED, NUMERIC, SENTENCE

FEATURES = 4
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
    return _add_up(
        (found.offsets, found.senses, found.inflected),
        casings(found.tokens.shapes, found.tokens.gaps, found.firsts),
        classes,
        (inventory.classes, inventory.cases),
        (tables["priors"], tables["casing"], tables["inflection"]),
    )


@kernel
def _add_up(
    found: tuple[Array, Array, Array],
    casings: Array,
    classes: Array,
    inventory: tuple[Array, Array],
    tables: tuple[Array, Array, Array],
) -> Array:
    offsets, senses, inflected = found
    sense_classes, cases = inventory
    prior, casing, inflection = tables
    scores = np.empty(len(senses), np.float32)
    for word in range(len(casings)):
        for i in range(offsets[word], offsets[word + 1]):
            sense = senses[i]
            kind = sense_classes[sense]
            spelling = casing[casings[word], cases[sense]] + inflection[kind, inflected[i]]
            scores[i] = prior[sense] + classes[word, kind] + spelling
    return scores
