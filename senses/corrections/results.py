"""The rows that `Store` returns about corrections."""

from datetime import datetime
from typing import NamedTuple


class Correction(NamedTuple):
    """A row of the view `corrections`. A pin has no document, span or context."""

    id: int
    job: str
    kind: str  # "correction" or "pin"
    document: str | None
    start_char: int | None
    end_char: int | None
    word: str
    synset: str | None  # None for no sense
    replaced: str | None  # what the method chose
    state: str  # "applied" or "lost"
    before: str | None
    after: str | None
    created_at: datetime


class Pin(NamedTuple):
    id: int
    job: str
    word: str
    synset: str | None
    uses: int  # that it decides now


class UnsureUse(NamedTuple):
    job: str
    document: str
    start_char: int
    end_char: int
    before: str
    word: str
    after: str
    lemma: str
    synset: str
    confidence: float
