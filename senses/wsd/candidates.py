"""Finding the words to annotate and their candidate senses; what a method takes and returns."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from senses.runtime.arrays import Array, kernel, offsets_of
from senses.wsd.inventory import (
    FUNCTION_WORD,
    NEEDS_HYPHEN,
    PROPER_PHRASE,
    STARTS_PHRASE,
    FormIndex,
    entry_of,
    extended,
)
from senses.wsd.tokens import (
    CAPITALISED,
    CAPITALS,
    DOT,
    HYPHEN,
    LOWER,
    NUMERIC,
    SENTENCE,
    Tokens,
    tokenise,
)

_LONGEST_SPAN = 250  # characters; a phrase with more white space than this is no phrase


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


class Choices(NamedTuple):
    senses: Array  # (words,) -1 leaves a word alone
    confidences: Array  # (words,) NaN where there is none


Method = Callable[[Candidates], Choices]


def find_candidates(texts: Sequence[str], index: FormIndex) -> Candidates:
    """Match the longest phrase at each place, and every single word that isn't a function word."""
    tokens = tokenise(texts, index.characters)
    entries = entries_of(tokens.keys, index.slots)
    return assemble(tokens, entries, *_match(tokens[3:], entries, index), index)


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


def choose(found: Candidates, scores: Array, abstentions: Array) -> Choices:
    """Take each word's best-scoring sense, with its share of a softmax as the confidence.

    `abstentions` score "this is a name or a function word here", which wins with over two thirds.
    """
    if found.given:
        abstentions = np.full_like(abstentions, -1e9)
    return Choices(*_softmax(found.offsets, found.senses, scores, abstentions))


@kernel
def _softmax(
    offsets: Array, senses: Array, scores: Array, abstentions: Array
) -> tuple[Array, Array]:
    chosen, confidences = np.empty(len(abstentions), np.int32), np.empty_like(abstentions)
    for word in range(len(abstentions)):
        best = offsets[word]
        for i in range(best + 1, offsets[word + 1]):
            if scores[i] > scores[best]:
                best = i
        total = np.float32(1)
        for i in range(offsets[word], offsets[word + 1]):
            if i != best and scores[i] - scores[best] > -9:  # the rest is too small to store
                total += np.exp(scores[i] - scores[best])
        none = np.exp(min(abstentions[word] - scores[best], np.float32(30)))
        chosen[word] = senses[best] if none <= 2 * total else -1
        confidences[word] = 1 / (total + none)
    return chosen, confidences


@kernel
def entries_of(keys: Array, slots: Array) -> Array:
    entries = np.empty(len(keys), np.int32)
    for i in range(len(keys)):
        entries[i] = entry_of(slots, keys[i])
    return entries


@kernel
def _match(
    tokens: tuple[Array, ...], entries: Array, index: FormIndex
) -> tuple[Array, Array, Array]:
    bounds, starts, ends, keys, gaps, shapes, _ = tokens
    slots, flags, offsets = index.slots, index.flags, index.offsets
    firsts, lasts, found = np.empty_like(starts), np.empty_like(starts), np.empty_like(starts)
    n = 0
    for document in range(len(bounds) - 1):
        i, end = bounds[document], bounds[document + 1]
        cased = False  # in text without capitals, "white house" may be the White House
        for j in range(i, end):
            if shapes[j] == CAPITALISED and gaps[j] != SENTENCE and ends[j] - starts[j] > 1:
                cased = True
                break
        while i < end:
            entry, best, last = entries[i], -1, i
            if entry < 0:
                i += 1
                continue
            is_function_word = flags[entry] & FUNCTION_WORD
            if offsets[entry + 1] > offsets[entry] and shapes[i] != NUMERIC:
                # Capitals among other text mark "US", "IT" and "WHO".
                before = i > bounds[document] and shapes[i - 1] == CAPITALS
                after = i + 1 < end and shapes[i + 1] == CAPITALS
                if not is_function_word or (shapes[i] == CAPITALS and not before and not after):
                    best = entry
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
                    if not miscased and not unjoined and ends[j] - starts[i] < _LONGEST_SPAN:
                        best, last = entry, j
                j += 1
            if best >= 0 and ends[last] - starts[i] < _LONGEST_SPAN:
                firsts[n], lasts[n], found[n] = i, last, best
                n += 1
            i = last + 1
    return firsts[:n], lasts[:n], found[:n]


@kernel
def _expand(entries: Array, index: FormIndex) -> tuple[Array, Array, Array]:
    offsets = np.zeros(len(entries) + 1, np.int64)
    for word, entry in enumerate(entries):
        offsets[word + 1] = offsets[word] + index.offsets[entry + 1] - index.offsets[entry]
    senses, inflected = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.uint8)
    for word, entry in enumerate(entries):
        shift = index.offsets[entry] - offsets[word]
        for i in range(offsets[word], offsets[word + 1]):
            senses[i], inflected[i] = index.senses[i + shift], index.inflected[i + shift]
    return offsets, senses, inflected
