"""A job's corrected words in their contexts, for tuning."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from senses.annotations.layout import METHOD
from senses.corrections import storage
from senses.corrections.storage import Job, Span

_CONTEXT = 300  # characters on each side; an encoder's window is about as long
_MOST_CORRECTIONS = 5000  # the latest
_MOST_OTHERS, _OTHERS_A_WORD = 2000, 20  # uses that a pin or the method decided


class Example(NamedTuple):
    text: str
    start: int
    end: int
    synset: int  # -1 for no sense
    is_given: bool  # by a correction or a pin, and not by the method


def examples(job: Job) -> Iterator[Example]:
    """Yield the corrected uses, and a few other uses of each word that is corrected or pinned."""
    lemmas = [lemma for (lemma,) in job.execute("corrected_lemmas")]
    each = min(max(_MOST_OTHERS // max(len(lemmas), 1), 2), _OTHERS_A_WORD)
    places, spans = defaultdict(list), dict[int, Span]()
    for document, start, end in job.execute(
        "example_places", _MOST_CORRECTIONS, each, lemmas, each
    ):
        places[document].append((start, end))
        storage.widen(spans, document, start, end)
    for block in storage.pieces(job, spans):
        for document, _, stretch, _ in block:
            marks = stretch.marks
            starts = np.ascontiguousarray(marks["start"])
            for start, end in places[document]:
                before = stretch.between(start - _CONTEXT, start)
                text = before + stretch.between(start, end + _CONTEXT)
                synset, is_given = -1, True
                if (at := starts.searchsorted(start)) < len(marks):
                    mark = marks[at]
                    if (mark["start"], mark["end"]) == (start, end):
                        synset, is_given = int(mark["synset"]), bool(mark["origin"] != METHOD)
                yield Example(text, len(before), len(before) + end - start, synset, is_given)
