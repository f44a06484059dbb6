"""Checks of what callers pass to `Store`. Each returns the plain value, or raises `InputError`.

NumPy's numbers and strings, and any iterable in place of a list, are taken for what they stand for.
"""

import math
import os
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from senses.errors import InputError

if TYPE_CHECKING:
    from pgvector import HalfVector

_LARGEST_COUNT = 2**31 - 1  # SQL's integer; no query has more rows
LONGEST_CONTEXT = 10_000  # characters; senses._content_words holds SQL to the same


def _refusal(name: str, wanted: str, value: object) -> InputError:
    # Only a number is quoted: any other value may be huge, or private.
    given = value if value is None or isinstance(value, Real) else type(value).__name__
    return InputError(f"`{name}` must be {wanted}, not {given}.")


def text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise _refusal(name, "text", value)
    return value


def optional_text(value: object, name: str) -> str | None:
    return None if value is None else text(value, name)


def named_texts(**values: object) -> dict[str, str]:
    return {name: text(value, name) for name, value in values.items()}


def context(value: object, name: str) -> str | None:
    """Check a text that is read to choose a word's sense."""
    if (given := optional_text(value, name)) and len(given) > LONGEST_CONTEXT:
        raise InputError(
            f"A context or a query has at most {LONGEST_CONTEXT:,} characters, and `{name}` has "
            f"{len(given):,}. Give a sentence or a paragraph."
        )
    return given


def listed(values: object, name: str) -> list[Any]:
    """Refuse a lone string, whose letters would pass for the items."""
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise _refusal(name, "a list or another iterable", values)
    return list(values)


def texts(values: object, name: str) -> list[str]:
    items = listed(values, name)
    for place, item in enumerate(items):
        if not isinstance(item, str):
            raise _refusal(f"{name}[{place}]", "text", item)
    return items


def rows(values: object, name: str, widths: range = range(2, 3)) -> list[Any]:
    """Check that each item is a row of one of some widths; by default, a pair."""
    items = listed(values, name)
    for place, item in enumerate(items):
        if not isinstance(item, tuple):
            items[place] = item = listed(item, f"{name}[{place}]")
        if len(item) not in widths:
            raise InputError(f"`{name}[{place}]` must be a pair, but it has {len(item)} items.")
    return items


def whole(value: object, name: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise _refusal(name, "a whole number", value)
    return int(value)


def count(value: object, name: str, least: int = 0) -> int:
    if (given := whole(value, name)) < least:
        raise _refusal(name, f"{least} or more", value)
    return min(given, _LARGEST_COUNT)


def optional_count(value: object, name: str, least: int = 0) -> int | None:
    return None if value is None else count(value, name, least)


def number(value: object, name: str) -> float:
    if not isinstance(value, Real) or math.isnan(value):
        raise _refusal(name, "a number", value)
    return float(value)


def vector(values: object, name: str) -> "HalfVector":
    from pgvector import HalfVector

    try:
        return HalfVector(list(map(float, listed(values, name))))
    except TypeError, ValueError, OverflowError:
        raise InputError(f"`{name}` must be one row of numbers, each within ±65,504.") from None


def known(options: Iterable[str], names: Collection[str]) -> None:
    """Refuse a misspelt option, which `**options` would pass over."""
    for option in options:
        if option not in names:
            raise InputError(f"There is no option `{option}`. The options are {', '.join(names)}.")


def path(value: object, name: str) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise _refusal(name, "a path", value)
    return Path(value)
