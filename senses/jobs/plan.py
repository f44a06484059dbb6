"""From a stream of documents to batches of those that are new or have changed."""

import queue
import re
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from senses.annotations.metadata import valid_unicode
from senses.corpus.documents import LONGEST_DOCUMENT, BadRecord, Document, Failure
from senses.corpus.markup import MARKUPS
from senses.jobs.contents import Entry, Stored
from senses.jobs.naming import Opening, Register, encoded, given_name
from senses.jobs.sources import Item
from senses.wsd.sections import SECTION

_LONGEST_NAME = 500
_DOCUMENT_COST = 100  # what a document's own rows cost, in characters
_LINGER = 0.25  # seconds that a live stream's document waits for company
_MOST_FAILURES = 1000  # in a batch
_ESCAPED_NUL = re.compile(rb"(\\\\)|\\u0000")


@dataclass
class Batch:
    """Documents as parallel lists, which pickle quickly."""

    entries: list[Entry] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    markups: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    metadata: list[bytes] = field(default_factory=list)
    senses: list[bytes] = field(default_factory=list)  # if imported
    replaces: list[int] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    size: int = 0
    is_huge: bool = False  # it is one document, to be spread over the workers
    must_follow: bool = False  # it replaces what an earlier batch may still be writing

    def add(self, entry: Entry, text: str, markup: str, file: str, metadata: bytes) -> None:
        self.entries.append(entry)
        self.texts.append(text)
        self.markups.append(markup)
        self.files.append(file)
        self.metadata.append(metadata)
        self.size += len(text) + len(metadata) + _DOCUMENT_COST

    def column(self, name: str) -> list[Any]:
        """Return one field of `Stored` for every document."""
        return list(map(itemgetter(Stored._fields.index(name)), self.entries))

    def keep_latest(self) -> None:
        """Of a document that a live stream gave several times, keep the last version."""
        self.keep(list({id: row for row, id in enumerate(self.column("id"))}.values()))

    def keep(self, rows: Sequence[int]) -> None:
        columns: list[list[Any]] = [
            self.entries,
            self.texts,
            self.markups,
            self.files,
            self.metadata,
        ]
        for column in filter(None, [*columns, self.senses]):
            column[:] = [column[row] for row in rows]


def huge_size(batch_size: int) -> int:
    """Return the length above which a document is a batch of its own."""
    return max(batch_size, SECTION)


class Planner:
    def __init__(
        self, register: Register, batch_size: int, outdated: set[int] | None = None
    ) -> None:
        self._outdated = set() if outdated is None else outdated  # ids to redo, though unchanged
        self._register, self._batch_size = register, batch_size
        self._huge = huge_size(batch_size)
        self.opened: list[Opening] = []
        self.broken: set[int] = set()
        """The sources that weren't read whole."""
        self.spared: set[str] = set()
        """The stored documents whose records are still there, but failed."""
        self.added = self.replaced = self.unchanged = self.failures = 0

    def batches(self, items: Iterable[Item], *, live: bool) -> Iterator[Batch | None]:
        """Yield batches and, while a live stream is idle, None."""
        batch, due = Batch(), 0.0
        for item in _with_ticks(items) if live else items:
            if isinstance(item, Document):
                if len(item.text) > self._huge and batch.size:
                    yield batch
                    batch = Batch()
                self._add(batch, item)
            elif isinstance(item, Opening):
                self.opened.append(item)
                self._register.open(item)
            elif item is None:
                yield None
            else:
                self._fail(batch, item)
            if live and batch.size and not due:
                due = time.monotonic() + _LINGER
            if batch.size >= self._batch_size or batch.is_huge or (due and due < time.monotonic()):
                yield batch
                batch, due = Batch(), 0.0
        if batch.size:
            yield batch

    def _fail(self, batch: Batch, item: Failure | BadRecord) -> None:
        name, failure = item if isinstance(item, BadRecord) else ("", item)
        self.failures += 1
        batch.failures.append(failure)
        batch.size += self._batch_size // _MOST_FAILURES
        for opening in self.opened[-1:]:
            if not name:
                self.broken.add(opening.source.id)
            else:
                self.spared.update(self._register.names_of(opening.source.id, name))

    def _add(self, batch: Batch, document: Document) -> None:
        name, text, metadata, markup, file, line, senses = document
        if cause := objection(name, text, markup):
            return self._fail(batch, Failure(file or name[:100], line, cause))
        try:
            name.encode()
            extras, digest = encoded(document)
        except UnicodeError:
            mended = document._replace(name=valid_unicode(name), text=valid_unicode(text))
            return self._add(batch, mended)
        except (TypeError, RecursionError) as error:
            cause = f"its other fields can't be stored: {error}"
            return self._fail(batch, BadRecord(name, Failure(file or name, line, cause)))
        given = name or given_name(document, digest)
        entry, before = self._register.enter(given, digest, is_id=name != "")
        if before == digest and entry[1] not in self._outdated:
            self.unchanged += 1
            return None
        if before:
            self.replaced += 1
            self._outdated.discard(entry[1])
            batch.replaces.append(entry[1])
            batch.must_follow = batch.must_follow or self.opened[-1].is_live
        else:
            self.added += 1
        if metadata and b"\\u0000" in extras:
            extras = _ESCAPED_NUL.sub(lambda match: match[1] or rb"\ufffd", extras)
        batch.add(entry, text, markup, file, extras)
        if senses is not None:
            batch.senses.append(senses)
        batch.is_huge = len(text) > self._huge
        return None


def objection(name: str, text: str, markup: str = "") -> str | None:
    """Say why a document can't be stored, if its name, its length or its markup tells."""
    if len(text) > LONGEST_DOCUMENT:
        return f"a document may have {LONGEST_DOCUMENT:,} characters at most"
    if markup not in MARKUPS:
        return f"there is no markup {markup!r}"
    if len(name) > _LONGEST_NAME or "\0" in name:
        return f"a name may have {_LONGEST_NAME} characters at most, and no NUL"
    return None


def _with_ticks(items: Iterable[Item]) -> Iterator[Item | None]:
    """Read in a thread, so that a pause in the stream can't hold back what has arrived."""
    arrived: queue.Queue[Item | BaseException] = queue.Queue(256)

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
