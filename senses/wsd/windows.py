"""Cutting documents into the windows that an encoder reads: a few whole sentences each."""

import html
import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from senses.encoders.pieces import WordPieces
from senses.runtime.arrays import Array, offsets_of, ranges
from senses.wsd import masks
from senses.wsd.candidates import Candidates
from senses.wsd.tokens import NUMERIC, SENTENCE, Tokens

_MARGIN = 8  # tokens of context on each side of a cut within a sentence
_LONGEST_WORD, _LONGEST_GAP = 10, 4  # pieces; with the above, a window stays within BERT's 512
_LONGEST_SPELLING = 200  # characters that are looked at
_PLAIN = str.maketrans("‘’ʼ′`“”„«»‐‑_", "'''''\"\"\"\"\"-- ", "\u00ad")
_LINE_BREAK = re.compile(r"-?\s*[\r\n]\s*")
_LOOSE_PUNCTUATION = re.compile(r" (?=[,.;:!?%)\]])|(?<=[(\[$]) ")


class Window(NamedTuple):
    pieces: Array
    casings: Array  # the shape of each piece's word
    words: slice
    starts: Array  # each word's pieces
    ends: Array


def windows(found: Candidates, splitter: WordPieces, length: int) -> Iterator[Window]:
    """Yield windows of about `length` pieces, so that each word is the subject of exactly one."""
    tokens = found.tokens
    pieces, casings, bounds = _pieces(tokens, splitter)
    starts, ends = bounds[0::2], bounds[1::2]
    opens = np.append(tokens.gaps == SENTENCE, True)
    for low, high in pairwise(tokens.bounds.tolist()):
        for first, end in pairwise(_cuts(starts, opens, low, high, length)):
            words = slice(
                *np.searchsorted(found.firsts, np.array([first, end], found.firsts.dtype))
            )
            if words.start == words.stop:
                continue
            left = first if opens[first] else max(first - _MARGIN, low)
            right = end if opens[end] else min(end + _MARGIN, high)
            shift, span = starts[left] - 1, slice(starts[left], starts[right])
            lasts = np.minimum(found.lasts[words], right - 1)
            marked = splitter.marked(pieces[span])
            cased = np.zeros_like(marked)
            cased[1:-1] = casings[span]
            yield Window(
                marked, cased, words, starts[found.firsts[words]] - shift, ends[lasts] - shift
            )


def _cuts(starts: Array, opens: Array, first: int, end: int, length: int) -> Iterator[int]:
    yield first
    while first < end:
        limit = min(int(np.searchsorted(starts, starts[first] + length, "right")) - 1, end)
        sentences = np.flatnonzero(opens[first + 1 : limit + 1])
        first = first + 1 + int(sentences[-1]) if len(sentences) else limit
        yield first


def _pieces(tokens: Tokens, splitter: WordPieces) -> tuple[Array, Array, Array]:
    """Split each token and the gap after it. Return pieces, casings and 2 * tokens + 1 bounds.

    Each distinct word and gap is split once. The space that ends a gap goes to the next word,
    where RoBERTa's pieces have it.
    """
    limits = np.repeat(tokens.char_bounds[1:], np.diff(tokens.bounds))
    gap_ends = np.minimum(np.append(tokens.starts[1:], len(tokens.text)), limits)
    gaps, gap_numbers = _distinct(tokens.text, tokens.ends, gap_ends)
    words, word_numbers = _distinct(tokens.text, tokens.starts, tokens.ends)
    gaps, words = list(map(_plain_gap, gaps)), list(map(_plain_word, words))
    spaced = np.roll(np.array([gap.endswith(" ") for gap in gaps], bool)[gap_numbers], 1)
    spaced[tokens.bounds[:-1][np.diff(tokens.bounds) > 0]] = True
    spaced &= ~np.array([word.startswith(("'", "n't")) for word in words], bool)[word_numbers]
    used, word_numbers = np.unique(2 * word_numbers + spaced, return_inverse=True)
    # A word that has no pieces, such as a lone accent, borrows a period's.
    period = splitter.split(["."])[0]
    spellings = [" " * (code % 2) + words[code // 2] for code in used.tolist()]
    lists = [ids[:_LONGEST_WORD] or period for ids in splitter.split(spellings)]
    lists += [ids[:_LONGEST_GAP] for ids in splitter.split([gap.rstrip() for gap in gaps])]
    lists.append(period)
    known = offsets_of(np.array([len(ids) for ids in lists]))
    gap_numbers += len(used)
    # A heading has no period, but the encoder must see that its sentence ends.
    ends_sentence = np.append(tokens.gaps[1:] == SENTENCE, False)[: len(gap_numbers)]
    is_bare = np.diff(known)[gap_numbers] == 0
    gap_numbers[ends_sentence & is_bare & (gap_ends < limits)] = len(lists) - 1
    order = np.stack([word_numbers, gap_numbers], axis=1).ravel()
    lengths = np.diff(known)[order]
    shapes = np.stack([tokens.shapes % NUMERIC, np.zeros_like(tokens.shapes)], axis=1).ravel()
    flat = np.array([id for ids in lists for id in ids])
    return flat[ranges(known[order], known[order + 1])], shapes.repeat(lengths), offsets_of(lengths)


def _distinct(text: str, starts: Array, ends: Array) -> tuple[list[str], Array]:
    """Return the distinct spans of a text, and each span's place among them."""
    places: dict[str, int] = {}
    numbers = [
        places.setdefault(text[start:end], len(places))
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
    ]
    return list(places), np.array(numbers, np.int64)


def _plain_word(word: str) -> str:
    if word.isascii() and word.isalnum():
        return word[:_LONGEST_SPELLING]
    plain = unicodedata.normalize("NFKC", html.unescape(word[:_LONGEST_SPELLING]).translate(_PLAIN))
    return _LINE_BREAK.sub("", plain).encode(errors="replace").decode()


def _plain_gap(gap: str) -> str:
    """Spell a gap as edited prose does, so that markup and tokenised text read like any other."""
    if re.fullmatch(r"[-‐][\r\n]+", gap):  # a line that was wrapped at a hyphen
        return "-"
    gap = html.unescape(masks.TAG.sub(" ", gap)).translate(_PLAIN).replace("''", '"')
    gap = _LOOSE_PUNCTUATION.sub("", re.sub(r"\s+", " ", gap))
    return gap[:_LONGEST_SPELLING].encode(errors="replace").decode()
