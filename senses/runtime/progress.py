"""How long tasks report on themselves."""

from collections.abc import Callable

Progress = Callable[[str, float, float | None], None]
"""Called with a stage's name, the work done so far, and the total where it is known."""


def silent(stage: str, done: float, total: float | None) -> None:
    """Report nothing."""
