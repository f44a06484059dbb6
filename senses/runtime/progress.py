"""How long tasks report on themselves."""

from collections.abc import Callable

Progress = Callable[[str, float, float | None], None]
"""Called with a stage's name, the work done so far, and the total where it is known."""


def silent(stage: str, done: float, total: float | None) -> None:
    """Report nothing."""


def duration(seconds: float) -> str:
    """Round an estimate, as in "40 s" and "3 minutes"."""
    return f"{max(round(seconds / 5), 1) * 5} s" if seconds < 120 else f"{seconds / 60:.0f} minutes"
