"""Choosing the untagged text that a teacher labels."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from senses.corpus.documents import Document, ReadOptions
from senses.corpus.files import Files
from senses.corpus.markup import plain_text
from senses.errors import InputError
from senses.runtime.arrays import Array
from senses.tuning.variation import FRAGMENT_LENGTHS
from senses.wordnet import sources
from senses.wsd.candidates import find_candidates
from senses.wsd.inventory import FormIndex
from senses.wsd.tokens import LOWER

_PASSAGE = 1500  # characters, about
_PASSAGES_AT_ONCE = 5000
_STORIES = ("bryant-stories", "burgess-busterbrown", "carroll-alice", "chesterton-brown")
_EVERYDAY_SHARE = 0.25  # of the words, at most
_LOWERED, _CLIPPED = 0.05, 0.1  # shares of the passages: all in lower case, or cut into sentences
_SENTENCE_END = re.compile(r"(?<=[a-z][.!?])\s+(?=[A-Z])")


def passages(paths: Sequence[Path], words: int, index: FormIndex) -> list[str]:
    """Pick about so many words: everyday text, and the most instructive passages of a corpus."""
    random = np.random.default_rng(0)
    picked = everyday(_EVERYDAY_SHARE * words, random)
    offered = list(_cut(_texts(paths)))
    if not offered:
        raise InputError(f"There is no text in {', '.join(map(str, paths))}.")
    order = np.argsort(-_worth(offered, index), kind="stable")
    picked += _first(offered, order, words - sum(text.count(" ") for text in picked))
    varied = []
    for i in random.permutation(len(picked)):
        text = picked[i].lower() if random.random() < _LOWERED else picked[i]
        varied += _SENTENCE_END.split(text) if random.random() < _CLIPPED else [text]
    return varied


def everyday(words: float, random: np.random.Generator) -> list[str]:
    """Pick about so many words of everyday text, in passages."""
    offered = list(_cut(_everyday()))
    return _first(offered, random.permutation(len(offered)), words)


def shreds(text: str, random: np.random.Generator) -> list[str]:
    """Cut a passage into runs as short as a query or a title."""
    words = text.split()
    cuts = np.cumsum([0, *random.choice(FRAGMENT_LENGTHS, len(words))]).tolist()
    return [" ".join(words[start:end]) for start, end in pairwise(cuts) if start < len(words)]


def _texts(paths: Sequence[Path]) -> Iterator[str]:
    for item in Files(paths, ReadOptions()):
        if isinstance(item, Document):
            yield plain_text(item.text, item.markup)
        else:
            raise InputError(f"Can't read {item.file}: {item.cause}.")


def _everyday() -> Iterator[str]:
    """Yield mail, blogs, tweets, talk, news and stories, which an encyclopaedia lacks."""
    for file in sorted(sources.package("masc_tagged").glob("*/*.txt")):
        text = re.sub(r"_\S*(?=\s|$)", "", file.read_text("utf-8", "replace"))  # its tags
        yield re.sub(r" (?=[,.;:!?%)]|'\w{1,2}\b|n't)|(?<=[($]) ", "", " ".join(text.split()))
    for name in _STORIES:
        yield (sources.package("gutenberg") / f"{name}.txt").read_text("latin-1")


def _cut(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        start = 0
        while start < len(text):
            found = _SENTENCE_END.search(text, start + _PASSAGE, start + 2 * _PASSAGE)
            end = found.end() if found else start + 2 * _PASSAGE
            yield text[start:end]
            start = end


def _first(texts: Sequence[str], order: Array, words: float) -> list[str]:
    before = np.cumsum([0, *(texts[i].count(" ") for i in order)])[:-1]
    return [texts[i] for i in order[before < words]]


def _worth(texts: Sequence[str], index: FormIndex) -> Array:
    """Rate passages by their ambiguous words for their length. A rare word counts for more."""
    found = []
    for start in range(0, len(texts), _PASSAGES_AT_ONCE):
        words = find_candidates(texts[start : start + _PASSAGES_AT_ONCE], index)
        owners = np.repeat(np.arange(len(words.bounds) - 1), np.diff(words.bounds)) + start
        useful = (np.diff(words.offsets) > 1) & (words.tokens.shapes[words.firsts] == LOWER)
        found.append(np.stack([owners, words.entries])[:, useful])
    owners, entries = np.hstack(found)
    # A word counts once in a passage.
    owners, entries = np.divmod(np.unique(owners * len(index.flags) + entries), len(index.flags))
    values = (np.bincount(entries)[entries] + 50) ** -0.3
    return np.asarray(np.bincount(owners, values, len(texts)) / [len(text) + 200 for text in texts])
