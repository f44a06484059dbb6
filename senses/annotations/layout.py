"""The bit fields of an annotation's detail, read from the SQL function that defines them."""

import re
from importlib import resources
from typing import NamedTuple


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
