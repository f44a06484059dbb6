"""Choosing the chart for some rows, and saving it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from senses import results
from senses.errors import InputError
from senses.plots import charts, format_of
from senses.plots.labels import label
from senses.plots.style import styled
from senses.runtime import folders

_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}  # so that a rerun changes nothing


def draw(
    rows: Sequence[Any],
    file: Path | None,
    *,
    title: str | None,
    by: str | None,
    sides: Sequence[str],
    measure: str,
) -> Figure:
    format = format_of(file) if file else ""
    if not rows:
        raise InputError("There are no rows, so there is nothing to plot.")
    with styled():
        match rows[0] if len(set(map(type, rows))) == 1 else None:
            case results.TrendPoint():
                figure = charts.rates(rows, by)
            case results.SenseShare():
                figure = charts.shares(rows, by)
            case results.Difference():
                figure = charts.differences(rows, sides)
            case results.Collocate():
                figure = charts.collocates(rows, measure)
            case _:
                raise InputError(
                    "A plot takes the rows of one of trend, sense_shares, compare and collocates."
                )
        if title:
            # Wrapping would read $…$ as mathematics whatever the style says, so dollars are escaped.
            escaped = label(title, 200).replace("$", r"\$")
            figure.axes[0].set_title(escaped, loc="left", wrap=True, parse_math=True)
        if file:
            with folders.replacing(file) as staging:
                figure.savefig(staging, format=format, metadata=_NO_DATE.get(format))
    return figure
