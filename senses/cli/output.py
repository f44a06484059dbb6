"""Results go to standard output, and progress and notices to standard error."""

import io
import logging
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from senses.runtime.progress import Progress, ProgressLines

# Escape sequences, and the marks that reverse text, would let a document rewrite the terminal.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    return _UNSAFE.sub("\ufffd", text)


class HarmlessOutput(io.BytesIO):
    """Takes UTF-8 that is meant for a file, and shows it on the terminal."""

    def write(self, data: Any, /) -> int:
        sys.stdout.write(harmless(bytes(data).decode(errors="replace")))
        return len(data)


def say(message: str) -> None:
    print(harmless(message), file=sys.stderr, flush=True)


class ErrorStreamHandler(logging.Handler):
    """Looks up standard error at each record, since a progress bar redirects it."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def plain(value: Any) -> Any:
    """Turn named tuples and dataclasses into dictionaries, leaving out what their repr does."""
    import dataclasses

    if dataclasses.is_dataclass(value):
        return {
            field.name: plain(getattr(value, field.name))
            for field in dataclasses.fields(value)
            if field.repr
        }
    if hasattr(value, "_asdict"):
        return value._asdict()
    return [plain(item) for item in value] if isinstance(value, list) else value


def print_json(value: Any) -> None:
    import json

    print(json.dumps(plain(value), default=lambda moment: moment.isoformat()))


def cell(value: Any) -> str:
    match value:
        case None:
            return "-"
        case float():
            return f"{value:.3f}" if abs(value) < 1e9 else f"{value:.0e}"
        case tuple():
            return " to ".join(map(cell, value))
    return harmless(re.sub(r"\s", " ", str(value)))


def print_table(
    rows: Sequence[Any], columns: str, *, as_json: bool = False, right: str = ""
) -> None:
    """Print the named fields of each row or, as JSON, all of them. Numbers align to the right."""
    if as_json:
        return print_json(list(rows))
    if not rows:
        return say("Nothing found.")
    names, records = columns.split(), plain(list(rows))
    table = [names, *([cell(record[name]) for name in names] for record in records)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    aligners = [
        str.rjust
        if name == right or any(isinstance(record[name], int | float) for record in records)
        else str.ljust
        for name in names
    ]
    for line in table:
        parts = zip(aligners, line, widths, strict=True)
        print("  ".join(align(text, width) for align, text, width in parts).rstrip())
    return None


@contextmanager
def progress_display() -> Iterator[Progress]:
    with ExitStack() as stack:
        yield _Bars(stack) if sys.stderr.isatty() else ProgressLines(say)


class _Bars:
    """One bar, which starts when there is something to report."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack, self._stage = stack, ""
        self._bars: Any = None

    def __call__(self, stage: str, done: float, total: float | None) -> None:
        if self._bars is None:
            from rich import console, progress

            columns = (*progress.Progress.get_default_columns(), progress.TimeElapsedColumn())
            bars = progress.Progress(
                *columns,
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._bars = self._stack.enter_context(bars)
        if stage != self._stage:
            for task in self._bars.task_ids:
                self._bars.remove_task(task)
            self._stage = stage
            self._bars.add_task(stage, total=total)
        label = f"{stage}: {done:,}" if done and not total else stage
        self._bars.update(self._bars.task_ids[0], completed=done, total=total, description=label)
