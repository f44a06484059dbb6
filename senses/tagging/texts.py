"""Annotating texts without storing them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from senses.results import Alternative, Annotation, RankedAnnotation
from senses.runtime.arrays import Array, offsets_of
from senses.tagging import targets
from senses.tagging.annotator import Annotations, Annotator
from senses.wsd.candidates import Candidates
from senses.wsd.choices import annotated, likeliest
from senses.wsd.sections import section_bounds

_MARKED = re.compile(r"<b>\s*(.*?)\s*</b>", re.DOTALL)
_SHARED_FIELDS = RankedAnnotation._fields.index("alternatives")


def tag(
    annotator: Annotator,
    texts: Sequence[str],
    *,
    top: int | None = None,
    target: targets.Target | None = None,
) -> list[list[Any]]:
    """Return each text's rows, as a job would store them. With `top`, they are `RankedAnnotation`s.

    A `target` names the only words of a single text that are wanted.
    """
    parts = _sections(texts)
    found, words = _find(annotator, texts, parts, target)
    choices = annotator.choose(found)
    words = annotated(found, choices) if words is None else words[choices.senses[words] >= 0]
    rows = _rows(annotator, Annotations.of(found, choices, words), parts)
    results: list[list[Any]] = [[] for _ in texts]
    for word, (text, row) in zip(words.tolist(), rows, strict=True):
        if top is None:
            results[text].append(row)
        else:
            ranked = [
                _alternative(annotator, *pair) for pair in likeliest(found, choices, word, top)
            ]
            results[text].append(RankedAnnotation._make([*row[:_SHARED_FIELDS], ranked]))
    return results


def context_vectors(annotator: Annotator, text: str, target: targets.Target | None) -> Array:
    """Return a vector for each row that `tag` gives."""
    method = annotator.contextual()
    found, words = _find(annotator, [text], _sections([text]), target)
    return np.asarray(
        method.word_vectors(found)[annotated(found, method(found)) if words is None else words]
    )


def tag_tokens(annotator: Annotator, tokens: Sequence[str], top: int | None) -> list[Any | None]:
    """Give each token the row that covers most of it, or None. A phrase's tokens share one row."""
    starts = offsets_of(np.array([len(token) + 1 for token in tokens], np.int64))
    results: list[Any | None] = [None] * len(tokens)
    rows = tag(annotator, [" ".join(tokens)], top=top)[0]
    for row in sorted(rows, key=lambda row: row.end_char - row.start_char):
        first, end = np.searchsorted(starts, [row.start_char + 1, row.end_char])
        results[first - 1 : end] = [row] * (end - first + 1)
    return results


def senses_in_context(
    annotator: Annotator, words: Sequence[str], contexts: Sequence[str | None]
) -> Iterator[str | None]:
    """Yield the synset that each word has in its context, where there is one."""
    marks = [_MARKED.search(context or "") for context in contexts]
    texts = [_MARKED.sub(r"\1", context or "") for context in contexts]
    for word, mark, rows in zip(words, marks, tag(annotator, texts), strict=True):
        if mark:
            wanted = (row for row in rows if row.start_char <= mark.start() < row.end_char)
        else:
            spelled = word.lower().replace(" ", "_")
            wanted = (
                row for row in rows if spelled in (row.lemma, "_".join(row.word.lower().split()))
            )
        yield next((row.synset for row in wanted), None)


def _sections(texts: Sequence[str]) -> list[tuple[int, int, int]]:
    """List each section's text, start and end."""
    return [(i, *span) for i, text in enumerate(texts) for span in pairwise(section_bounds(text))]


def _find(
    annotator: Annotator,
    texts: Sequence[str],
    parts: Sequence[tuple[int, int, int]],
    target: targets.Target | None,
) -> tuple[Candidates, Array | None]:
    sections = [texts[i][start:end] for i, start, end in parts]
    if target is None:
        return annotator.find(sections), None
    return targets.locate(annotator.find(sections, nested=False), target, annotator.derived)


def _alternative(annotator: Annotator, sense: int, probability: float) -> Alternative:
    _, _, synset, key, definition = annotator.derived.describe(sense)
    return Alternative(synset, round(probability, 3) if probability >= 0 else None, key, definition)


def _rows(
    annotator: Annotator, found: Annotations, parts: Sequence[tuple[int, int, int]]
) -> Iterator[tuple[int, Annotation]]:
    """Yield each annotation with the number of its text."""
    tokens, describe = found.tokens, annotator.derived.describe
    columns = (
        *(tokens.sentences[found.firsts], found.firsts, found.starts, found.ends, found.senses),
        np.rint(found.confidences * 1000),
    )
    rows = list(zip(*(column.tolist() for column in columns), strict=True))
    bounds, token_bounds = found.bounds.tolist(), tokens.bounds.tolist()
    for part, (i, offset, _) in enumerate(parts):
        if not offset:  # a text's later sections count on from its earlier ones
            sentences, first_token = 0, token_bounds[part]
            shift = int(tokens.char_bounds[part])
        low, high = bounds[part : part + 2]
        for sentence, token, start, end, sense, thousandths in rows[low:high]:
            lemma, pos, synset, key, definition = describe(sense)
            confidence = thousandths / 1000 if thousandths >= 0 else None  # NaN is not
            row = (
                sentences + sentence, token - first_token, start - shift, end - shift,
                tokens.text[start:end], lemma, pos, synset, key, confidence, definition,
            )  # fmt: skip
            yield i, Annotation(*row)
        if token_bounds[part] < token_bounds[part + 1]:
            sentences += int(tokens.sentences[token_bounds[part + 1] - 1]) + 1
