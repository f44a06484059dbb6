"""Learning from a job's corrections and pins, without PyTorch.

The shipped weights stay as they are. Each sense of a corrected word gains a bias and a vector, which
logistic regression fits on top of its scores. A few uncorrected uses of the word hold it back from
taking every use for a corrected one.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from scipy import optimize, sparse, special

from senses.corrections import storage
from senses.corrections.examples import Example, examples
from senses.db.connection import connect, long_transaction
from senses.errors import InputError
from senses.runtime import workers
from senses.runtime.arrays import Array, offsets_of
from senses.runtime.progress import Progress
from senses.tagging.annotator import ENCODER_METHODS, Annotator, Recipe
from senses.tagging.derived import DerivedTables
from senses.wsd import adjustments
from senses.wsd.weights import Weights

log = logging.getLogger(__name__)

# These were chosen on the SemCor documents that the shipped weights are not tuned on.
_CONTEXT_SCALE = 1.5  # the length of a context's vector; the bias's feature is 1
_UNCORRECTED, _UNCORRECTED_A_WORD = 0.4, 2  # the weight of one such use, and of all of a word's
_STEPS, _AT_ONCE = 50, 200


class _Use(NamedTuple):
    senses: Array  # the candidates
    scores: Array  # (candidates + 1,) the last is for no sense
    target: Array  # probabilities of the same
    vector: Array
    is_given: bool


def tune(derived: DerivedTables, job: str, method: str, progress: Progress) -> Weights:
    """Return the shipped weights of a method, adjusted to a job's corrections and pins."""
    if method not in ENCODER_METHODS:
        raise InputError(
            "--job tunes --method contextual or accurate, whichever method annotated the job."
        )
    with connect(derived.url) as connection, long_transaction(connection):
        found = list(examples(storage.unchanging(connection, job)))
    if not any(example.is_given for example in found):
        raise InputError(
            f"The job {job!r} has no corrections to learn from. Make some with `senses correct`."
        )
    recipe = Recipe.of(method)
    annotator = Annotator(derived, recipe, workers.cores())
    uses: list[_Use] = []
    for first in range(0, len(found), _AT_ONCE):
        progress("Reading the corrections", first, len(found))
        uses += _read(annotator, found[first : first + _AT_ONCE])
    corrected = {sense for use in uses if use.is_given for sense in use.senses.tolist()}
    if not corrected:
        raise InputError(
            f"{method} can't learn these corrections: each is of a word that it doesn't know, or "
            "names a synset that the word lacks. `senses lexicon add` adds words and senses."
        )
    log.info("Learning from %s corrected or pinned uses.", f"{sum(u.is_given for u in uses):,}")
    senses, fitted = _fit([use for use in uses if not corrected.isdisjoint(use.senses.tolist())])
    shipped = recipe.weights(method)
    arrays = safetensors.numpy.load(shipped.content)  # as they are stored, so that none is rounded
    fitted /= arrays["blend"][0]  # by which the encoder's scores are multiplied
    return Weights(
        safetensors.numpy.save(arrays | adjustments.as_weights(annotator.inventory, senses, fitted))
    )


def _read(annotator: Annotator, some: Sequence[Example]) -> Iterator[_Use]:
    """Score examples, but for those whose answer the method could never give."""
    found, method = annotator.find([example.text for example in some]), annotator.contextual()
    scores, vectors = method.blended_scores(found), method.word_vectors(found)
    starts, ends = found.spans()
    words = {span: w for w, span in enumerate(zip(starts.tolist(), ends.tolist(), strict=True))}
    for example, shift in zip(some, found.tokens.char_bounds.tolist(), strict=False):
        if (word := words.get((shift + example.start, shift + example.end))) is None:
            continue
        span = slice(*found.offsets[word : word + 2])
        own = np.append(scores.candidates[span], scores.abstentions[word])
        is_right = np.append(annotator.inventory.synsets[found.senses[span]], -1) == example.synset
        if is_right.any():
            target = is_right / is_right.sum() if example.is_given else special.softmax(own)
            yield _Use(found.senses[span], own, target, vectors[word].copy(), example.is_given)


def _fit(uses: Sequence[_Use]) -> tuple[Array, Array]:
    """Return the senses, and (senses, width + 1) numbers for them, under a standard normal prior."""
    vectors = np.array([use.vector for use in uses], np.float64)
    scale = _CONTEXT_SCALE / np.linalg.norm(vectors, axis=1).mean()
    features = np.hstack([vectors * scale, np.ones((len(uses), 1))])
    others = Counter(int(use.senses[0]) for use in uses if not use.is_given)
    weights = np.array(
        [
            use.is_given or min(_UNCORRECTED, _UNCORRECTED_A_WORD / others[int(use.senses[0])])
            for use in uses
        ],
        np.float64,
    )
    sizes = np.array([len(use.scores) for use in uses])
    bounds, owners = offsets_of(sizes), np.repeat(np.arange(len(uses)), sizes)
    scores = np.concatenate([use.scores for use in uses]).astype(np.float64)
    targets = np.concatenate([use.target for use in uses]) * weights[owners]
    places = np.delete(np.arange(len(scores)), bounds[1:] - 1)  # those of senses
    senses, rows = np.unique(np.concatenate([use.senses for use in uses]), return_inverse=True)
    spread = features[owners[places]]

    def loss(flat: Array) -> tuple[float, Array]:
        logs = scores.copy()
        logs[places] += np.einsum("ij,ij->i", flat.reshape(len(senses), -1)[rows], spread)
        logs -= np.logaddexp.reduceat(logs, bounds[:-1])[owners]
        errors = (np.exp(logs) * weights[owners] - targets)[places]
        gradient = sparse.csr_array((errors, (rows, owners[places])), (len(senses), len(uses)))
        return flat @ flat / 2 - targets @ logs, flat + (gradient @ features).ravel()

    start, options = np.zeros(len(senses) * features.shape[1]), {"maxiter": _STEPS, "maxcor": 4}
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
    fitted = found.x.reshape(len(senses), -1)
    fitted[:, :-1] *= scale
    return senses, fitted.astype(np.float32)
