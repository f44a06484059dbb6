"""The look of a figure, which suits print and leaves the user's own Matplotlib settings alone."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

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
_lock = threading.RLock()  # Matplotlib's settings are global


@contextmanager
def styled() -> Iterator[None]:
    with _lock, matplotlib.style.context(["default", _STYLE]):
        yield


class PrintFigure(Figure):
    """Keeps its fonts and its resolution when the user saves it."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with styled():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        """Show in a notebook, which by itself draws figures only once pyplot has made one."""
        self.savefig(image := io.BytesIO(), format="png", dpi=110)
        return image.getvalue()
