"""Checks of what callers pass to `Store`. Each returns the plain value, or raises `InputError`.

NumPy's numbers and strings, and any iterable in place of a list, are taken for what they stand for.
"""

import math
import os
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from senses.errors import InputError

_LARGEST_COUNT = 2**31 - 1  # SQL's integer; no query has more rows


def _refusal(name: str, wanted: str, value: object) -> InputError:
    # Only a number is quoted: any other value may be huge, or private.
    given = value if value is None or isinstance(value, Real) else type(value).__name__
    return InputError(f"`{name}` must be {wanted}, not {given}.")


def text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise _refusal(name, "a string", value)
    return value


def optional_text(value: object, name: str) -> str | None:
    return None if value is None else text(value, name)


def listed(values: object, name: str) -> list[Any]:
    """Refuse a lone string, whose letters would pass for the items."""
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise _refusal(name, "a list or another iterable", values)
    return list(values)


def texts(values: object, name: str) -> list[str]:
    items = listed(values, name)
    for place, item in enumerate(items):
        if not isinstance(item, str):
            raise _refusal(f"{name}[{place}]", "a string", item)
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


def count(value: object, name: str, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise _refusal(name, f"a whole number, {least} or more", value)
    return min(int(value), _LARGEST_COUNT)


def optional_count(value: object, name: str, least: int = 0) -> int | None:
    return None if value is None else count(value, name, least)


def number(value: object, name: str) -> float:
    if not isinstance(value, Real) or math.isnan(value):
        raise _refusal(name, "a number", value)
    return float(value)


def path(value: object, name: str) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise _refusal(name, "a path", value)
    return Path(value)
