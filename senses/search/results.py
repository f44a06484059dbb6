"""What indexing and searching return."""

from typing import Any, NamedTuple, TypedDict


class IndexSummary(NamedTuple):
    job: str
    documents: int  # indexed in this run
    words: int
    passages: int  # in the whole index
    seconds: float


class SenseMatch(TypedDict):
    """A word of a passage whose sense is one of the query's, or lies below it."""

    word: str
    start_char: int  # in the document
    synset: str
    query_synset: str
    relation: str  # "same", "below", or "related" if a close sense of the word is either


class SearchResult(NamedTuple):
    """A document, with its best passage."""

    job: str
    document: str
    score: float
    snippet: str  # the passage: the document's text from start_char to end_char
    start_char: int
    end_char: int
    why: str  # the next two fields, in plain words
    words: list[str]  # the query's words that the passage holds, in any of their forms
    matches: list[SenseMatch]
    metadata: dict[str, Any]
