"""The bit fields of an annotation's detail, read from the SQL function that defines them."""

import re
from collections.abc import Iterable
from importlib import resources
from typing import NamedTuple

import numpy as np

from senses.runtime.arrays import Array

_ARRAY_HEADER = 20  # bytes, in array_send's output


class Fields(NamedTuple):
    """A number for each field. The first four fields count from the start of the row."""

    start: int
    length: int
    token: int
    sentence: int
    member: int
    confidence: int  # in thousandths; all ones where there is none
    origin: int  # a place in ORIGINS


_DEFINITION = resources.files("senses.db").joinpath("sql", "10_annotations.sql").read_text("utf-8")
_FIELDS = re.findall(r"detail >> (\d+) & (\d+).* AS (\w+)", _DEFINITION)
SHIFTS = Fields(**{name: int(shift) for shift, _, name in _FIELDS})
MASKS = Fields(**{name: int(mask) for _, mask, name in _FIELDS})
ORIGINS = ("method", "pin", "correction")
METHOD, PIN, CORRECTION = range(len(ORIGINS))


def elements(arrays: Iterable[bytes | None], kind: str) -> Array:
    """Join what `array_send` made of some arrays of `kind`, which is ">i4" or ">i8"."""
    joined = b"".join((array or b"")[_ARRAY_HEADER:] for array in arrays)
    return np.frombuffer(joined, [("size", ">i4"), ("value", kind)])["value"].astype(np.int64)


def lengths(arrays: Iterable[bytes | None], kind: str) -> Array:
    """Count the elements of each of those arrays."""
    sizes = np.fromiter((len(array or b"") for array in arrays), np.int64)
    return np.asarray(np.maximum(sizes - _ARRAY_HEADER, 0) // (4 + np.dtype(kind).itemsize))
