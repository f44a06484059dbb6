"""Finding the words to annotate and their candidate senses; what a method takes and returns."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from senses.runtime.arrays import Array, kernel, offsets_of
from senses.wsd.inventory import (
    FUNCTION_WORD,
    LOOSE_PHRASE,
    NEEDS_HYPHEN,
    PROPER_PHRASE,
    STARTS_PHRASE,
    FormIndex,
    entry_of,
    extended,
)
from senses.wsd.language import foreign_documents
from senses.wsd.tokens import (
    CAPITALISED,
    CAPITALS,
    CLOCK_KEYS,
    DOT,
    HYPHEN,
    LOWER,
    NUMERIC,
    SENTENCE,
    TokenColumns,
    Tokens,
    tokenise,
)

_LONGEST_SPAN = 250  # characters; a phrase with more white space than this is no phrase
_HYPHENS, _LINE_ENDS = tuple(map(ord, "-‐\u00ad")), tuple(map(ord, "\r\n"))
_SPACE = ord(" ")


class Candidates(NamedTuple):
    """The words of several documents that have senses. A word may be a phrase of several tokens."""

    tokens: Tokens
    token_entries: Array  # (tokens,) each token's own entry in the index, or -1
    bounds: Array  # (documents + 1,) in words
    firsts: Array  # (words,) tokens
    lasts: Array
    entries: Array
    offsets: Array  # (words + 1,) into the next two
    senses: Array
    inflected: Array
    given: bool = False  # the words are known to be content words, so each must get a sense
    foreign: Array | None = None  # (documents,) those that aren't English, and so have no words

    def columns(self) -> WordColumns:
        return WordColumns(*(getattr(self, name) for name in WordColumns._fields))

    def spans(self) -> tuple[Array, Array]:
        """Return each word's start and end; "U.S." keeps its last period."""
        tokens = self.tokens
        starts, ends = tokens.starts[self.firsts], tokens.ends[self.lasts]
        dotted = np.flatnonzero((tokens.gaps[self.lasts] == DOT) & (self.lasts > self.firsts))
        dotted = dotted[ends[dotted] - tokens.starts[self.lasts[dotted]] == 1]
        limits = tokens.char_bounds[np.searchsorted(self.bounds, dotted, "right")]
        dotted = dotted[ends[dotted] < limits]
        ends[dotted] += tokens.codes[ends[dotted]] == ord(".")
        return starts, ends


class WordColumns(NamedTuple):
    """The arrays of `Candidates`, as a kernel takes them."""

    bounds: Array
    firsts: Array
    lasts: Array
    entries: Array
    offsets: Array
    senses: Array
    inflected: Array


def find_tokens(texts: Sequence[str], index: FormIndex) -> Tokens:
    return _rejoined(tokenise(texts, index.characters), index)


def find_candidates(texts: Sequence[str], index: FormIndex, *, nested: bool = False) -> Candidates:
    """Match the longest phrase at each place, and every single word that isn't a function word.

    With `nested`, a phrase is followed by the words within it, so that a method can choose
    between them. Without it, phrases that are mostly accidents, such as "go to", are left out.
    """
    tokens = find_tokens(texts, index)
    entries = entries_of(tokens.keys, index.slots)
    foreign = foreign_documents(tokens, entries, index)
    matches = _match(tokens.columns(), entries, _in_snake_case(tokens), foreign, index, nested)
    return assemble(tokens, entries, *matches, index)._replace(foreign=foreign)


def _in_snake_case(tokens: Tokens) -> Array:
    """Mark the tokens that an underscore joins. They are code, unless they make a phrase: New_York."""
    joined = np.zeros(len(tokens.starts), bool)
    underscores = np.flatnonzero(tokens.codes == ord("_")).astype(tokens.starts.dtype)
    seconds = np.searchsorted(tokens.starts, underscores)
    seconds = seconds[(seconds > 0) & (seconds < len(joined))]
    gaps = tokens.ends[seconds - 1]
    is_next = (tokens.starts[seconds] == gaps + 1) & (tokens.codes[gaps] == ord("_"))
    is_next &= tokens.gaps[seconds] != SENTENCE  # the last token of another document
    joined[seconds[is_next]] = joined[seconds[is_next] - 1] = True
    return joined


def _rejoined(tokens: Tokens, index: FormIndex) -> Tokens:
    """Make one token of a word that a hyphen breaks at the end of a line, where the index knows it."""
    seconds = _after_broken_lines(tokens.codes, tokens.starts, tokens.ends, tokens.gaps)
    if not len(seconds):
        return tokens
    halves = np.stack([tokens.starts, tokens.ends], 1)[np.stack([seconds - 1, seconds], 1)]
    wholes = ["".join(tokens.text[start:end] for start, end in pair) for pair in halves.tolist()]
    joined = tokenise(wholes, index.characters)
    keys = joined.keys[joined.bounds[:-1]]
    known = (entries_of(keys, index.slots) >= 0) & (np.diff(joined.bounds) == 1)
    known[1:] &= np.diff(seconds) > 1
    seconds = seconds[known]
    tokens.keys[seconds - 1], tokens.ends[seconds - 1] = keys[known], tokens.ends[seconds]
    names = ("starts", "ends", "keys", "gaps", "shapes", "sentences")
    columns: dict[str, Any] = {name: np.delete(getattr(tokens, name), seconds) for name in names}
    return tokens._replace(
        bounds=tokens.bounds - np.searchsorted(seconds, tokens.bounds), **columns
    )


@kernel
def _after_broken_lines(codes: Array, starts: Array, ends: Array, gaps: Array) -> Array:
    found = [0][:0]
    for i in range(1, len(starts)):
        end = ends[i - 1]
        if starts[i] - end > 1 and gaps[i] <= HYPHEN and codes[end] in _HYPHENS:
            after = end + 1 + (codes[end + 1] == _SPACE)
            if codes[after] in _LINE_ENDS:
                found.append(i)
    return np.array(found)


def assemble(
    tokens: Tokens,
    token_entries: Array,
    firsts: Array,
    lasts: Array,
    entries: Array,
    index: FormIndex,
) -> Candidates:
    bounds = np.searchsorted(firsts, tokens.bounds)
    return Candidates(
        tokens, token_entries, bounds, firsts, lasts, entries, *_expand(entries, index)
    )


def with_targets(
    found: Candidates, starts: Array, ends: Array, senses: Sequence[Sequence[int]]
) -> tuple[Candidates, Array]:
    """Put words with known spans and candidates in place of the words that they overlap.

    The other words stay, as context. Returns the targets' places among the words too.
    """
    tokens = found.tokens
    firsts = np.minimum(np.searchsorted(tokens.ends, starts, "right"), len(tokens.ends) - 1)
    lasts = np.maximum(np.searchsorted(tokens.starts, ends) - 1, firsts)
    following = np.minimum(np.searchsorted(found.lasts, firsts), len(found.lasts) - 1)
    entries = (
        np.where(found.firsts[following] <= lasts, found.entries[following], -1)
        if len(found.firsts)
        else np.full(len(firsts), -1)
    )
    covered = np.zeros(len(tokens.starts) + 1, np.int64)
    np.add.at(covered, firsts, 1)
    np.add.at(covered, lasts + 1, -1)
    covered = offsets_of(np.cumsum(covered))
    kept = np.flatnonzero(covered[found.lasts + 1] == covered[found.firsts])
    lists = [*senses, *(found.senses[found.offsets[w] : found.offsets[w + 1]] for w in kept)]
    order = np.argsort(np.concatenate([firsts, found.firsts[kept]]), kind="stable")
    firsts, lasts, entries = (
        np.concatenate([new, old[kept]])[order].astype(np.int32)
        for new, old in [(firsts, found.firsts), (lasts, found.lasts), (entries, found.entries)]
    )
    flat = np.array([sense for word in order for sense in lists[word]], np.int32)
    offsets = offsets_of(np.array([len(lists[word]) for word in order]))
    merged = Candidates(
        *(tokens, found.token_entries, np.searchsorted(firsts, tokens.bounds)),
        *(firsts, lasts, entries, offsets, flat, np.zeros(len(flat), np.uint8)),
        given=True,
    )
    return merged, np.argsort(order)[: len(senses)]


@kernel
def entries_of(keys: Array, slots: Array) -> Array:
    entries = np.empty(len(keys), np.int32)
    for i in range(len(keys)):
        entries[i] = entry_of(slots, keys[i])
    return entries


@kernel
def _match(
    tokens: TokenColumns,
    entries: Array,
    is_code: Array,
    foreign: Array,
    index: FormIndex,
    nested: bool,
) -> tuple[Array, Array, Array]:
    bounds, starts, ends = tokens.bounds, tokens.starts, tokens.ends
    keys, gaps, shapes = tokens.keys, tokens.gaps, tokens.shapes
    slots, flags, offsets = index.slots, index.flags, index.offsets
    firsts, lasts, found = np.empty((3, 2 * len(starts)), np.int32)
    n = 0
    for document in range(len(bounds) - 1):
        i, end = bounds[document], bounds[document + 1]
        if foreign[document]:
            continue
        cased = False  # in text without capitals, "white house" may be the White House
        for j in range(i, end):
            if shapes[j] == CAPITALISED and gaps[j] != SENTENCE and ends[j] - starts[j] > 1:
                cased = True
                break
        while i < end:
            entry, word, phrase, last = entries[i], -1, -1, i
            if entry < 0:
                i += 1
                continue
            is_function_word = flags[entry] & FUNCTION_WORD
            if offsets[entry + 1] > offsets[entry] and shapes[i] != NUMERIC and not is_code[i]:
                # Capitals among other text mark "US", "IT" and "WHO".
                before = i > bounds[document] and shapes[i - 1] == CAPITALS
                after = i + 1 < end and shapes[i + 1] == CAPITALS
                if not is_function_word or (shapes[i] == CAPITALS and not before and not after):
                    word = entry
                if i > bounds[document] and shapes[i - 1] == NUMERIC and keys[i] in CLOCK_KEYS:
                    word = -1  # 8 PM is no post-mortem
            key, j, capital = keys[i], i + 1, shapes[i] != LOWER and not is_function_word
            while entry >= 0 and flags[entry] & STARTS_PHRASE and j < end and gaps[j] != SENTENCE:
                key = extended(key, gaps[j], keys[j])
                entry = entry_of(slots, key)
                capital |= shapes[j] != LOWER
                if entry >= 0 and offsets[entry + 1] > offsets[entry]:
                    miscased = (
                        flags[entry] & PROPER_PHRASE and (cased or is_function_word) and not capital
                    )
                    unjoined = flags[entry] & NEEDS_HYPHEN and gaps[j] != HYPHEN
                    loose = flags[entry] & LOOSE_PHRASE and not nested
                    if not (miscased or unjoined or loose) and ends[j] - starts[i] < _LONGEST_SPAN:
                        phrase, last = entry, j
                j += 1
            if phrase >= 0:
                firsts[n], lasts[n], found[n] = i, last, phrase
                n += 1
            if word >= 0 and (nested or phrase < 0) and ends[i] - starts[i] < _LONGEST_SPAN:
                firsts[n], lasts[n], found[n] = i, i, word
                n += 1
            i = i + 1 if nested else last + 1
    return firsts[:n], lasts[:n], found[:n]


@kernel
def _expand(entries: Array, index: FormIndex) -> tuple[Array, Array, Array]:
    known, known_senses, known_inflected = index.offsets, index.senses, index.inflected
    offsets = np.zeros(len(entries) + 1, np.int64)
    for word in range(len(entries)):
        offsets[word + 1] = offsets[word] + known[entries[word] + 1] - known[entries[word]]
    senses, inflected = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.uint8)
    for word in range(len(entries)):
        # Unsigned places spare Numba its test for negative ones.
        source, target = np.uint64(known[entries[word]]), np.uint64(offsets[word])
        for i in range(np.uint64(offsets[word + 1] - offsets[word])):
            senses[target + i], inflected[target + i] = (
                known_senses[source + i],
                known_inflected[source + i],
            )
    return offsets, senses, inflected
