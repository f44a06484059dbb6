"""What the methods of `Store` that concern lexicons return."""

from datetime import datetime
from typing import NamedTuple


class Lexicon(NamedTuple):
    name: str
    synsets: int
    senses: int
    words: int
    created_at: datetime


class OwnSense(NamedTuple):
    lexicon: str
    lemma: str
    pos: str
    synset: str
    definition: str
    hypernyms: list[str]
    examples: list[str]


class Addition(NamedTuple):
    """What one call of `add_lexicon` did."""

    name: str
    synsets: int
    senses: int
    unchanged: int  # rows that the store held already
    names: list[str]  # each row's synset, in the order of the rows


class UnknownWord(NamedTuple):
    word: str  # as it is first spelled
    count: int  # type: ignore[assignment]
    documents: int
    example: str
