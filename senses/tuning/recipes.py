"""`senses tune`: rebuild a method's weights from SemCor, or adapt the shipped ones to tagged text."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize

from senses.corpus.tagged import read_tagged
from senses.encoders import checkpoints
from senses.errors import InputError
from senses.runtime.arrays import Array, ranges
from senses.runtime.progress import Progress
from senses.tagging.annotator import Annotator, Recipe
from senses.tagging.derived import DerivedTables
from senses.tuning import contextual, fast, semcor
from senses.tuning.examples import SENSE, UNKNOWN, Examples, line_up, loose_phrases
from senses.tuning.objective import Targets, losses
from senses.wsd import priors
from senses.wsd.weights import Weights

_EPOCHS = {"fast": 4, "contextual": 6}
_ADAPTING_PACE = 0.3  # of the learning rates, so as not to undo what was learnt before
_CALIBRATION = {"fast": "sharpness", "contextual": "blend"}


def tune(
    derived: DerivedTables,
    method: str,
    *,
    data: Sequence[Path],
    encoder: str | None,
    epochs: int | None,
    semcor_share: float,
    progress: Progress,
) -> Weights:
    """With `data` and the default encoder, start from the shipped weights; otherwise from scratch."""
    if method not in _CALIBRATION or (encoder and method != "contextual"):
        raise InputError(
            "The methods with weights are fast and contextual; --encoder goes with contextual."
        )
    if not 0 < semcor_share <= 1 or (epochs is not None and epochs < 1):
        raise InputError("--epochs must be positive, and --semcor above 0 and at most 1.")
    torch.manual_seed(0)
    inventory, index = derived.inventory, derived.index
    progress("Reading tagged text", 0, None)
    sets = [line_up(list(read_tagged(file)), inventory, index, counted=False) for file in data]
    if data and not any((examples.labels == SENSE).any() for examples in sets):
        raise InputError("No instance in --data has a sense key that the loaded WordNet knows.")
    settings = {"method": method} | (
        {"encoder": encoder or checkpoints.DEFAULT} if method == "contextual" else {}
    )
    fit = functools.partial(_fit, derived, settings, progress=progress)
    epochs, calibration = epochs or _EPOCHS[method], _CALIBRATION[method]
    if data and not encoder:
        shipped = Weights.shipped(method).arrays()
        return Weights.of(shipped | fit(sets, shipped, epochs), **settings)
    training, held_out = semcor.split(semcor_share)
    sets.append(line_up(training, inventory, index, counted=True))
    if method == "fast":
        arrays = fit(sets, {}, epochs)
    else:
        texts = list(semcor.wordnet_examples(derived))[:: round(1 / semcor_share)]
        examples = line_up(texts, inventory, index, counted=False)
        arrays = fit([*sets, examples], {}, epochs)
        # So far the only short texts were examples, most of them of rare senses. A last, gentle
        # epoch teaches that a short text is like any other.
        fragments = line_up(list(semcor.fragments(training)), inventory, index, counted=False)
        arrays = fit([*sets, fragments, dataclasses.replace(examples, balanced=True)], arrays, 1)
    progress("Calibrating", 0, None)
    uncalibrated = Weights.of(arrays | {calibration: np.ones(2)}, **settings)
    annotator = Annotator(derived, Recipe(method, own_weights=uncalibrated))
    factors = _calibrate(
        annotator, line_up(held_out, inventory, index, counted=True), method, arrays["prior"]
    )
    return Weights.of(arrays | {calibration: factors}, **settings)


def _fit(
    derived: DerivedTables,
    settings: Mapping[str, str],
    sets: Sequence[Examples],
    start: Mapping[str, Array],
    epochs: int,
    progress: Progress,
) -> dict[str, Array]:
    model: fast.FastModel | contextual.ContextualModel
    if settings["method"] == "fast":
        model = fast.FastModel(derived.inventory, derived.index, derived.synset_vectors())
    else:
        glosses = derived.gloss_features(), derived.lexicographer_files()
        model = contextual.ContextualModel(
            checkpoints.Checkpoint.find(settings["encoder"]), derived.inventory, *glosses
        )
    with torch.no_grad():
        for name, weight in model.trained().items() if start else ():
            weight.copy_(torch.as_tensor(start[name]))
    pace = _ADAPTING_PACE if start else 1
    if isinstance(model, fast.FastModel):
        fast.fit(model, sets, epochs, pace, progress)
    else:
        contextual.fit(model, sets, epochs, pace, progress)
    return {name: weight.detach().cpu().numpy() for name, weight in model.trained().items()}


def _calibrate(annotator: Annotator, held_out: Examples, method: str, prior: Array) -> Array:
    """Find the factors on the scores that make held-out senses likeliest."""
    found, inventory = held_out.found, annotator.inventory
    words = np.flatnonzero(held_out.labels != UNKNOWN)
    targets = Targets.of(held_out, words, inventory)
    # The annotator's priors count these very documents; put the unseen counts in their place.
    seen = priors.features(inventory.counts[found.senses], inventory.ranks[found.senses])

    def unseen(scores: tuple[Array, Array], weights: Array) -> tuple[Array, Array]:
        changes = (held_out.prior_features - seen) * weights[inventory.classes[found.senses]]
        candidates = ranges(found.offsets[words], found.offsets[words + 1])
        return (scores[0] + changes.sum(axis=1))[candidates], scores[1][words]

    def best_factors(*parts: tuple[Array, Array]) -> Array:
        def loss(factors: Array) -> float:
            blended = (
                torch.as_tensor(factors @ np.stack(kind)) for kind in zip(*parts, strict=True)
            )
            return float(losses(targets, *blended).mean())

        return np.asarray(minimize(loss, np.full(len(parts), 1 / len(parts))).x)

    quick = annotator.fast()
    if method == "fast":
        return np.concatenate(
            [best_factors(unseen(quick.scores(found, context=on), prior)) for on in (True, False)]
        )
    quick_prior = Weights.shipped("fast").arrays()["prior"]
    return best_factors(
        unseen(annotator.contextual().scores(found), prior),
        unseen(quick.scores(found), quick_prior),
    )


def phrase_list(derived: DerivedTables) -> str:
    """Rebuild weights/loose_phrases.txt."""
    phrases = loose_phrases(semcor.read_semcor(), derived.inventory, derived.index_without([]))
    return "".join(f"{phrase}\n" for phrase in phrases)
