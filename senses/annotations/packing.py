"""Packing annotated text into the rows of `passage`, and into document vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from senses.annotations import topics
from senses.annotations.layout import MASKS, SHIFTS, Fields
from senses.runtime.arrays import Array, kernel
from senses.tagging.annotator import Annotations
from senses.tagging.derived import DerivedTables

# Bytes of text and annotations in a row. Four rows then fill a page, and none is compressed.
_ROW_BYTES, _ANNOTATION_BYTES = 1920, 12


class Passages(NamedTuple):
    """Several sections' rows. Positions count from the start of the section."""

    owners: Array  # (rows,) sections
    positions: Array  # (rows, 3) first character, token and sentence
    text: Array  # UTF-8
    text_offsets: Array  # (rows + 1,)
    offsets: Array  # (rows + 1,) into the next two
    synsets: Array
    details: Array
    sizes: Array  # (sections, 4) characters, tokens, sentences and annotations
    vectors: Array  # (sections, 384) sums over the annotations
    foreign: Array  # (sections,) whether it isn't English


class Details(NamedTuple):
    """The fields of `layout.Fields`, an item an annotation."""

    start: Array
    length: Array
    token: Array
    sentence: Array
    member: Array
    confidence: Array  # NaN where there is none
    origin: Array


class _Text(NamedTuple):
    codes: Array  # (characters,)
    char_bounds: Array  # (sections + 1,)
    token_bounds: Array  # (sections + 1,)
    sentences: Array  # (tokens,)


class _Spans(NamedTuple):
    bounds: Array  # (sections + 1,) into the rest
    firsts: Array  # tokens
    starts: Array
    ends: Array


def pack(annotations: Annotations, derived: DerivedTables) -> Passages:
    tokens, inventory, senses = annotations.tokens, derived.inventory, annotations.senses
    text = np.frombuffer(bytearray(tokens.text.encode()), np.uint8)
    thousandths = np.nan_to_num(np.rint(annotations.confidences * 1000), nan=MASKS.confidence)
    details = (
        thousandths.astype(np.int64) << SHIFTS.confidence
        | inventory.members[senses].astype(np.int64) << SHIFTS.member
    )
    synsets = inventory.synsets[senses]
    last_sentences = np.append(tokens.sentences, -1)[tokens.bounds[1:] - 1] + 1
    counts = [np.diff(bounds) for bounds in (tokens.char_bounds, tokens.bounds, annotations.bounds)]
    sizes = np.stack([counts[0], counts[1], last_sentences * (counts[1] > 0), counts[2]], axis=1)
    owners, positions, text_offsets, offsets = _cut(
        _Text(tokens.codes, tokens.char_bounds, tokens.bounds, tokens.sentences),
        _Spans(annotations.bounds, annotations.firsts, annotations.starts, annotations.ends),
        details,
        SHIFTS,
        len(text) + _ANNOTATION_BYTES * len(senses),
    )
    vectors = _sums(annotations.bounds, synsets, topics.table(derived))
    foreign = np.zeros(len(sizes), bool) if annotations.foreign is None else annotations.foreign
    return Passages(
        owners, positions, text, text_offsets, offsets, synsets, details, sizes, vectors, foreign
    )


def unpack(details: Array) -> Details:
    raw = Details(*(details >> shift & mask for shift, mask in zip(SHIFTS, MASKS, strict=True)))
    is_missing = raw.confidence == MASKS.confidence
    return raw._replace(confidence=np.where(is_missing, np.nan, raw.confidence / 1000))


def document_totals(parts: Sequence[Passages], owners: Array) -> tuple[Array, Array, Array]:
    """Given each section's document, return each section's start, and documents' sizes and vectors."""
    sizes = np.concatenate([part.sizes for part in parts])
    vectors = np.concatenate([part.vectors for part in parts])
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    before = np.cumsum(sizes, axis=0) - sizes
    if len(firsts) < len(owners):
        vectors = np.add.reduceat(vectors, firsts)
    return (before - before[firsts][owners])[:, :3], np.add.reduceat(sizes, firsts), vectors


@kernel
def _sums(bounds: Array, synsets: Array, vectors: Array) -> Array:
    sums = np.empty((len(bounds) - 1, vectors.shape[1]), np.float32)
    total = np.empty(vectors.shape[1], np.int32)
    for section in range(len(sums)):
        total[:] = 0
        for i in range(bounds[section], bounds[section + 1]):
            vector = vectors[synsets[i]]
            for d in range(len(total)):
                total[d] += vector[d]
        for d in range(len(total)):
            sums[section, d] = total[d]
    return sums


@kernel
def _width(code: int) -> int:
    return 1 + (code > 0x7F) + (code > 0x7FF) + (code > 0xFFFF)


@kernel
def _cut(
    text: _Text, spans: _Spans, details: Array, shifts: Fields, size: int
) -> tuple[Array, Array, Array, Array]:
    """Cut rows, never within a word, and add each annotation's place in its row to `details`."""
    char_bounds, sentences, bounds, firsts = (
        text.char_bounds,
        text.sentences,
        spans.bounds,
        spans.firsts,
    )
    most = len(bounds) + 2 * size // _ROW_BYTES + 2
    owners, positions = np.empty(most, np.int64), np.zeros((most, 3), np.int64)
    text_offsets, offsets = np.zeros(most + 1, np.int64), np.zeros(most + 1, np.int64)
    row = byte = 0
    for section in range(len(bounds) - 1):
        at, end, i = char_bounds[section], char_bounds[section + 1], bounds[section]
        while at < end:
            start, first, room = at, i, _ROW_BYTES
            while at < end:
                annotated = i < bounds[section + 1] and spans.starts[i] == at
                stop = spans.ends[i] if annotated else at + 1
                width = 0
                for character in range(at, stop):
                    width += _width(text.codes[character])
                room -= width + annotated * _ANNOTATION_BYTES
                if room < 0 and at > start:
                    break
                if annotated:
                    details[i] |= (
                        (at - start) << shifts.start
                        | (stop - at) << shifts.length
                        | (firsts[i] - firsts[first]) << shifts.token
                        | (sentences[firsts[i]] - sentences[firsts[first]]) << shifts.sentence
                    )
                    i += 1
                at, byte = stop, byte + width
            owners[row], positions[row, 0] = section, start - char_bounds[section]
            if i > first:
                positions[row, 1] = firsts[first] - text.token_bounds[section]
                positions[row, 2] = sentences[firsts[first]]
            row += 1
            text_offsets[row], offsets[row] = byte, i
    return owners[:row], positions[:row], text_offsets[: row + 1], offsets[: row + 1]
