"""Marked sentences about products and firms whose names are common words. SemCor is too old for them."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from senses.corpus.tagged import Mark, TaggedText

_FILE = Path(__file__).with_suffix(".toml")
_NAMES, _NOUNS = 6, 3  # tried in each sentence
_LOWERED = 0.4  # the share of the names that are typed without a capital


def sentences(random: np.random.Generator) -> Iterator[TaggedText]:
    """Fill each sentence with some names, which have no sense, and some nouns, which have one."""
    for kind in tomllib.loads(_FILE.read_text("utf-8")).values():
        for sentence in kind["sentences"]:
            for name in random.choice(kind["names"], _NAMES, replace=False).tolist():
                yield _filled(sentence, name.lower() if random.random() < _LOWERED else name, "")
            for noun in random.choice(kind["nouns"], _NOUNS, replace=False).tolist():
                yield _filled(sentence, noun.capitalize() if sentence[0] == "_" else noun, "n")


def _filled(sentence: str, words: str, word_class: str) -> TaggedText:
    """Mark the last of the words."""
    end = sentence.index("_") + len(words)
    mark = Mark(end - len(words.split()[-1]), end, word_class)
    return TaggedText("brand", sentence.replace("_", words), [mark])
