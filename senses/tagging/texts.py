"""Annotating texts without storing them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from senses.results import Annotation
from senses.tagging.annotator import Annotator
from senses.wsd.sections import section_bounds

_MARKED = re.compile(r"<b>\s*(.*?)\s*</b>", re.DOTALL)


def tag(annotator: Annotator, texts: Sequence[str]) -> list[list[Annotation]]:
    """Return each text's rows, as a job would store them."""
    parts = [(i, *span) for i, text in enumerate(texts) for span in pairwise(section_bounds(text))]
    found = annotator.annotate([texts[i][start:end] for i, start, end in parts])
    tokens, describe = found.tokens, annotator.derived.describe
    columns = (
        *(tokens.sentences[found.firsts], found.firsts, found.starts, found.ends, found.senses),
        np.rint(found.confidences * 1000),
    )
    rows = list(zip(*(column.tolist() for column in columns), strict=True))
    bounds, token_bounds = found.bounds.tolist(), tokens.bounds.tolist()
    results: list[list[Annotation]] = [[] for _ in texts]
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
            results[i].append(Annotation._make(row))
        if token_bounds[part] < token_bounds[part + 1]:
            sentences += int(tokens.sentences[token_bounds[part + 1] - 1]) + 1
    return results


def senses_in_context(
    annotator: Annotator, words: Sequence[str], contexts: Sequence[str | None]
) -> Iterator[str | None]:
    """Yield the synset that each word has in its context, where there is one."""
    texts, starts = [], []
    for word, given in zip(words, contexts, strict=True):
        context = given or ""
        place = _MARKED.search(context) or re.search(rf"(?i)\b{re.escape(word)}", context)
        texts.append(_MARKED.sub(r"\1", context))
        starts.append(place.start() if place else -1)
    for rows, start in zip(tag(annotator, texts), starts, strict=True):
        yield next((row.synset for row in rows if row.start_char <= start < row.end_char), None)
