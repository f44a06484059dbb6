"""A stored text's words as the methods see them, and the uses of pinned words among them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from senses.corrections import storage
from senses.corrections.storage import PinnedWord
from senses.runtime.arrays import Array
from senses.wsd.candidates import find_tokens
from senses.wsd.inventory import FormIndex
from senses.wsd.sections import section_bounds
from senses.wsd.tokens import DOT, tokenise


class Words(NamedTuple):
    """The columns of `Tokens` that are needed here. Spans count within the document."""

    starts: Array
    ends: Array
    keys: Array
    gaps: Array
    sentences: Array

    @classmethod
    def of(cls, text: str, offset: int, index: FormIndex) -> Words:
        parts, sentences = [], 0
        for start, end in pairwise(section_bounds(text)):
            found, shift = find_tokens([text[start:end]], index), offset + start
            places = (found.starts + shift, found.ends + shift)
            parts.append((*places, found.keys, found.gaps, found.sentences + sentences))
            sentences += int(found.sentences.max(initial=-1)) + 1
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class _Form(NamedTuple):
    keys: list[int]
    gaps: list[int]
    capitals: list[int]  # places among its letters
    pin: PinnedWord
    precedence: tuple[int, ...]


class Pins:
    """Finds words by their keys, so that accents, ligatures and line breaks don't hide one."""

    def __init__(self, pins: Iterable[PinnedWord], index: FormIndex) -> None:
        self._index = index
        self._forms: dict[int, list[_Form]] = defaultdict(list)  # by their first key
        for pin in pins:
            capitals = [i for i, letter in enumerate(_letters(pin.word)) if letter.isupper()]
            for form in (pin.word, *pin.inflections):
                words = tokenise([form], index.characters)
                keys, gaps = words.keys.tolist(), np.maximum(words.gaps, DOT).tolist()
                # Of two pins that fit, the more particular wins, and then the later.
                precedence = (len(keys), len(capitals), form == pin.word, pin.id)
                if keys:
                    self._forms[keys[0]].append(_Form(keys, gaps, capitals, pin, precedence))
        for forms in self._forms.values():
            forms.sort(key=lambda form: form.precedence, reverse=True)
        self._firsts = np.array(list(self._forms), np.uint64)

    def documents(self, job: storage.Job, among: Sequence[int] | None) -> Iterator[int]:
        """Yield the documents that may have a use."""
        for names in storage.blocks(job, among):
            owners, sections = [], []
            for id, text in job.execute("texts", list(names)):
                for start, end in pairwise(section_bounds(text)):
                    owners.append(id)
                    sections.append(text[start:end])
            # Only a huge document, which is a block of its own, needs more than one turn.
            turns = [sections] if len(names) > 1 else [[section] for section in sections]
            has_use: list[bool] = []
            for turn in turns:
                tokens = find_tokens(turn, self._index)
                hits = np.flatnonzero(np.isin(tokens.keys, self._firsts))
                has_use += (np.diff(np.searchsorted(hits, tokens.bounds)) > 0).tolist()
            yield from {id for id, found in zip(owners, has_use, strict=True) if found}

    def uses(self, words: Words, text: str, offset: int) -> Iterator[tuple[int, int, PinnedWord]]:
        """Yield the span of each use, in order. Some may overlap."""
        for first in np.flatnonzero(np.isin(words.keys, self._firsts)).tolist():
            for keys, gaps, capitals, pin, _ in self._forms[int(words.keys[first])]:
                after = first + len(keys)
                if words.keys[first:after].tolist() != keys:
                    continue
                if len(keys) > 1 and (words.gaps[first + 1 : after] > gaps[1:]).any():
                    continue
                start, end = int(words.starts[first]) - offset, int(words.ends[after - 1]) - offset
                letters = _letters(text[start:end])
                if (
                    all(letters[i : i + 1].isupper() for i in capitals)
                    and end - start <= storage.LONGEST_WORD
                    and not _is_code(text[max(start - 2, 0) : start], text[end : end + 2])
                ):
                    yield start + offset, end + offset, pin


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))


def _is_code(before: str, after: str) -> bool:
    """Tell a part of `bank_id` from a word that underscores stress."""
    return any(len(s) == 2 and s[0] == "_" and s[1].isalnum() for s in (before[::-1], after))
