"""The last stage of tuning, which teaches a method that "Office" or "mac" may be a name.

It changes only the scores of the word classes and of having no sense, which are linear in what the
method knows of a word. So the choice among the senses of one word class stays as it was.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from senses.corpus.tagged import TaggedText
from senses.db.statements import statements
from senses.runtime.arrays import Array, ranges
from senses.tagging.annotator import Annotator
from senses.tagging.derived import DerivedTables
from senses.tuning import brands, teaching, untagged
from senses.tuning.examples import UNKNOWN, Examples, line_up
from senses.tuning.objective import Targets, losses
from senses.wsd import priors, word_classes
from senses.wsd.candidates import Candidates
from senses.wsd.choices import Scores
from senses.wsd.contextual import CLASS_COLUMNS
from senses.wsd.inventory import CLASSES

_EVERYDAY_WORDS = 250_000
_SHREDDED_EVERY = 8  # passages
_FILLINGS = 3  # times that the sentences about brands are filled in
# What each set counts for, beside everyday text, on which the method is to answer as before.
_BRANDS, _TREEBANK = 0.02, 0.1
_STEPS = 60
_FAST_DECAY, _ENCODER_DECAY = 2e-6, 1e-4
_DAMPING = 0.05  # of the mean variance; weaker directions of an encoder's states aren't magnified


class _Lesson(NamedTuple):
    """Some labelled words, their scores so far, and what the method knows of each."""

    weight: float
    targets: Targets
    candidates: Tensor
    abstentions: Tensor
    features: Array


def refitted(
    annotator: Annotator,
    arrays: Mapping[str, Array],
    withheld: Array,
    treebank: Sequence[TaggedText],
    share: float,
) -> dict[str, Array]:
    """Return those of an annotator's `arrays` that change.

    `withheld` is the part of the prior that was taken out of them. It still speaks for a word class.
    """
    is_fast = annotator.settings["method"] == "fast"
    factor = arrays["sharpness" if is_fast else "blend"][0]
    score: Callable[[Candidates], Scores]
    if is_fast:
        quick = annotator.fast()
        score, describe = lambda found: quick.scores(found).scaled(factor), quick.rows
    else:
        score, describe = annotator.contextual().blended_scores, annotator.contextual().word_states
    lessons = _lessons(annotator, score, describe, factor * withheld, treebank, share)
    return (_of_fast if is_fast else _of_an_encoder)(lessons, arrays, factor)


def _of_fast(
    lessons: Sequence[_Lesson], arrays: Mapping[str, Array], factor: float
) -> dict[str, Array]:
    rows = [torch.as_tensor(lesson.features.astype(np.int64)) for lesson in lessons]

    def apply(lesson: int, table: Tensor) -> Tensor:
        return torch.nn.functional.embedding_bag(rows[lesson], table, mode="sum")

    change = _fit(lessons, arrays["classes"].shape, apply, _FAST_DECAY) / factor
    return {"classes": arrays["classes"] + change, "novelty": _novelty(change)}


def _of_an_encoder(
    lessons: Sequence[_Lesson], arrays: Mapping[str, Array], factor: float
) -> dict[str, Array]:
    centre, axes = _whitening(lessons[0].features)
    states = [torch.as_tensor((lesson.features - centre) @ axes) for lesson in lessons]

    def apply(lesson: int, weights: Tensor) -> Tensor:
        return states[lesson] @ weights[1:] + weights[0]

    change = _fit(lessons, (len(axes) + 1, CLASS_COLUMNS), apply, _ENCODER_DECAY) / factor
    slopes = axes @ change[1:]
    biases = change[0] - centre @ slopes
    query, bias = arrays["query"].copy(), arrays["query_bias"].copy()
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
    withheld: Array,
    treebank: Sequence[TaggedText],
    share: float,
) -> list[_Lesson]:
    """Return everyday text as the method labels it with its whole prior, and then the marked texts."""
    inventory, index = annotator.inventory, annotator.derived.index
    random = np.random.default_rng(0)

    def lesson(weight: float, examples: Examples, scores: Scores) -> _Lesson:
        found, words = examples.found, np.flatnonzero(examples.labels != UNKNOWN)
        places = ranges(found.offsets[words], found.offsets[words + 1])
        return _Lesson(
            weight,
            Targets.of(examples, words, inventory),
            torch.as_tensor(scores.candidates[places]),
            torch.as_tensor(scores.abstentions[words]),
            describe(found)[words],
        )

    found = annotator.find(_unmarked(annotator.derived, share, random))
    scores = score(found)
    prior = priors.sense_priors(inventory, withheld)[found.senses]
    wanted = teaching.probabilities(found, scores._replace(candidates=scores.candidates + prior))
    lessons = [lesson(1, teaching.examples_of(found, wanted, inventory), scores)]
    filled = [text for _ in range(_FILLINGS) for text in brands.sentences(random)]
    for weight, texts in ((_BRANDS, filled[:: round(1 / share)]), (_TREEBANK, treebank)):
        if texts:
            examples = line_up(texts, inventory, index, counted=False, nested=annotator.nested)
            lessons.append(lesson(weight, examples, score(examples.found)))
    return [lesson for lesson in lessons if len(lesson.features)]


def _unmarked(derived: DerivedTables, share: float, random: np.random.Generator) -> list[str]:
    """Return everyday text, short runs of some of it, and WordNet's uses of the brands' words."""
    texts = untagged.everyday(_EVERYDAY_WORDS * share, random)
    runs = [run for text in texts[::_SHREDDED_EVERY] for run in untagged.shreds(text, random)]
    examples = [text for _, text in derived.rows(statements("derived")["examples"])]
    plain = brands.plain_uses([*examples, *derived.wordnet.column("definition")])
    return [*texts, *runs, *plain[:: round(1 / share)]]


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
            cells = targets.owners * changes.shape[1] + targets.classes
            scores = candidates + changes.flatten().index_select(0, cells)
            total = total + weight * losses(targets, scores, abstentions + none).mean()
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    return weights.detach().numpy()
