"""One chart for each kind of row. Colours differ in marker too, so that grey print keeps them apart."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from senses.errors import InputError
from senses.plots.labels import glossed, label, positions
from senses.plots.style import PrintFigure
from senses.results import Collocate, Difference, SenseShare, TrendPoint

_WIDTH, _LINE = 6.3, 0.2  # inches: the text of an A4 page, and a row of a chart
_COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#000000",
)  # Okabe, Ito
_MARKERS = "os^DvPX"
_MOST_ROWS = 100
_MOST_SENSES, _LEAST_SHARE = 5, 0.02
_MOST_MARKED = 60  # points on a line
_MEASURES = {"log_dice": "logDice", "log_likelihood": "Log-likelihood", "count": "Sentences"}
_THOUSANDS = "{x:,.10g}"


class _Estimate(NamedTuple):
    value: str
    middle: float
    low: float
    high: float


def rates(rows: Sequence[TrendPoint], by: str | None) -> Figure:
    series: dict[str, list[_Estimate]] = {}
    for row in rows:
        if row.words:
            estimate = _Estimate(row.value, row.per_million, row.low, row.high)
            series.setdefault(label(row.synset), []).append(estimate)
    if not 0 < len(series) <= len(_COLOURS):
        raise InputError(
            f"A plot shows 1 to {len(_COLOURS)} synsets, in documents that have words."
        )
    what = f"{next(iter(series))} per" if len(series) == 1 else "Uses per"
    return _estimates(series, by, f"{what} million words", _THOUSANDS, legend=len(series) > 1)


def shares(rows: Sequence[SenseShare], by: str | None) -> Figure:
    """Draw the commonest senses. The others would lie in a heap along the axis."""
    counts: Counter[str] = Counter()
    for row in rows:
        counts[row.synset] += row.count
    common = counts.most_common(_MOST_SENSES)
    shown = {name for name, count in common if count >= _LEAST_SHARE * counts.total()}
    series: dict[str, list[_Estimate]] = {}
    for row in rows:
        if row.synset in shown:
            estimate = _Estimate(row.value, row.share, row.low, row.high)
            series.setdefault(glossed(row.synset, row.definition), []).append(estimate)
    percent = ticker.PercentFormatter(1, decimals=0)
    return _estimates(series, by, "Share of the word’s uses", percent, legend=True, top=1.02)


def _estimates(
    series: Mapping[str, Sequence[_Estimate]],
    by: str | None,
    unit: str,
    formatter: Any,
    *,
    legend: bool,
    top: float | None = None,
) -> Figure:
    """Draw lines with bands over numbers or dates, and dots with whiskers beside names."""
    values = list(dict.fromkeys(point.value for points in series.values() for point in points))
    columns = 1 if max(map(len, series)) > 24 else 3
    legend_height = legend * _LINE * -(-len(series) // columns)
    field, unit = label(by or "").replace("_", " "), f"{unit} (95% interval)"
    field = field[:1].upper() + field[1:]
    if len(values) > 1 and (places := positions(values)):
        axes = PrintFigure((_WIDTH, 3.4 + legend_height)).add_subplot()
        _lines(axes, series, places)
        axes.set(xlabel=field, ylabel=unit, ylim=(0, top))
        axes.yaxis.set_major_formatter(formatter)
    else:
        if len(values) > _MOST_ROWS:
            raise InputError(
                f"A plot has room for {_MOST_ROWS} values that aren't all numbers or all dates, "
                f"and there are {len(values):,}. Choose some by a filter on metadata."
            )
        axes = _rows(list(map(label, values)), max(0.3, 0.13 * len(series) + 0.08), legend_height)
        _whiskers(axes, series, {value: row for row, value in enumerate(values)})
        axes.set(xlabel=unit, ylabel=field, xlim=(0, top))
        axes.xaxis.set_major_formatter(formatter)
    return _finished(axes, columns if legend else 0)


def _look(number: int, name: str) -> dict[str, Any]:
    return {"color": _COLOURS[number], "marker": _MARKERS[number], "label": name, "clip_on": False}


def _lines(
    axes: Axes, series: Mapping[str, Sequence[_Estimate]], places: Mapping[str, Any]
) -> None:
    for number, (name, points) in enumerate(series.items()):
        values, middles, lows, highs = zip(
            *sorted(points, key=lambda p: places[p.value]), strict=True
        )
        x = np.array([places[value] for value in values])
        axes.fill_between(x, lows, highs, color=_COLOURS[number], alpha=0.16, linewidth=0)
        every = 1 if len(x) <= _MOST_MARKED else 0.1
        axes.plot(x, middles, markevery=every, **_look(number, name))
    if all(isinstance(place, float) and place.is_integer() for place in places.values()):
        axes.xaxis.set_major_locator(ticker.MaxNLocator(10, integer=True, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")


def _whiskers(
    axes: Axes, series: Mapping[str, Sequence[_Estimate]], rows: Mapping[str, int]
) -> None:
    for number, (name, points) in enumerate(series.items()):
        shift = (number - (len(series) - 1) / 2) * 0.7 / len(series)
        y = [rows[point.value] + shift for point in points]
        _, middles, lows, highs = zip(*points, strict=True)
        axes.hlines(y, lows, highs, color=_COLOURS[number])
        axes.plot(middles, y, linestyle="", **_look(number, name))
    if len(series) > 1:
        axes.set_yticks(np.arange(len(rows) - 1) + 0.5, minor=True)
        axes.tick_params(axis="y", which="minor", length=0)
        axes.grid(axis="y", which="minor")


def _rows(names: Sequence[str], height: float, more: float = 0) -> Axes:
    """Make axes with a named row for each item, from the top down."""
    if len(names) > _MOST_ROWS:
        raise InputError(f"A plot has room for {_MOST_ROWS} rows, not {len(names):,}. Set k.")
    axes = PrintFigure((_WIDTH, 0.9 + more + height * len(names))).add_subplot()
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0, pad=6)
    axes.xaxis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.grid(axis="x")
    return axes


def _margin(axes: Axes, heading: str, numbers: Sequence[str]) -> None:
    """Print a column of numbers to the right of the rows."""
    beside = axes.secondary_yaxis("right")
    beside.set_ticks(range(len(numbers)), numbers)
    beside.tick_params(length=0, pad=8, labelcolor="0.3")
    beside.spines["right"].set_visible(False)
    place: dict[str, Any] = {
        "xycoords": "axes fraction",
        "xytext": (30, 4),
        "textcoords": "offset points",
    }
    axes.annotate(heading, (1, 1), ha="right", color="0.3", **place)


def _finished(axes: Axes, legend_columns: int) -> Figure:
    figure = axes.figure
    assert isinstance(figure, Figure)
    if legend_columns:
        # Given by hand, since Matplotlib would drop a label that starts with an underscore.
        names = [str(line.get_label()) for line in axes.lines]
        figure.legend(axes.lines, names, loc="outside lower center", ncols=legend_columns)
    return figure


def differences(rows: Sequence[Difference], sides: Sequence[str]) -> Figure:
    """Join each item's two rates. What the first side has more of comes first."""
    ordered = sorted(
        rows, key=lambda row: (row.per_million_a < row.per_million_b, -row.log_likelihood)
    )
    axes = _rows([label(row.item) for row in ordered], _LINE, 2 * _LINE)
    both = [row.per_million_a for row in ordered], [row.per_million_b for row in ordered]
    axes.hlines(range(len(rows)), *both, color="0.65")
    for number, (name, rate) in enumerate(zip(sides, both, strict=True)):
        look = _look(number, label(name, 45))
        look["markerfacecolor"] = "white" if number else look["color"]
        axes.plot(rate, range(len(rows)), linestyle="", markersize=5, zorder=4 - number, **look)
    axes.set(xlabel="Uses per million words", xlim=(0, None))
    axes.xaxis.set_major_formatter(_THOUSANDS)
    _margin(axes, "Log-likelihood", [f"{row.log_likelihood:,.1f}" for row in ordered])
    return _finished(axes, 2)


def collocates(rows: Sequence[Collocate], measure: str) -> Figure:
    """Draw dots, not bars, since logDice has no natural zero."""
    if measure not in _MEASURES:
        raise InputError(f"The measure is one of {', '.join(_MEASURES)}.")
    axes = _rows([label(row.synset) for row in rows], _LINE, _LINE)
    scores = [getattr(row, measure) for row in rows]
    axes.plot(scores, range(len(rows)), linestyle="", markersize=5, **_look(0, ""))
    axes.grid(axis="y", linestyle=":", color="0.8")
    axes.set(xlabel=_MEASURES[measure], xlim=(None if measure == "log_dice" else 0, None))
    _margin(axes, "Sentences", [f"{row.count:,}" for row in rows])
    return _finished(axes, 0)
