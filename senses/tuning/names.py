"""The last stage of tuning, which teaches a method that "Office" or "mac" may be a name.

It changes only the scores of the word classes and of having no sense, which are linear in what the
method knows of a word. So the choice among the senses of one lemma stays as it was.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from senses.corpus.tagged import TaggedText
from senses.runtime import workers
from senses.runtime.arrays import Array, ranges
from senses.tagging.annotator import Annotator, Recipe
from senses.tagging.derived import DerivedTables
from senses.tuning import brands, teaching, untagged
from senses.tuning.examples import UNKNOWN, Examples, line_up
from senses.tuning.objective import Targets, losses
from senses.wsd import word_classes
from senses.wsd.candidates import Candidates
from senses.wsd.choices import Scores
from senses.wsd.contextual import CLASS_COLUMNS
from senses.wsd.inventory import CLASSES
from senses.wsd.weights import Weights

_EVERYDAY_WORDS = 250_000
_FILLINGS = 3  # times that the sentences about brands are filled in
# What each set counts for, beside everyday text, on which the method is to answer as before.
_BRANDS, _TREEBANK = 0.02, 0.1
_STEPS = 60
_DECAY = {"fast": 2e-6, "contextual": 1e-4, "accurate": 1e-4}
_DAMPING = 0.05  # of the mean variance; weaker directions of an encoder's states aren't magnified


class _Lesson(NamedTuple):
    """Some labelled words, their scores so far, and what the method knows of each."""

    weight: float
    targets: Targets
    candidates: Tensor
    abstentions: Tensor
    features: Array


def refitted(
    derived: DerivedTables, weights: Weights, treebank: Sequence[TaggedText], share: float
) -> dict[str, Array]:
    """Return the arrays that change. `share` says how much of the usual text to read."""
    method, arrays = weights.settings["method"], weights.arrays()
    annotator = Annotator(derived, Recipe(method, own_weights=weights), workers.cores())
    if method == "fast":
        quick, factor = annotator.fast(), arrays["sharpness"][0]
        lessons = _lessons(
            annotator, lambda found: quick.scores(found).scaled(factor), quick.rows, treebank, share
        )
        rows = [torch.as_tensor(lesson.features.astype(np.int64)) for lesson in lessons]
        change = _fit(
            lessons,
            arrays["classes"].shape,
            lambda i, table: torch.nn.functional.embedding_bag(rows[i], table, mode="sum"),
            _DECAY[method],
        )
        change /= factor
        return {"classes": arrays["classes"] + change, "novelty": _novelty(change)}
    reader = annotator.contextual()
    lessons = _lessons(annotator, reader.blended_scores, reader.word_states, treebank, share)
    centre, axes = _whitening(lessons[0].features)
    states = [torch.as_tensor((lesson.features - centre) @ axes) for lesson in lessons]
    shape = (len(axes) + 1, CLASS_COLUMNS)
    change = _fit(lessons, shape, lambda i, w: states[i] @ w[1:] + w[0], _DECAY[method])
    change /= arrays["blend"][0]
    slopes = axes @ change[1:]
    biases = change[0] - centre @ slopes
    query, bias = arrays["query"], arrays["query_bias"]
    query[0, -CLASS_COLUMNS:] += slopes.T
    bias[-CLASS_COLUMNS:] += biases
    return {"query": query, "query_bias": bias, "novelty": _novelty(np.vstack([slopes, biases]))}


def _novelty(change: Array) -> Array:
    """Return the weights of what having no sense has gained on being a noun."""
    return np.asarray(change[:, word_classes.ABSTAIN] - change[:, CLASSES.index("n")])


def _lessons(
    annotator: Annotator,
    score: Callable[[Candidates], Scores],
    describe: Callable[[Candidates], Array],
    treebank: Sequence[TaggedText],
    share: float,
) -> list[_Lesson]:
    """Return everyday text as the method labels it now, and then the marked texts."""
    inventory, index, random = (
        annotator.inventory,
        annotator.derived.index,
        np.random.default_rng(0),
    )

    def lesson(weight: float, examples: Examples, scores: Scores) -> _Lesson:
        found, words = examples.found, np.flatnonzero(examples.labels != UNKNOWN)
        places = ranges(found.offsets[words], found.offsets[words + 1])
        return _Lesson(
            weight,
            Targets.of(examples, words, inventory),
            *map(torch.as_tensor, (scores.candidates[places], scores.abstentions[words])),
            describe(found)[words],
        )

    found = annotator.find(untagged.everyday(_EVERYDAY_WORDS * share, random))
    scores = score(found)
    lessons = [
        lesson(
            1, teaching.examples_of(found, teaching.probabilities(found, scores), inventory), scores
        )
    ]
    filled = [text for _ in range(_FILLINGS) for text in brands.sentences(random)]
    for weight, texts in ((_BRANDS, filled[:: round(1 / share)]), (_TREEBANK, treebank)):
        if texts:
            examples = line_up(texts, inventory, index, counted=False, nested=annotator.nested)
            lessons.append(lesson(weight, examples, score(examples.found)))
    return lessons


def _whitening(states: Array) -> tuple[Array, Array]:
    """Return the centre of some rows, and the map after which they vary alike in all directions."""
    variances, axes = np.linalg.eigh(np.cov(states.T))
    spreads = np.sqrt(variances + _DAMPING * variances.mean())
    return states.mean(axis=0), (axes / spreads).astype(np.float32)


def _fit(
    lessons: Sequence[_Lesson],
    shape: tuple[int, ...],
    apply: Callable[[int, Tensor], Tensor],
    decay: float,
) -> Array:
    """Find the weights that `apply` turns into the best changes to each lesson's class scores."""
    weights = torch.zeros(shape, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=_STEPS, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        total = decay * weights.square().sum()
        for number, (weight, targets, candidates, abstentions, _) in enumerate(lessons):
            changes = apply(number, weights)
            none = torch.where(targets.phrases, changes[:, -1], changes[:, word_classes.ABSTAIN])
            scores = candidates + changes[targets.owners, targets.classes]
            total = total + weight * losses(targets, scores, abstentions + none).mean()
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    return weights.detach().numpy()
