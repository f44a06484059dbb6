"""A document's other fields, as JSON that PostgreSQL accepts."""

import numbers
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import orjson

_SURROGATE = re.compile("[\ud800-\udfff]")
_MOST_DIGITS = 16_000  # PostgreSQL keeps 16,383 after the point


def valid_unicode(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)


def to_json(metadata: Mapping[str, Any]) -> bytes:
    """Write numbers of any kind as numbers, and whatever else JSON lacks as a string."""
    try:
        return orjson.dumps(metadata, _converted, orjson.OPT_NON_STR_KEYS)
    except TypeError:
        return orjson.dumps(_mended(metadata), _converted, orjson.OPT_NON_STR_KEYS)


def _converted(value: Any) -> Any:
    if isinstance(value, Decimal):
        if not value.is_finite():
            return None  # as for a float
        _, digits, exponent = value.as_tuple()
        fits = len(digits) + abs(int(exponent)) < _MOST_DIGITS
        return orjson.Fragment(str(value)) if fits else str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple) or getattr(value, "shape", None):
        return list(value)
    kind = getattr(getattr(value, "dtype", None), "kind", None)  # of a NumPy scalar
    if kind == "f":
        return float(str(value))  # a float32's 0.1 would become 0.10000000149
    if kind in ("b", "i", "u"):
        return value.item()
    return float(value) if isinstance(value, numbers.Real) and not kind else str(value)


def _mended(value: Any) -> Any:
    """Replace what orjson refuses without asking: long integers, lone surrogates and odd keys."""
    if isinstance(value, str):
        return valid_unicode(value)
    if isinstance(value, Mapping):
        return {valid_unicode(str(key)): _mended(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_mended(item) for item in value]
    return Decimal(value) if type(value) is int else value
