"""SemCor retyped as stories, chat and headlines spell things, which its edited prose never shows."""

from collections.abc import Iterator, Sequence

import numpy as np

from senses.corpus.tagged import Mark, TaggedText
from senses.wsd.inventory import CLASSES, Inventory
from senses.wsd.tokens import LOWER

_FRAGMENT_EVERY, FRAGMENT_LENGTHS = 14, (1, 1, 1, 2, 2, 3, 4, 6, 8, 12)
_ANIMAL, _PERSON = "%1:05:", "%1:18:"  # in the sense keys of animals and of people
_DETERMINERS = ("the ", "The ", "a ", "old ", "little ", "his ", "my ")
_EPITHETS = ("", "", "", "", "Little ", "Old ", "Wise ", "Grey ", "Town ", "Field ", "Great ")
# Shares of the names that become common nouns, of the people who become animals, of the nouns that
# get a capital (by their kind), and of the texts that are all in lower case.
_RENAMED, _FABLED, _LOWERED = 0.2, 0.07, 0.08
_CAPITALISED, _OTHERS_CAPITALISED = {_ANIMAL: 0.5, _PERSON: 0.1}, 0.01


class Retyper:
    """Names some people and firms after common nouns, and casts others as "the Fox" of a fable.

    A capital alone then doesn't tell a name, and a known noun alone doesn't tell a sense.
    """

    def __init__(self, inventory: Inventory, random: np.random.Generator) -> None:
        self._random = random
        self._nouns: list[str] = []  # short ones, such as anyone might be named after
        self._animals: list[str] = []  # sense keys
        senses = (inventory.classes == CLASSES.index("n")) & (inventory.cases == LOWER)
        for sense in np.flatnonzero(senses).tolist():
            lemma, key = inventory.lemma(sense), inventory.key(sense)
            if lemma.isalpha() and 3 <= len(lemma) <= (7 if inventory.counts[sense] else 5):
                self._nouns += [lemma] * (2 if _ANIMAL in key or _PERSON in key else 1)
            if (
                lemma.isalpha()
                and len(lemma) <= 7
                and _ANIMAL in key
                and inventory.ranks[sense] == 1
            ):
                self._animals += [key] * (10 if inventory.counts[sense] else 1)

    def __call__(self, text: TaggedText) -> TaggedText:
        chosen: dict[
            tuple[str, str, bool], tuple[str, str, str]
        ] = {}  # a text keeps to its choices
        parts, marks, at, length = [], [], 0, 0
        for mark in text.marks:
            before, word = text.text[at : mark.start], text.text[mark.start : mark.end]
            case = word, mark.word_class, text.text.endswith(_DETERMINERS, 0, mark.start)
            if case not in chosen:
                chosen[case] = self._respell(word, mark, is_determined=case[2])
            lead, word, key = chosen[case]
            opens = not mark.start or before.endswith(("\n", '"'))
            before += lead[:1].upper() + lead[1:] if opens else lead
            start = length + len(before)
            moved = mark._replace(start=start, end=start + len(word))
            marks.append(moved._replace(word_class="n", keys=(key,)) if key else moved)
            parts += [before, word]
            at, length = mark.end, start + len(word)
        whole = "".join(parts) + text.text[at:]
        return TaggedText(
            text.name, whole.lower() if self._random.random() < _LOWERED else whole, marks
        )

    def _respell(self, word: str, mark: Mark, *, is_determined: bool) -> tuple[str, str, str]:
        """Return words to put before a word, its new spelling, and its new sense key if it has one."""
        draw = self._random.random()
        if mark.word_class == "name" and not is_determined:
            if draw < _RENAMED:
                return "", self._any(self._nouns).title(), ""
            if draw < _RENAMED + _FABLED and mark.lemma == "person":
                key = self._any(self._animals)
                return f"the {self._any(_EPITHETS)}", key.partition("%")[0].title(), key
        elif mark.word_class == "n" and mark.keys and word.islower() and is_determined:
            shares = (share for kind, share in _CAPITALISED.items() if kind in mark.keys[0])
            if draw < next(shares, _OTHERS_CAPITALISED):
                return "", word.title(), ""
        return "", word, ""

    def _any(self, items: Sequence[str]) -> str:
        return items[int(self._random.integers(len(items)))]


def fragments(texts: Sequence[TaggedText], random: np.random.Generator) -> Iterator[TaggedText]:
    """Yield runs of a few words, so that a query or a title is nothing new to a method."""
    for text in texts:
        if text.name.startswith("brownv"):  # only its verbs are tagged
            continue
        for first in range(0, len(text.marks), _FRAGMENT_EVERY):
            marks = text.marks[first : first + random.choice(FRAGMENT_LENGTHS)]
            shift = marks[0].start
            moved: list[Mark] = [
                mark._replace(start=mark.start - shift, end=mark.end - shift) for mark in marks
            ]
            run = text.text[shift : marks[-1].end]
            recase = random.choice(4, p=[0.6, 0.25, 0.1, 0.05])
            sentence = run[:1].upper() + run[1:]
            yield TaggedText("fragment", [run, sentence, run.title(), run.upper()][recase], moved)
