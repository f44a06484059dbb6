"""From the scores of candidates to chosen senses and their probabilities."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from senses.runtime.arrays import Array, kernel
from senses.wsd.candidates import Candidates
from senses.wsd.priors import casings
from senses.wsd.tokens import CAPITALISED

_NEGLIGIBLE = -9  # a sense this far behind the best has too small a share to store


class Scores(NamedTuple):
    """Logarithms of probabilities, but for a constant a word."""

    candidates: Array
    abstentions: Array  # (words,) for "this is a name, a function word, or no phrase here"

    def scaled(self, factor: float) -> Scores:
        return Scores(self.candidates * factor, self.abstentions * factor)


class Choices(NamedTuple):
    senses: Array  # (words,) -1 leaves a word alone
    confidences: Array  # (words,) NaN where there is none
    scores: Array | None = None  # (candidates,) of a method that has them


Method = Callable[[Candidates], Choices]


def choose(found: Candidates, scores: Scores) -> Choices:
    """Take each word's best sense, with its share of a softmax as the confidence.

    Having no sense wins with a share of over two thirds; for a word with a capital within a
    sentence, which may well be a name, with over half.
    """
    abstentions = np.full_like(scores.abstentions, -1e9) if found.given else scores.abstentions
    is_capitalised = casings(found.tokens.shapes, found.tokens.gaps, found.firsts) == CAPITALISED
    senses, confidences = _softmax(
        found.offsets, found.senses, scores.candidates, abstentions, is_capitalised
    )
    return Choices(senses, confidences, scores.candidates)


def likeliest(found: Candidates, choices: Choices, word: int, k: int) -> list[tuple[int, float]]:
    """List up to k senses of a word with their probabilities, the chosen one first."""
    if choices.scores is None:
        return [(int(choices.senses[word]), float(choices.confidences[word]))][:k]
    span = slice(*found.offsets[word : word + 2])
    scores = choices.scores[span]
    order = np.argsort(-scores, kind="stable")[:k]
    shares = choices.confidences[word] * np.exp(scores[order] - scores[order[:1]])
    return list(zip(found.senses[span][order].tolist(), shares.tolist(), strict=True))


def annotated(found: Candidates, choices: Choices) -> Array:
    """List the words that got a sense, but for those within a phrase that got one."""
    return _outermost(choices.senses, found.firsts, found.lasts)


@kernel
def _outermost(senses: Array, firsts: Array, lasts: Array) -> Array:
    kept, n, reached = np.empty(len(senses), np.int64), 0, -1
    for word in range(len(senses)):
        if senses[word] >= 0 and firsts[word] > reached:
            kept[n], n, reached = word, n + 1, lasts[word]
    return kept[:n]


@kernel
def _softmax(
    offsets: Array, senses: Array, scores: Array, abstentions: Array, is_capitalised: Array
) -> tuple[Array, Array]:
    chosen, confidences = np.empty(len(abstentions), np.int32), np.empty_like(abstentions)
    for word in range(len(abstentions)):
        best = offsets[word]
        for i in range(best + 1, offsets[word + 1]):
            if scores[i] > scores[best]:
                best = i
        total = np.float32(1)
        for i in range(offsets[word], offsets[word + 1]):
            if i != best and scores[i] - scores[best] > _NEGLIGIBLE:
                total += np.exp(scores[i] - scores[best])
        none = np.exp(min(abstentions[word] - scores[best], np.float32(30)))
        chosen[word] = senses[best] if none <= (2 - is_capitalised[word]) * total else -1
        confidences[word] = 1 / (total + none)
    return chosen, confidences
