from typing import NamedTuple


class Alternative(NamedTuple):
    synset: str
    probability: float | None
    sense_key: str
    definition: str


class RankedAnnotation(NamedTuple):
    """An `Annotation` with the word's likeliest senses, the chosen one first."""

    sentence: int
    token_index: int
    start_char: int
    end_char: int
    word: str
    lemma: str
    pos: str
    synset: str
    sense_key: str
    confidence: float | None
    definition: str
    alternatives: list[Alternative]
