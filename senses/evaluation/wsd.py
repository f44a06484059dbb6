"""Scoring a method on sense-tagged text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from senses.corpus.tagged import TaggedText, read_tagged
from senses.errors import InputError
from senses.runtime.arrays import Array, offsets_of
from senses.tagging.annotator import Annotations, Annotator
from senses.wsd.candidates import with_targets
from senses.wsd.choices import Choices
from senses.wsd.inventory import Inventory

_CALIBRATION_BINS = 10
_TEXTS_AT_ONCE = 200
_SURE = 0.9


def evaluate(annotator: Annotator, file: Path, keys: Path | None, *, raw: bool) -> WsdScore:
    # Raw text has only line breaks between sentences; otherwise their bounds are given too.
    texts = [
        text
        for text in read_tagged(file, keys, sentence_break="\n" if raw else "\n\n")
        if text.marks
    ]
    if not texts:
        raise InputError(f"No instance of {file} is in its key file.")
    blocks = (
        texts[start : start + _TEXTS_AT_ONCE] for start in range(0, len(texts), _TEXTS_AT_ONCE)
    )
    senses, confidences = map(
        np.concatenate, zip(*(answers(block, annotator, raw=raw) for block in blocks), strict=True)
    )
    return score(texts, senses, confidences, annotator.inventory, raw=raw)


def answers(texts: Sequence[TaggedText], annotator: Annotator, *, raw: bool) -> tuple[Array, Array]:
    """Return a sense, or -1, and a confidence for each mark."""
    marks = [mark for text in texts for mark in text.marks]
    shifts = offsets_of(np.array([len(text.text) for text in texts]))[:-1]
    shifts = np.repeat(shifts, [len(text.marks) for text in texts])
    starts, ends = (np.array([[mark.start, mark.end] for mark in marks]) + shifts[:, None]).T
    senses, confidences = np.full(len(marks), -1), np.zeros(len(marks))
    choices: Annotations | Choices
    if raw:
        choices = annotator.annotate([text.text for text in texts])
        _, answered, words = np.intersect1d(starts, choices.starts, return_indices=True)
    else:
        groups = annotator.inventory.groups()
        lists = [groups.get((mark.lemma, mark.word_class), ()) for mark in marks]
        answered = np.flatnonzero([len(candidates) for candidates in lists])
        found = annotator.find([text.text for text in texts], nested=False)
        found, words = with_targets(
            found, starts[answered], ends[answered], [lists[i] for i in answered]
        )
        choices = annotator.choose(found)
    senses[answered], confidences[answered] = choices.senses[words], choices.confidences[words]
    return senses, confidences


@dataclass(frozen=True)
class WsdScore:
    """Percentages, but for the counts and the calibration error."""

    f1: float
    precision: float
    recall: float
    instances: int
    answered: int
    unknown_keys: int  # instances whose gold keys the loaded edition lacks; they count as wrong
    calibration_error: float | None
    by_set: dict[str, float]
    by_pos: dict[str, float]
    not_first_sense: float
    rare_senses: float  # those that SemCor never shows
    sure_coverage: float | None  # how many instances the surest answers cover at 90% precision


def score(
    texts: Sequence[TaggedText],
    senses: Array,
    confidences: Array,
    inventory: Inventory,
    *,
    raw: bool,
) -> WsdScore:
    marks = [mark for text in texts for mark in text.marks]
    owners = np.repeat(np.arange(len(marks)), [len(mark.keys) for mark in marks])
    gold = inventory.find([key for mark in marks for key in mark.keys])

    def any_key(holds: Array) -> Array:
        return np.bincount(owners[holds & (gold >= 0)], minlength=len(marks)) > 0

    answered = senses >= 0
    right = answered & any_key(inventory.synsets[gold] == inventory.synsets[senses[owners]])
    known = any_key(gold >= 0)
    attempted = answered | raw  # on raw text, a missing answer is a wrong one

    def f1(among: Array) -> float:
        return round(
            float(200 * right[among].sum() / max(attempted[among].sum() + among.sum(), 1)), 2
        )

    def by(labels: list[str]) -> dict[str, float]:
        return {label: f1(np.array(labels) == label) for label in dict.fromkeys(labels)}

    return WsdScore(
        f1=f1(np.ones(len(marks), bool)),
        precision=round(float(100 * right.sum() / max(int(answered.sum()), 1)), 2),
        recall=round(float(100 * right.mean()), 2),
        instances=len(marks),
        answered=int(answered.sum()),
        unknown_keys=int((~known).sum()),
        calibration_error=_calibration_error(
            confidences[answered & known], right[answered & known]
        ),
        by_set=by([mark.id.split(".")[0] if mark.id.count(".") == 3 else "all" for mark in marks]),
        by_pos=by([mark.word_class for mark in marks]),
        not_first_sense=f1(known & ~any_key(inventory.ranks[gold] == 1)),
        rare_senses=f1(known & ~any_key(inventory.counts[gold] > 0)),
        sure_coverage=_sure_coverage(confidences[answered], right[answered], len(marks)),
    )


def _calibration_error(confidences: Array, right: Array) -> float | None:
    """Expected calibration error, over bins of equal width."""
    if not len(right) or np.isnan(confidences).any():
        return None
    bins = np.minimum(confidences * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return round(float(np.abs(np.bincount(bins, confidences - right)).sum() / len(right)), 4)


def _sure_coverage(confidences: Array, right: Array, instances: int) -> float | None:
    """Return the largest share of the instances that a threshold on confidence can keep."""
    if np.isnan(confidences).any():
        return None
    order = np.argsort(-confidences, kind="stable")
    kept = np.arange(1, len(order) + 1)
    is_threshold = np.diff(confidences[order], append=-1) < 0
    precise = np.cumsum(right[order]) >= _SURE * kept
    return round(float(100 * kept[is_threshold & precise].max(initial=0) / instances), 2)
