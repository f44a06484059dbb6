"""What readers yield."""

from collections.abc import Mapping
from typing import Any, NamedTuple

LONGEST_DOCUMENT = 200_000_000  # characters


class Document(NamedTuple):
    """A text to annotate. Its name identifies it within a job.

    >>> Document("note-1", "The bank was closed.", {"year": 2024}).name
    'note-1'
    """

    name: str
    text: str
    metadata: Mapping[str, Any] | None = None
    markup: str = ""  # "html", "markdown" or "wikitext": what to strip from the text
    file: str = ""
    line: int | None = None
    senses: bytes | None = None  # of imported text: start, end and sense of each word, as int32


class Failure(NamedTuple):
    """A file or a record that couldn't be read."""

    file: str
    line: int | None
    cause: str


class BadRecord(NamedTuple):
    """A failure that is confined to the record of this name; without a name, it may be any."""

    name: str
    failure: Failure


class ReadOptions(NamedTuple):
    format: str | None = None
    encoding: str | None = None
    text_field: str | None = None
    id_field: str | None = None


class UnreadableError(Exception):
    """The rest of a file can't be read."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


def check_length(length: int, line: int | None = None) -> None:
    if length > LONGEST_DOCUMENT:
        raise UnreadableError(f"a document may have {LONGEST_DOCUMENT:,} characters at most", line)
