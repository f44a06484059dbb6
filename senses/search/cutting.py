"""Cutting a document into the passages that search ranks."""

import math
import re
from collections.abc import Iterator

LONGEST = 1100  # characters; about as many as the 256 pieces that the encoder reads
_BREAKS = [re.compile(r"\n\s*\n|[.!?][\"'”’)]*\s|[。！？]"), re.compile(r"\s")]  # best first
_VISIBLE = re.compile(r"\S")


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield stretches of like length, which end with a sentence where they can.

    >>> list(spans(" One. Two. "))
    [(1, 10)]
    """
    end, last = 0, len(text.rstrip())
    while found := _VISIBLE.search(text, end):
        start = found.start()
        end = last if last - start <= LONGEST else _cut(text, start, last)
        yield start, start + len(text[start:end].rstrip())


def _cut(text: str, start: int, last: int) -> int:
    share = (last - start) // math.ceil((last - start) / LONGEST)
    for pattern in _BREAKS:
        if ends := [m.end() for m in pattern.finditer(text, start + share // 2, start + LONGEST)]:
            return min(ends, key=lambda end: abs(end - start - share))
    return start + share
