"""How long tasks report on themselves."""

import time
from collections.abc import Callable

Progress = Callable[[str, float, float | None], None]
"""Called with a stage's name, the work done so far, and the total where it is known."""
_QUIET_SECONDS = 10


def silent(stage: str, done: float, total: float | None) -> None:
    """Report nothing."""


class ProgressLines:
    """Reports progress in a notebook or a log: a line a stage, and another every ten seconds."""

    def __init__(self, write: Callable[[str], object] = print) -> None:
        self._write = write
        self._stage, self._time = "", 0.0
        self._first = (0.0, 0.0)  # the time and the work done, at the stage's first report

    def __call__(self, stage: str, done: float, total: float | None) -> None:
        now = time.monotonic()
        if stage != self._stage:
            self._stage, self._first = stage, (now, done)
        elif now < self._time + _QUIET_SECONDS:
            return
        self._time = now
        line = f"{stage}: {done / total:.0%}" if total else f"{stage}: {done:,}" if done else stage
        began, done_before = self._first
        if total and done_before < done < total:
            line += (
                f", about {duration((now - began) * (total - done) / (done - done_before))} left"
            )
        self._write(line)


def duration(seconds: float) -> str:
    """Round an estimate, as in "40 s" and "3 minutes"."""
    return f"{max(round(seconds / 5), 1) * 5} s" if seconds < 120 else f"{seconds / 60:.0f} minutes"
