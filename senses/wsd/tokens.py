"""Splitting text into words and sentences.

Punctuation makes no tokens: each word records the `gap` before it. A word's `key` hashes its
letters without case or accents, so that nothing after this step touches strings.
"""

import functools
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from senses.runtime.arrays import Array, inlined, kernel, offsets_of, ranges
from senses.wsd import masks

VERSION = 2
"""Jobs record it. It goes up whenever the same text gets other words, phrases or sentences."""

# Classes of character. Those from _LOWER on belong to words.
_SYMBOL, _SPACE, _NEWLINE, _APOSTROPHE, _HYPHEN, _PERIOD, _STOP, _COMMA = range(8)
_PAUSE, _QUOTE, _OPENING, _CLOSING, _MARK, _LOWER, _UPPER, _DIGIT = range(8, 16)
_PUNCTUATION = {
    _NEWLINE: "\n\f\u2028\u2029",
    _APOSTROPHE: "'’‘ʼ′`",
    _HYPHEN: "-‐‑",
    _PERIOD: ".…",
    _STOP: "!?",
    _COMMA: ",",
    _PAUSE: ";:–—",
    _QUOTE: '"“”„«»',
    _OPENING: "([{",
    _CLOSING: ")]}",
}

# Gaps, weakest first. Phrases are matched across those up to DOT, an abbreviation's period.
SPACE, HYPHEN, DOT, QUOTE, OTHER, CLOSE, OPEN, COMMA, PAUSE, SENTENCE = range(10)
_GAPS = np.array(
    [OTHER, SPACE, SPACE, QUOTE, PAUSE, DOT, PAUSE, COMMA, PAUSE, QUOTE, OPEN, CLOSE, SPACE],
    np.uint8,
)
# Shapes.
LOWER, CAPITALISED, CAPITALS, NUMERIC = range(4)

_SEED, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)  # FNV-1a
_ABBREVIATIONS = """mr mrs ms dr prof st mt jr sr rev gen gov sen rep lt col sgt capt hon vs cf al
    inc ltd co corp vol fig pp approx ph jan feb aug sept oct nov dec"""


def _key(word: str) -> int:
    return functools.reduce(lambda key, c: (key ^ ord(c)) * int(_PRIME) % 2**64, word, int(_SEED))


_ABBREVIATION_KEYS = np.array([_key(word) for word in _ABBREVIATIONS.split()], np.uint64)
_CLITICS = np.array([_key(word) for word in ("s", "d", "m", "re", "ve", "ll")], np.uint64)
CLOCK_KEYS = np.array([_key("am"), _key("pm")], np.uint64)
_FILLER = ord(masks.FILLER)
_FIRST_LIGATURE = 0xFB00  # text from a PDF has these for their letters
_LIGATURES = np.array(
    [
        list(unicodedata.normalize("NFKC", chr(_FIRST_LIGATURE + i)).ljust(3, "\0").encode())
        for i in range(7)
    ]
)


class Tokens(NamedTuple):
    """The words of several documents. Positions count code points in their concatenation."""

    text: str
    codes: Array  # (characters,) code points
    char_bounds: Array  # (documents + 1,)
    bounds: Array  # (documents + 1,) in tokens
    starts: Array  # this and the rest: (tokens,)
    ends: Array
    keys: Array
    gaps: Array
    shapes: Array
    sentences: Array  # from 0 in each document

    def columns(self) -> TokenColumns:
        return TokenColumns(*(getattr(self, name) for name in TokenColumns._fields))


class TokenColumns(NamedTuple):
    """The arrays of `Tokens`, as a kernel takes them."""

    codes: Array
    bounds: Array
    starts: Array
    ends: Array
    keys: Array
    gaps: Array
    shapes: Array


def character_table(*, letters_only: bool = False) -> Array:
    """Map each code point of the basic plane to `class << 16 | folded code point`.

    With `letters_only`, as in MSSA, accents count, and digits and apostrophes split words.
    """
    table = np.zeros(0x10000, np.int32)
    for code in range(len(table)):
        character = folded = chr(code)
        category = unicodedata.category(character)
        if category[0] == "L" or (letters_only and (category[0] == "M" or character == "_")):
            kind = _UPPER if character.isupper() else _LOWER
            folded = character if letters_only else unicodedata.normalize("NFD", character)
        elif category == "Nd":
            kind = _SYMBOL if letters_only else _DIGIT
        elif character.isspace() or character in "_\u200b":
            kind = _SPACE
        else:
            kind = _MARK if category[0] == "M" or category == "Cf" else _SYMBOL
        table[code] = kind << 16 | ord(folded.lower()[0]) & 0xFFFF
    for kind, characters in _PUNCTUATION.items():
        for character in characters:
            splits = letters_only and kind == _APOSTROPHE
            table[ord(character)] = (_QUOTE if splits else kind) << 16 | ord(characters[0])
    return table


def tokenise(texts: Sequence[str], table: Array) -> Tokens:
    text = "".join(texts)
    codes = _code_points(text)
    char_bounds = offsets_of(np.fromiter(map(len, texts), np.int64, len(texts)))
    # MSSA's table, which has no digits, cleans text only as its paper does.
    hidden = (
        [] if table[ord("0")] >> 16 != _DIGIT else list(masks.disguises(text, codes, char_bounds))
    )
    starts = np.array([start for start, _ in hidden], np.int64)
    places = ranges(starts, starts + np.array([len(disguise) for _, disguise in hidden], np.int64))
    true_codes, codes[places] = (
        codes[places],
        _code_points("".join(disguise for _, disguise in hidden)),
    )
    columns = _scan(codes, char_bounds, table)
    codes[places] = true_codes
    return Tokens(text, codes, char_bounds, *columns)


def _code_points(text: str) -> Array:
    return np.frombuffer(bytearray(text, "utf-32-le", "surrogatepass"), np.uint32)


@inlined
def _class_at(codes: Array, i: int, end: int, table: Array) -> int:
    return int(table[min(codes[np.uint64(i)], np.uint32(0xFFFF))] >> 16) if i < end else _SPACE


@kernel
def _clitic_end(codes: Array, apostrophe: int, end: int, table: Array) -> int:
    """Return where 's, 'll or their like ends, or 0 if none starts here."""
    key, i = _SEED, apostrophe + 1
    while i < apostrophe + 4 and _class_at(codes, i, end, table) >= _LOWER:
        key = (key ^ np.uint64(table[codes[i]] & 0xFFFF)) * _PRIME
        i += 1
    return i if key in _CLITICS else 0


@kernel
def _with_ligature(key: np.uint64, ligature: int) -> np.uint64:
    for letter in _LIGATURES[ligature]:
        key = (key ^ np.uint64(letter)) * _PRIME if letter else key
    return key


@kernel
def _scan(codes: Array, char_bounds: Array, table: Array) -> tuple[Array, ...]:
    most = len(codes)  # pages that are never written cost nothing
    starts, ends = np.empty(most, np.int32), np.empty(most, np.int32)
    keys, sentences = np.empty(most, np.uint64), np.empty(most, np.int32)
    gaps, shapes = np.empty(most, np.uint8), np.empty(most, np.uint8)
    bounds = np.zeros(len(char_bounds), np.int64)
    n = 0
    for document in range(len(char_bounds) - 1):
        i, end = char_bounds[document], char_bounds[document + 1]
        sentence, letters, opening = -1, 0, _LOWER
        while True:
            gap_start, gap, newlines = i, SPACE, 0
            closer, closed, clitic, kind = 0, False, 0, _SPACE
            while i < end:
                kind = _class_at(codes, i, end, table)
                if kind >= _LOWER:
                    break
                if kind == _APOSTROPHE:
                    clitic = _clitic_end(codes, i, end, table)
                    if clitic:
                        break
                if kind == _SPACE or kind == _NEWLINE:
                    newlines += kind == _NEWLINE
                    closed = closer != 0
                else:
                    if kind == _PERIOD or kind == _STOP:
                        shortened = kind == _PERIOD and i == gap_start and sentence >= 0
                        if not (shortened and (letters == 1 or keys[n - 1] in _ABBREVIATION_KEYS)):
                            closer = kind
                    gap = max(gap, HYPHEN if kind == _HYPHEN and i == gap_start else _GAPS[kind])
                    newlines = 0 if newlines < 2 else newlines
                i += 1
            if i >= end:
                break
            # A single line break is a space, so that hard-wrapped text reads like any other.
            # Where sentences start with capitals, a small letter after a period starts none.
            goes_on = kind == _LOWER and (closer != _PERIOD or opening == _UPPER)
            if sentence < 0 or newlines > 1 or (closed and not goes_on):
                gap, sentence, opening = SENTENCE, sentence + 1, kind
            elif closed:
                gap = max(gap, PAUSE)
            starts[n], key, capitals, letters, first = i, _SEED, 0, 0, kind
            while i < end:
                code = codes[np.uint64(i)]  # unsigned, which spares a test for a negative place
                entry = table[min(code, np.uint32(0xFFFF))]
                kind = entry >> 16
                if kind < _LOWER and i > starts[n]:
                    if kind == _MARK:
                        i += 1
                        continue
                    if kind == _APOSTROPHE:  # o'clock and don't are one word each
                        joins = _class_at(codes, i + 1, end, table) >= _LOWER
                        joins = joins and not clitic and not _clitic_end(codes, i, end, table)
                    else:  # and so are 3.14 and 1,000
                        joins = first == _DIGIT and (kind == _PERIOD or kind == _COMMA)
                        joins = joins and _class_at(codes, i + 1, end, table) == _DIGIT
                    if not joins:
                        break
                if _FIRST_LIGATURE <= code < _FIRST_LIGATURE + len(_LIGATURES):
                    key = _with_ligature(key, code - _FIRST_LIGATURE)
                else:
                    key = (key ^ np.uint64(entry & 0xFFFF)) * _PRIME
                capitals += kind == _UPPER
                letters += kind == _LOWER or kind == _UPPER
                i += 1
            while codes[i - 1] == _FILLER:
                i -= 1
            if letters == 0:
                shapes[n] = NUMERIC
            elif capitals == letters and letters > 1:
                shapes[n] = CAPITALS
            else:
                shapes[n] = CAPITALISED if capitals else LOWER
            letters += 2 * (clitic > 0 or first == _DIGIT)  # neither is an initial
            ends[n], keys[n], gaps[n], sentences[n] = i, key, gap, sentence
            n += 1
        bounds[document + 1] = n
    return bounds, starts[:n], ends[:n], keys[:n], gaps[:n], shapes[:n], sentences[:n]
