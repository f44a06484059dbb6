"""Choosing the chart for some rows, in a style that suits print, and saving it."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from senses import results
from senses.errors import InputError
from senses.plots import charts, format_of
from senses.plots.labels import label
from senses.runtime import folders

_STYLE: dict[str, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.edgecolor": "0.3",
    "axes.formatter.useoffset": False,
    "grid.color": "0.9",
    "legend.frameon": False,
    "lines.markersize": 4,
    "lines.linewidth": 1.3,
    "figure.constrained_layout.use": True,
    "date.converter": "concise",
    "savefig.dpi": 300,
    "text.parse_math": False,  # a dollar in a label is a dollar
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",  # text stays editable
    "svg.hashsalt": "senses",
}
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}  # so that a rerun changes nothing
_styling = threading.Lock()  # Matplotlib's settings are global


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
    with _styling, matplotlib.style.context(["default", _STYLE]):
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
            figure.axes[0].set_title(label(title, 200), loc="left", wrap=True)
        if file:
            with folders.replacing(file) as staging:
                figure.savefig(staging, format=format, metadata=_NO_DATE.get(format))
    return figure
