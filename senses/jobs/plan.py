"""From a stream of documents to batches of those that are new or have changed."""

import logging
import queue
import re
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson
import xxhash

from senses.corpus.documents import LONGEST_DOCUMENT, Document, Failure
from senses.corpus.markup import MARKUPS
from senses.wsd.sections import SECTION

log = logging.getLogger(__name__)

_LONGEST_NAME = 500
_DOCUMENT_COST = 100  # what a document's own rows cost, in characters
_LINGER = 0.25  # seconds that a live stream's document waits for company
_MOST_FAILURES = 1000  # in a batch
_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPED_NUL = re.compile(rb"(\\\\)|\\u0000")


class Stored(NamedTuple):
    id: int
    digest: bytes


@dataclass
class Batch:
    """Documents as parallel lists, which pickle quickly. Their ids count up from `first_id`."""

    first_id: int
    names: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    markups: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    metadata: list[bytes] = field(default_factory=list)
    digests: list[bytes] = field(default_factory=list)
    senses: list[bytes] = field(default_factory=list)  # if imported
    replaces: list[int] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    size: int = 0
    is_huge: bool = False  # it is one document, to be spread over the workers


class Planner:
    def __init__(self, stored: Mapping[str, Stored], batch_size: int) -> None:
        self._stored, self._batch_size = stored, batch_size
        self._huge = max(batch_size, SECTION)
        self._next_id = max((document.id for document in stored.values()), default=0) + 1
        self.seen: dict[str, int] = {}
        """How many documents asked for each name."""
        self.failed_files: set[str] = set()
        self.unchanged = self.renamed = self.failures = 0

    def batches(self, items: Iterable[Document | Failure], *, live: bool) -> Iterator[Batch | None]:
        """Yield batches and, while a live stream is idle, None."""
        batch, due = Batch(self._next_id), 0.0
        for item in _with_ticks(items) if live else items:
            if isinstance(item, Document):
                if len(item.text) > self._huge and batch.size:
                    yield batch
                    batch = Batch(self._next_id)
                item = self._add(batch, item)
            elif item is None:
                yield None
            if item is not None:
                self.failures += 1
                self.failed_files.add(item.file)
                batch.failures.append(item)
                batch.size += self._batch_size // _MOST_FAILURES
            if live and batch.size and not due:
                due = time.monotonic() + _LINGER
            is_due = 0 < due < time.monotonic()
            if is_due or batch.size >= self._batch_size or batch.is_huge:
                yield batch
                batch, due = Batch(self._next_id), 0.0
        if batch.size:
            yield batch

    def _add(self, batch: Batch, document: Document) -> Failure | None:
        name, text, metadata, markup, file, line, senses = document
        if (
            len(text) > LONGEST_DOCUMENT
            or len(name) > _LONGEST_NAME
            or "\0" in name
            or markup not in MARKUPS
        ):
            return Failure(file or name[:100], line, _objection(document))
        try:
            extras = orjson.dumps(metadata, str, orjson.OPT_NON_STR_KEYS) if metadata else b"{}"
            digest = xxhash.xxh3_128_digest(
                text.encode(), xxhash.xxh3_64_intdigest(extras + markup.encode())
            )
            name.encode()
        except UnicodeError:
            name, text = (_SURROGATE.sub("\ufffd", part) for part in (name, text))
            return self._add(batch, document._replace(name=name, text=text))
        except TypeError as error:
            return Failure(file or ascii(name), line, f"its other fields can't be stored: {error}")
        if senses is not None:
            digest = xxhash.xxh3_128_digest(digest + senses)
        name = self._distinct(name or f"{file or 'text'}:{digest[:8].hex()}", is_given=bool(name))
        if stored := self._stored.get(name):
            if stored.digest == digest:
                self.unchanged += 1
                return None
            batch.replaces.append(stored.id)
        if b"\\u0000" in extras:
            extras = _ESCAPED_NUL.sub(lambda match: match[1] or rb"\ufffd", extras)
        batch.names.append(name)
        batch.texts.append(text)
        batch.markups.append(markup)
        batch.files.append(file)
        batch.metadata.append(extras)
        batch.digests.append(digest)
        if senses is not None:
            batch.senses.append(senses)
        batch.size += len(text) + len(extras) + _DOCUMENT_COST
        batch.is_huge = len(text) > self._huge
        self._next_id += 1
        return None

    def _distinct(self, wanted: str, *, is_given: bool) -> str:
        name = wanted
        while name in self.seen:
            self.seen[wanted] += 1
            name = f"{wanted}#{self.seen[wanted]}"
        self.seen[name] = 1
        if name != wanted and is_given:
            self.renamed += 1
            if self.renamed == 1:
                log.warning(
                    "Two documents are named %r; the later one is stored as %r.", wanted, name
                )
        return name


def _objection(document: Document) -> str:
    if len(document.text) > LONGEST_DOCUMENT:
        return f"a document may have {LONGEST_DOCUMENT:,} characters at most"
    if document.markup not in MARKUPS:
        return f"there is no markup {document.markup!r}"
    return f"a name may have {_LONGEST_NAME} characters at most, and no NUL"


def _with_ticks(items: Iterable[Document | Failure]) -> Iterator[Document | Failure | None]:
    """Read in a thread, so that a pause in the stream can't hold back what has arrived."""
    arrived: queue.Queue[Document | Failure | BaseException] = queue.Queue(256)

    def read() -> None:
        try:
            for item in items:
                arrived.put(item)
            arrived.put(StopIteration())
        except BaseException as error:
            arrived.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            item = arrived.get(timeout=_LINGER / 2)
        except queue.Empty:
            yield None
            continue
        if isinstance(item, StopIteration):
            return
        if isinstance(item, BaseException):
            raise item
        yield item
