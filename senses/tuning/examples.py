"""Lining up marked text with the candidates that an annotator would find in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from senses.corpus.tagged import Mark, TaggedText
from senses.runtime.arrays import Array, ranges
from senses.wsd import priors
from senses.wsd.candidates import Candidates, find_candidates
from senses.wsd.inventory import CLASSES, FormIndex, Inventory
from senses.wsd.tokens import LOWER

# What is known of a word: nothing, its sense, only its word class, that it has no sense, that it
# has none or one of the right ones, or what a teacher makes of it.
UNKNOWN, SENSE, WORD_CLASS, NO_SENSE, NAME, TAUGHT = range(6)
SOURCES = TEXT, WORDNET_EXAMPLES, GLOSSES = range(3)
"""Kinds of text. In all but running text, common senses are less common than the prior says."""


@dataclass
class Examples:
    found: Candidates
    labels: Array  # (words,)
    right: Array  # (candidates,) 1 for a right one; for a taught word, the teacher's probability
    prior_features: Array  # (candidates, priors.FEATURES)
    source: int = TEXT


def line_up(
    texts: Sequence[TaggedText],
    inventory: Inventory,
    index: FormIndex,
    *,
    counted: bool,
    nested: bool = False,
    source: int = TEXT,
) -> Examples:
    """Label candidates. `counted` says that WordNet's tag counts include these very texts."""
    found = find_candidates([text.text for text in texts], index, nested=nested)
    labels = np.zeros(len(found.firsts), np.uint8)
    right = np.zeros(len(found.senses), np.float32)
    counts, ranks = inventory.counts[found.senses], inventory.ranks[found.senses]
    keys = sorted({key for text in texts for mark in text.marks for key in mark.keys})
    known = {
        key: sense
        for key, sense in zip(keys, inventory.find(keys).tolist(), strict=True)
        if sense >= 0
    }
    random = np.random.default_rng(0)
    covering = covering_marks(texts, found)
    for document, text in enumerate(texts):
        for word in range(*found.bounds[document : document + 2]):
            if cover := covering[word]:
                span = slice(*found.offsets[word : word + 2])
                mark, fit = cover
                is_longer = fit > 0 and found.lasts[word] > found.firsts[word]
                if nested and is_longer and source == TEXT and (mark.keys or not mark.word_class):
                    labels[word] = NO_SENSE  # the taggers took the phrase's words apart
                else:
                    labels[word], right[span] = _label(*cover, found.senses[span], inventory, known)
        if counted:
            span = slice(*found.offsets[found.bounds[document : document + 2]])
            used = [known[key] for mark in text.marks for key in mark.keys if key in known]
            unseen_counts, unseen_ranks = _before_reading(inventory, used, random)
            counts[span] = unseen_counts[found.senses[span]]
            ranks[span] = unseen_ranks[found.senses[span]]
    return Examples(found, labels, right, priors.features(counts, ranks), source)


def covering_marks(texts: Sequence[TaggedText], found: Candidates) -> list[tuple[Mark, int] | None]:
    """Give each word the mark it starts in, and 0, 1 or -1 as it equals, exceeds or is within it."""
    starts, ends = found.spans()
    covering: list[tuple[Mark, int] | None] = []
    for document, text in enumerate(texts):
        shift = found.tokens.char_bounds[document]
        words = slice(*found.bounds[document : document + 2])
        own_starts, own_ends = starts[words] - shift, ends[words] - shift
        places = np.searchsorted([mark.start for mark in text.marks], own_starts, "right") - 1
        for place, start, end in zip(places, own_starts, own_ends, strict=True):
            if place < 0 or start >= (mark := text.marks[place]).end:
                covering.append(None)
            elif start == mark.start and end in (
                mark.end,
                mark.start + len(text.text[mark.start : mark.end].rstrip(".")),
            ):
                covering.append((mark, 0))
            else:
                covering.append((mark, 1 if end > mark.end else -1))
    return covering


def _label(
    mark: Mark, fit: int, senses: Array, inventory: Inventory, known: dict[str, int]
) -> tuple[int, Array | bool]:
    if mark.word_class == "name":
        # SemCor marks Einstein as it does Mr Baker, so it can't say whether a listed name is meant.
        listed = inventory.cases[senses] != LOWER
        return (NAME, listed) if fit >= 0 and listed.any() else (NO_SENSE, False)
    if fit:
        return UNKNOWN, False
    if not mark.word_class:
        return NO_SENSE, False
    gold = [inventory.synsets[known[key]] for key in mark.keys if key in known]
    if (right := (inventory.synsets[senses][:, None] == gold).any(axis=1)).any():
        return SENSE, right
    right = inventory.classes[senses] == CLASSES.index(mark.word_class)
    return (WORD_CLASS if right.any() and not gold else UNKNOWN), right


def _before_reading(
    inventory: Inventory, used: list[int], random: np.random.Generator
) -> tuple[Array, Array]:
    """Return the counts and ranks that WordNet would have without one document.

    Otherwise every right sense looks attested, and a model trusts the prior too far on new text.
    """
    counts, ranks = inventory.counts.copy(), inventory.ranks.copy()
    np.subtract.at(counts, used, 1)
    counts = np.maximum(counts, 0)
    all_firsts = np.append(np.flatnonzero(inventory.ranks == 1), len(ranks))
    groups = np.unique(np.searchsorted(all_firsts, used, "right") - 1)
    firsts, ends = all_firsts[groups], all_firsts[groups + 1]
    senses, first = ranges(firsts, ends), np.repeat(firsts, ends - firsts)
    # A sense that only this document attests takes any place among the unattested.
    demoted = (counts[senses] == 0) & (inventory.counts[senses] > 0)
    places = np.where(
        demoted,
        random.random(len(senses)) * np.repeat(ends - firsts + 1, ends - firsts),
        ranks[senses],
    )
    ranks[senses[np.lexsort((places, -counts[senses], first))]] = senses - first + 1
    return counts, ranks
