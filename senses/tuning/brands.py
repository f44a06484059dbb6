"""Marked sentences about products and firms whose names are common words. SemCor is too old for them."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from senses.corpus.tagged import Mark, TaggedText

_FILE = Path(__file__).with_suffix(".toml")
_NAMES, _NOUNS = 6, 3  # tried in each sentence
_LOWERED = 0.4  # the share of the names that are typed without a capital
_PLAIN = 30  # texts, at most, that use one of the names as a common word
_ALONE = 5  # times that each such word also stands by itself, as in a query


def _kinds() -> list[dict[str, Any]]:
    return list(tomllib.loads(_FILE.read_text("utf-8")).values())


def sentences(random: np.random.Generator) -> Iterator[TaggedText]:
    """Fill each sentence with some names, which have no sense, and some nouns, which have one."""
    for kind in _kinds():
        for sentence in kind["sentences"]:
            for name in random.choice(kind["names"], _NAMES, replace=False).tolist():
                yield _filled(sentence, name.lower() if random.random() < _LOWERED else name, "")
            for noun in random.choice(kind["nouns"], _NOUNS, replace=False).tolist():
                yield _filled(sentence, noun.capitalize() if sentence[0] == "_" else noun, "n")


def plain_uses(texts: Iterable[str]) -> list[str]:
    """Pick texts that use the names as common words, or a method would learn that "apple" is a firm."""
    words = sorted({name.lower() for kind in _kinds() for name in kind["names"]})
    pattern, uses = re.compile(rf"\b(?:{'|'.join(words)})\b"), defaultdict(list)
    for text in texts:
        if found := pattern.search(text):
            uses[found[0]].append(text)
    return [text for word in words for text in [*uses[word][:_PLAIN], *[word] * _ALONE]]


def _filled(sentence: str, words: str, word_class: str) -> TaggedText:
    """Mark the last of the words."""
    end = sentence.index("_") + len(words)
    mark = Mark(end - len(words.split()[-1]), end, word_class)
    return TaggedText("brand", sentence.replace("_", words), [mark])
