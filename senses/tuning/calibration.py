"""Scaling a method's scores, so that its confidences are probabilities."""

import numpy as np
import torch
from scipy.optimize import minimize

from senses.runtime.arrays import Array, ranges
from senses.tagging.annotator import Annotator, Recipe
from senses.tagging.derived import DerivedTables
from senses.tuning.device import tensor
from senses.tuning.examples import UNKNOWN, Examples
from senses.tuning.objective import Targets, losses
from senses.wsd import priors
from senses.wsd.choices import Scores
from senses.wsd.inventory import Inventory
from senses.wsd.weights import Weights


def best_factors(held_out: Examples, inventory: Inventory, *parts: Scores) -> Array:
    """Find the factors on several sets of scores whose sum makes held-out senses likeliest."""
    found, words = held_out.found, np.flatnonzero(held_out.labels != UNKNOWN)
    targets = Targets.of(held_out, words, inventory)
    places = ranges(found.offsets[words], found.offsets[words + 1])
    candidates = np.stack([part.candidates[places] for part in parts])
    abstentions = np.stack([part.abstentions[words] for part in parts])

    @torch.no_grad()
    def loss(factors: Array) -> float:
        return float(
            losses(targets, tensor(factors @ candidates), tensor(factors @ abstentions)).mean()
        )

    return np.asarray(minimize(loss, np.full(len(parts), 1 / len(parts))).x)


def fast_scores(
    derived: DerivedTables, weights: Weights, held_out: Examples, *, context: bool = True
) -> Scores:
    """Score as `fast` would if WordNet's counts didn't include these very documents."""
    found, inventory = held_out.found, derived.inventory
    quick = Annotator(derived, Recipe("fast", own_weights=weights)).fast()
    scores = quick.scores(found, context=context)
    seen = priors.features(inventory.counts[found.senses], inventory.ranks[found.senses])
    prior = weights.arrays()["prior"][inventory.classes[found.senses]]
    changes = ((held_out.prior_features - seen) * prior).sum(axis=1)
    return scores._replace(candidates=scores.candidates + changes)
