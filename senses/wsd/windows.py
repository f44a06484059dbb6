"""Cutting documents into the windows that the encoder reads: a few whole sentences each."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from senses.encoders.pieces import WordPieces
from senses.runtime.arrays import Array, offsets_of
from senses.wsd.candidates import Candidates
from senses.wsd.tokens import SENTENCE, Tokens

LENGTH = 112  # pieces
_MARGIN = 8  # tokens of context on each side of a cut within a sentence
_LONGEST_WORD, _LONGEST_GAP = 10, 4  # pieces; with the above, a window stays within BERT's 512
_PLAIN = str.maketrans("‘’ʼ′`“”„«»‐‑", "'''''\"\"\"\"\"--", "\u00ad")


class Window(NamedTuple):
    pieces: Array
    words: slice
    starts: Array  # each word's pieces
    ends: Array


def windows(found: Candidates, splitter: WordPieces, length: int = LENGTH) -> Iterator[Window]:
    """Yield windows, so that each word is the subject of exactly one."""
    tokens = found.tokens
    pieces, bounds = _pieces(tokens, splitter)
    starts, ends = bounds[0::2], bounds[1::2]
    opens = np.append(tokens.gaps == SENTENCE, True)
    for document in pairwise(tokens.bounds.tolist()):
        for first, end in pairwise(_cuts(starts, opens, *document, length)):
            words = slice(*np.searchsorted(found.firsts, [first, end]))
            if words.start < words.stop:
                left = first if opens[first] else max(first - _MARGIN, document[0])
                right = end if opens[end] else min(end + _MARGIN, document[1])
                shift = starts[left] - 1
                lasts = np.minimum(found.lasts[words], right - 1)
                marked = splitter.marked(pieces[starts[left] : starts[right]])
                yield Window(
                    marked, words, starts[found.firsts[words]] - shift, ends[lasts] - shift
                )


def _cuts(starts: Array, opens: Array, first: int, end: int, length: int) -> Iterator[int]:
    yield first
    while first < end:
        limit = min(int(np.searchsorted(starts, starts[first] + length, "right")) - 1, end)
        sentences = np.flatnonzero(opens[first + 1 : limit + 1])
        first = first + 1 + int(sentences[-1]) if len(sentences) else limit
        yield first


def _pieces(tokens: Tokens, splitter: WordPieces) -> tuple[Array, Array]:
    """Split each token and the gap after it; return the pieces and their 2 * tokens + 1 bounds."""
    limits = np.repeat(tokens.char_bounds[1:], np.diff(tokens.bounds))
    gap_ends = np.minimum(np.append(tokens.starts[1:], len(tokens.text)), limits)
    text, ends = tokens.text, tokens.ends.tolist()
    words = [text[start:end] for start, end in zip(tokens.starts.tolist(), ends, strict=True)]
    gaps = [text[start:end] for start, end in zip(ends, gap_ends.tolist(), strict=True)]
    split_words, split_gaps = _split(words, splitter), _split(gaps, splitter)
    # A word that has no pieces, such as a lone accent, borrows a period's.
    stand_in = splitter.split(["."])[0]
    for word, ids in split_words.items():
        split_words[word] = ids[:_LONGEST_WORD] or stand_in
    lists = [
        ids
        for word, gap in zip(words, gaps, strict=True)
        for ids in (split_words[word], split_gaps[gap][:_LONGEST_GAP])
    ]
    bounds = offsets_of(np.fromiter(map(len, lists), np.int64, len(lists)))
    return np.fromiter(chain.from_iterable(lists), np.int64, bounds[-1]), bounds


def _split(texts: list[str], splitter: WordPieces) -> dict[str, list[int]]:
    distinct = list(set(texts))
    plain = [" ".join(text.translate(_PLAIN).split())[:100] for text in distinct]
    return dict(zip(distinct, splitter.split(plain), strict=True))
