"""Where a trend's marks go, as percentages of its chart, which then fits any width."""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from senses.results import TrendPoint

MOST_BARS = 30
MOST_DOTS = 400
_LABELS = 5


class Mark(NamedTuple):
    point: TrendPoint
    across: float
    rate: float
    low: float
    high: float


class Chart(NamedTuple):
    is_line: bool  # numbers and dates make a line, and other values make bars
    marks: list[Mark]
    top: float  # the rate at 100%
    labelled: list[Mark]
    left_out: int


def of_trend(points: Sequence[TrendPoint]) -> Chart | None:
    if not any(point.count for point in points):
        return None
    places = [_place(point.value) for point in points]
    known = [place for place in places if place is not None]
    is_line = 2 < len(set(known)) == len(points) <= MOST_DOTS
    shown = points if is_line else sorted(points, key=lambda point: -point.per_million)[:MOST_BARS]
    # A group of few words has a huge interval, which would flatten all the rates.
    highest = max(point.per_million for point in shown)
    top = _round_above(min(max(point.high for point in shown), 2 * highest))
    across = (
        [100 * (x - min(known)) / (max(known) - min(known)) for x in known] if is_line else None
    )
    marks = [
        Mark(p, x, *(min(100 * rate / top, 100) for rate in (p.per_million, p.low, p.high)))
        for p, x in zip(shown, across or [0.0] * len(shown), strict=True)
    ]
    labelled: list[Mark] = []
    for mark in marks:
        if not labelled or mark.across - labelled[-1].across >= 100 / _LABELS:
            labelled.append(mark)
    return Chart(is_line, marks, top, labelled, len(points) - len(shown))


def _place(value: str | None) -> float | None:
    with suppress(ValueError):
        return number if math.isfinite(number := float(value or "")) else None
    with suppress(ValueError):
        return date.fromisoformat(f"{value}-01"[:10]).toordinal()
    return None


def _round_above(rate: float) -> float:
    step = 2 * 10 ** math.floor(math.log10(rate) - 0.5)
    return float(math.ceil(rate / step) * step)
