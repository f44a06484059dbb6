"""Cutting a long document into the sections that a method reads one at a time."""

import re

import numpy as np

from senses.runtime.arrays import Array

SECTION = 500_000  # characters; context doesn't reach from one section of a document to the next
_BREAKS = [re.compile(pattern) for pattern in (r"\n[ \t\r]*\n", r"[.!?]\s", r"\s")]


def section_bounds(text: str, starts: Array | None = None, ends: Array | None = None) -> list[int]:
    """Return where to cut a long text, at paragraphs if it has them; 0 and its end included.

    A cut within one of the spans from `starts` to `ends` moves to its end.
    """
    cuts = [0]
    for remaining in range(-(-len(text) // SECTION), 1, -1):
        aim = cuts[-1] + (len(text) - cuts[-1]) // remaining
        found = (pattern.search(text, aim, aim + SECTION // 50) for pattern in _BREAKS)
        cuts.append(next((match.end() for match in found if match), aim))
    if starts is not None and ends is not None and len(cuts) > 1:
        cuts = np.maximum(cuts, np.append(0, ends)[np.searchsorted(starts, cuts)]).tolist()
    return [*cuts, len(text)]
