"""Methods that users write: plain functions over one document's words."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from senses.errors import InputError
from senses.wsd.candidates import Candidates
from senses.wsd.choices import Choices
from senses.wsd.inventory import CLASSES, Inventory


class Sense(NamedTuple):
    """One meaning that a word may have."""

    synset: str
    sense_key: str
    lemma: str
    pos: str  # n, v, a or r
    rank: int
    tag_count: int


class Word(NamedTuple):
    """A word or a phrase of a document, with its candidate senses."""

    text: str
    start_char: int
    end_char: int
    sentence: int
    candidates: tuple[Sense, ...]


CustomMethod = Callable[[str, list[Word]], Iterable[Sense | tuple[Sense, float] | None]]
"""Takes a text and its words. Gives for each a candidate, one with a confidence, or None."""


def run_custom(method: CustomMethod, inventory: Inventory, found: Candidates) -> Choices:
    described = {sense: _describe(inventory, sense) for sense in np.unique(found.senses).tolist()}
    numbers = {description: sense for sense, description in described.items()}
    tokens, offsets, candidates = found.tokens, found.offsets.tolist(), found.senses.tolist()
    starts, ends = (column.tolist() for column in found.spans())
    sentences = tokens.sentences[found.firsts].tolist()
    choices = Choices(np.full(len(starts), -1, np.int32), np.full(len(starts), np.nan, np.float32))
    for document in range(len(found.bounds) - 1):
        shift, limit = tokens.char_bounds[document : document + 2].tolist()
        places = range(*found.bounds[document : document + 2])
        words = [
            Word(
                tokens.text[starts[w] : ends[w]],
                starts[w] - shift,
                ends[w] - shift,
                sentences[w],
                tuple(described[sense] for sense in candidates[offsets[w] : offsets[w + 1]]),
            )
            for w in places
        ]
        answers = list(method(tokens.text[shift:limit], words))
        if len(answers) != len(words):
            raise InputError(f"The method gave {len(answers)} answers for {len(words)} words.")
        for place, word, answer in zip(places, words, answers, strict=True):
            if answer is not None:
                is_pair = isinstance(answer, tuple) and len(answer) == 2
                sense, confidence = answer if is_pair else (answer, np.nan)  # type: ignore[misc]
                if sense not in word.candidates or confidence < 0 or confidence > 1:
                    raise InputError(
                        f"For {word.text!r} the method gave {answer!r}. It must give one of the "
                        "word's candidates, perhaps with a confidence from 0 to 1, or None."
                    )
                choices.senses[place], choices.confidences[place] = numbers[sense], confidence
    return choices


def _describe(inventory: Inventory, sense: int) -> Sense:
    names = inventory.synset_name(sense), inventory.key(sense), inventory.lemma(sense)
    word_class = CLASSES[inventory.classes[sense]]
    return Sense(*names, word_class, int(inventory.ranks[sense]), int(inventory.counts[sense]))
