"""Annotating texts without storing them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from senses.annotator import Annotator
from senses.jobs.passages import sections

_MARKED = re.compile(r"<b>\s*(.*?)\s*</b>", re.DOTALL)


def tag(annotator: Annotator, texts: Sequence[str]) -> list[list[tuple[Any, ...]]]:
    """Return each text's rows as a job would store them, with the columns of `annotations`."""
    parts = [
        (i, start, text[start:end])
        for i, text in enumerate(texts)
        for start, end in pairwise(sections(text))
    ]
    found, lexicon = annotator.annotate([part[2] for part in parts]), annotator.lexicon
    tokens = found.tokens
    described = {
        sense: (
            lexicon.lemma(sense),
            (name := lexicon.synset_name(sense)).rsplit(".", 2)[1],
            name,
            lexicon.key(sense),
        )
        for sense in np.unique(found.senses).tolist()
    }
    confidences = (np.rint(found.confidences * 1000).astype(float) / 1000).tolist()
    columns = (tokens.sentences[found.firsts], found.firsts, found.starts, found.ends, found.senses)
    rows = list(zip(*(column.tolist() for column in columns), confidences, strict=True))
    results: list[list[tuple[Any, ...]]] = [[] for _ in texts]
    sentences = words = 0
    for part, (i, offset, _) in enumerate(parts):
        sentences, words = (sentences, words) if offset else (0, 0)
        first, after = tokens.bounds[part : part + 2].tolist()
        shift = offset - int(tokens.char_bounds[part])
        results[i] += [
            (
                *(
                    sentences + sentence,
                    words + token - first,
                    start + shift,
                    end + shift,
                    tokens.text[start:end],
                ),
                *(*described[sense], confidence if confidence == confidence else None),
            )
            for sentence, token, start, end, sense, confidence in rows[
                found.bounds[part] : found.bounds[part + 1]
            ]
        ]
        sentences, words = (
            sentences + (int(tokens.sentences[after - 1]) + 1 if after > first else 0),
            words + after - first,
        )
    return results


def senses_in_context(
    annotator: Annotator, words: Sequence[str], contexts: Sequence[str | None]
) -> Iterator[str | None]:
    """Yield the synset that each word has in its context, where there is one."""
    texts, starts = [], []
    for word, context in zip(words, contexts, strict=True):
        place = _MARKED.search(context or "") or re.search(
            rf"(?i)\b{re.escape(word)}", context or ""
        )
        texts.append(_MARKED.sub(r"\1", context or ""))
        starts.append(place.start() if place else -1)
    for rows, start in zip(tag(annotator, texts), starts, strict=True):
        yield next((row[7] for row in rows if row[2] <= start < row[3]), None)
