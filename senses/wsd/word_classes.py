"""A linear model of part of speech, over hashed features of a word's neighbours."""

import numpy as np

from senses.runtime.arrays import Array, kernel
from senses.wsd.candidates import Candidates, WordColumns
from senses.wsd.inventory import CLASSES, FUNCTION_WORD, FormIndex, Inventory, mix
from senses.wsd.tokens import DOT, SENTENCE, TokenColumns

ROWS = 1 << 16
FEATURES = 16
ABSTAIN = len(CLASSES)  # the column of names and of words used as function words
COLUMNS = ABSTAIN + 1
_OWN_TAG_FROM = 1600  # tag count from which a word, such as "is", is a class of its own


def entry_tags(inventory: Inventory, index: FormIndex) -> Array:
    """Sum up each form as its likeliest and its other word classes; 0 marks closed classes."""
    entries = np.repeat(np.arange(len(index.flags)), np.diff(index.offsets))
    readings = inventory.classes[index.senses] * 2 + index.inflected
    weight = np.zeros((len(index.flags), 2 * len(CLASSES)))
    np.add.at(weight, (entries, readings), inventory.counts[index.senses] + 0.3)
    likely = weight > 0.08 * weight.sum(axis=1, keepdims=True)
    tags = 1 + weight.argmax(axis=1) + 8 * (likely @ (1 << np.arange(weight.shape[1])))
    closed = (index.flags & FUNCTION_WORD > 0) | (weight.sum(axis=1) > _OWN_TAG_FROM)
    return np.where(closed, 0, tags).astype(np.int32)


def feature_rows(found: Candidates, tags: Array) -> Array:
    """Return (words, FEATURES) rows of the weight table."""
    tokens = found.tokens
    token_tags = _token_tags(tokens.keys, tokens.ends, tokens.codes, found.token_entries, tags)
    return _rows(tokens.columns(), token_tags, found.columns(), tags)


@kernel
def _token_tags(keys: Array, ends: Array, codes: Array, entries: Array, tags: Array) -> Array:
    result = np.empty_like(keys)
    for i in range(len(keys)):
        tag = tags[entries[i]] if entries[i] >= 0 else -1
        last = codes[ends[i] - 1] | 32
        # The last letters of -s, -ed, -ing and -ly.
        ending = last if last == 115 or last == 100 or last == 103 or last == 121 else 0
        result[i] = keys[i] if tag == 0 else np.uint64((tag + 1) * 128 + ending + 16)
    return result


@kernel
def _rows(tokens: TokenColumns, token_tags: Array, words: WordColumns, tags: Array) -> Array:
    keys, gaps, shapes = tokens.keys, tokens.gaps, tokens.shapes
    firsts, lasts, entries = words.firsts, words.lasts, words.entries
    rows = np.empty((len(firsts), FEATURES), np.uint16)
    for w in range(len(firsts)):
        first, last = firsts[w], lasts[w]
        gap = gaps[first]
        gap_after = gaps[last + 1] if last + 1 < len(keys) else SENTENCE
        # Where punctuation comes between, it is the neighbour.
        left = left_tag = far_left = far_left_tag = np.uint64(gap)
        right = right_tag = far_right_tag = np.uint64(gap_after)
        left_shape = right_shape = 4
        if gap <= DOT:
            left, left_tag, left_shape = keys[first - 1], token_tags[first - 1], shapes[first - 1]
            far_left = far_left_tag = np.uint64(gaps[first - 1])
            if gaps[first - 1] <= DOT:
                far_left, far_left_tag = keys[first - 2], token_tags[first - 2]
        elif gap != SENTENCE:
            far_left, far_left_tag = keys[first - 1], token_tags[first - 1]
        if gap_after <= DOT:
            right, right_tag, right_shape = keys[last + 1], token_tags[last + 1], shapes[last + 1]
            if last + 2 < len(keys):
                far_right_tag = (
                    token_tags[last + 2] if gaps[last + 2] <= DOT else np.uint64(gaps[last + 2])
                )
            else:
                far_right_tag = np.uint64(SENTENCE)
        word, tag = keys[first], token_tags[first]
        if last > first:
            word, tag = mix(word, keys[last]), mix(tags[entries[w]], 1)
        shape = shapes[first] * 16 + gap
        pairs = (
            mix(1, tag),
            mix(2, word),
            mix(3, left),
            mix(4, right),
            mix(5, far_left),
            mix(mix(6, tag), left_tag),
            mix(mix(7, tag), right_tag),
            mix(mix(8, left_tag), right_tag),
            mix(mix(9, left_tag), far_left_tag),
            mix(mix(10, right_tag), far_right_tag),
            mix(mix(11, word), left_tag),
            mix(mix(12, word), right_tag),
            mix(13, ((shape * 5 + left_shape) * 5 + right_shape) * 2 + (last > first)),
            mix(mix(14, shapes[first]), left),
            mix(mix(15, shape), right_tag),
            mix(mix(16, shapes[first]), word),
        )
        for feature in range(FEATURES):
            rows[w, feature] = pairs[feature] & np.uint64(ROWS - 1)
    return rows


@kernel
def class_scores(rows: Array, weights: Array) -> Array:
    """Sum each word's rows into (words, COLUMNS) scores."""
    scores = np.empty((len(rows), COLUMNS), np.float32)
    for word in range(len(rows)):
        n = v = a = r = none = np.float32(0)
        for feature in range(FEATURES):
            row = rows[word, feature]
            n, v, a = n + weights[row, 0], v + weights[row, 1], a + weights[row, 2]
            r, none = r + weights[row, 3], none + weights[row, ABSTAIN]
        scores[word, 0], scores[word, 1], scores[word, 2] = n, v, a
        scores[word, 3], scores[word, ABSTAIN] = r, none
    return scores
