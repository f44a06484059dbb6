"""Scaling a method's scores, so that its confidences are probabilities."""

from collections.abc import Mapping

import numpy as np
import torch
from scipy.optimize import minimize

from senses.runtime.arrays import Array, ranges
from senses.tagging.annotator import Annotator
from senses.tuning.examples import UNKNOWN, Examples
from senses.tuning.objective import Targets, losses
from senses.wsd import priors
from senses.wsd.choices import Scores
from senses.wsd.weights import Weights

UNCALIBRATED = {
    "fast": {"sharpness": np.ones(2)},
    "contextual": {"blend": np.array([1.0, 0])},
    "accurate": {"blend": np.array([1.0, 0])},
}


def calibrated(
    annotator: Annotator, held_out: Examples, arrays: Mapping[str, Array]
) -> dict[str, Array]:
    """Find the factors on the scores that make held-out senses likeliest."""
    found, inventory, method = held_out.found, annotator.inventory, annotator.settings["method"]
    words = np.flatnonzero(held_out.labels != UNKNOWN)
    targets = Targets.of(held_out, words, inventory)
    # The annotator's priors count these very documents; put the unseen counts in their place.
    seen = priors.features(inventory.counts[found.senses], inventory.ranks[found.senses])

    def unseen(scores: Scores, weights: Array) -> Scores:
        changes = (held_out.prior_features - seen) * weights[inventory.classes[found.senses]]
        candidates = ranges(found.offsets[words], found.offsets[words + 1])
        return Scores(
            (scores.candidates + changes.sum(axis=1))[candidates], scores.abstentions[words]
        )

    def best_factors(*parts: Scores) -> Array:
        def loss(factors: Array) -> float:
            blended = (
                torch.as_tensor(factors @ np.stack(kind)) for kind in zip(*parts, strict=True)
            )
            return float(losses(targets, *blended).mean())

        return np.asarray(minimize(loss, np.full(len(parts), 1 / len(parts))).x)

    if method == "fast":
        quick = annotator.fast()
        both = (unseen(quick.scores(found, context=on), arrays["prior"]) for on in (True, False))
        return {"sharpness": np.concatenate(list(map(best_factors, both)))}
    own = unseen(annotator.contextual().scores(found), arrays["prior"])
    if method == "accurate":  # it teaches `fast`, so it can't depend on it
        return {"blend": np.append(best_factors(own), 0)}
    return {
        "blend": best_factors(
            own, unseen(annotator.fast().scores(found), Weights.shipped("fast").arrays()["prior"])
        )
    }
