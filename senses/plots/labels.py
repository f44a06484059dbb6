"""The text on a figure, and where the values of a field stand along an axis."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")  # XML can't hold most
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")
_DATE = re.compile(r"[1-9]\d{3}-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d)?)?)?")


def label(text: str, longest: int = 40) -> str:
    """Put text on one line, and shorten it at the end of a word."""
    line = " ".join(_UNPRINTABLE.sub(" ", text).split())
    if len(line) <= longest:
        return line
    words = line[:longest].rpartition(" ")[0]
    return (words if len(words) > longest / 2 else line[: longest - 1]).rstrip(",;:") + "…"


def glossed(synset: str, definition: str | None, longest: int = 76) -> str:
    """Follow a synset's name with its definition, less any opening remark in brackets."""
    gloss = re.sub(r"^\([^)]*\) *(?=\w)", "", definition or "")
    return label(f"{synset}: {gloss}" if gloss else synset, longest)


def positions(values: Sequence[str]) -> dict[str, Any] | None:
    """Return each value as a number or as a time, or None if the values are only names."""
    if all(map(_NUMBER.fullmatch, values)):
        return {value: float(value) for value in values}
    with suppress(ValueError):
        if all(dates := list(map(_DATE.match, values))):
            times = (np.datetime64(date[0], "s") for date in dates if date)
            return dict(zip(values, times, strict=True))
    return None
