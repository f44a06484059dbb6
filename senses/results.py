"""The rows that `Store` returns. Most mirror a view or a function of the same columns in SQL."""

from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple


class Annotation(NamedTuple):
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
    origin: str = "method"  # or "pin" or "correction"


class Alternative(NamedTuple):
    synset: str
    probability: float | None
    sense_key: str
    definition: str


if TYPE_CHECKING:

    class RankedAnnotation(Annotation):
        alternatives: list[Alternative]

else:  # a subclass of a named tuple can't add a field
    RankedAnnotation = NamedTuple(
        "RankedAnnotation",
        [*Annotation.__annotations__.items(), ("alternatives", list[Alternative])],
    )
    RankedAnnotation.__doc__ = "An `Annotation` with its likeliest senses, the chosen one first."


class WordSense(NamedTuple):
    synset: str
    lemma: str
    pos: str
    sense_key: str | None  # a word of another language has none
    rank: int
    tag_count: int
    definition: str
    examples: list[str]


class Relative(NamedTuple):
    synset: str
    distance: int
    depth: int


class Neighbour(NamedTuple):
    synset: str
    score: float
    definition: str


class WordNeighbour(NamedTuple):
    word: str
    score: float


class QuerySense(NamedTuple):
    place: int
    word: str
    synset: str
    rank: int
    score: float
    definition: str


class Member(NamedTuple):
    member: str
    step: int
    synset: str | None
    has_vector: bool


class Explanation(NamedTuple):
    """`from_vectors` and `from_taxonomy` add up to the two synsets' `hybrid` score."""

    synset_a: str
    synset_b: str
    lcs: str | None
    path_a: list[str]
    path_b: list[str]
    cosine: float | None
    lin: float | None
    from_vectors: float | None
    from_taxonomy: float | None


class ConcordanceLine(NamedTuple):
    job: str
    document: str
    start_char: int
    end_char: int
    before: str
    word: str
    after: str
    confidence: float | None
    synset: str
    origin: str


class FoundDocument(NamedTuple):
    job: str
    document: str
    score: float
    hits: int
    snippet: str


class Passage(NamedTuple):
    job: str
    document: str
    start_char: int
    end_char: int
    words: list[str]  # those that were asked for
    synsets: list[str]  # one a word
    text: str


class SimilarDocument(NamedTuple):
    job: str
    document: str
    score: float


class Difference(NamedTuple):
    item: str
    count_a: int
    count_b: int
    per_million_a: float
    per_million_b: float
    log_likelihood: float
    definition: str | None  # a lexname has none


class Collocate(NamedTuple):
    synset: str
    count: int  # type: ignore[assignment]  # sentences that have both
    log_dice: float
    log_likelihood: float
    nearby: int  # its uses in those sentences
    expected: float  # how many of those chance would give
    uses: int  # in all sentences
    definition: str


class TrendPoint(NamedTuple):
    """`low` and `high` bound `per_million` with 95% confidence."""

    value: str
    count: int  # type: ignore[assignment]
    words: int
    per_million: float
    low: float
    high: float
    documents: int
    synset: str


class SenseShare(NamedTuple):
    """`low` and `high` bound `share` with 95% confidence."""

    value: str
    synset: str
    count: int  # type: ignore[assignment]
    total: int  # uses of the word
    share: float
    low: float
    high: float
    definition: str


class MetadataField(NamedTuple):
    field: str
    type: str
    documents: int
    distinct_values: int
    example: str


class Job(NamedTuple):
    name: str
    method: str
    state: str
    documents: int
    words: int
    annotations: int
    failures: int
    settings: dict[str, Any]
    corpus: list[str]
    created_at: datetime
    finished_at: datetime | None
    follows: str | None = None  # the table, and then how many of its changes wait to be applied
    pending: int | None = None
    lag: float | None = None  # seconds since the oldest of those


class JobFailure(NamedTuple):
    job: str
    file: str
    line: int | None
    cause: str


class VectorModel(NamedTuple):
    name: str
    kind: str
    dimensions: int
    synsets: int
    words: int
    word_senses: int
    origin: str
    settings: dict[str, Any]
    relation: str
    word_relation: str | None
    sense_relation: str | None
    indexed_words: int
    created_at: datetime


class Pair(NamedTuple):
    """Two words or synsets. In a context, `<b>` and `</b>` may mark which occurrence is meant."""

    a: str
    b: str
    context_a: str | None = None
    context_b: str | None = None
