"""Telling which stored document an arriving one is, and naming it if it is new.

A document is its source and its key: what that source calls it, with `#2` for a second of one
name. It is stored under its key or, if another source's document has that name, as `source#key`.
"""

import logging
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, count, takewhile
from operator import attrgetter
from typing import NamedTuple

import xxhash

from senses.annotations.metadata import to_json
from senses.corpus.documents import Document
from senses.jobs.contents import Entry, Source, Stored

log = logging.getLogger(__name__)

_PLAIN_SEED = xxhash.xxh3_64_intdigest(b"{}")
_REPEATED = re.compile(r"(?s)(.*)#\d+")


class Opening(NamedTuple):
    """Stands before a source's documents in the stream."""

    source: Source
    is_live: bool = False  # a name that comes again replaces its document
    only_adds: bool = False  # it may be something else in each run, so it replaces nothing stored


def encoded(document: Document) -> tuple[bytes, bytes]:
    """Return a document's metadata as JSON, and the digest that tells whether it has changed."""
    _, text, metadata, markup, _, _, senses = document
    extras = to_json(metadata) if metadata else b"{}"
    seed = xxhash.xxh3_64_intdigest(extras + markup.encode()) if metadata or markup else _PLAIN_SEED
    digest = xxhash.xxh3_128_digest(text.encode(), seed)
    return extras, digest if senses is None else xxhash.xxh3_128_digest(digest + senses)


def given_name(document: Document, digest: bytes) -> str:
    """Return a document's own name or, if it has none, one that follows from its content."""
    return document.name or f"{document.file or 'text'}:{digest[:8].hex()}"


class Register:
    """A job's documents, and those that this run has met."""

    def __init__(self, stored: Mapping[str, Stored], has_left: Callable[[Stored], bool]) -> None:
        self._stored, self._has_left = stored, has_left
        self._by_key: dict[tuple[int, str], Stored] = {}
        self._repeats: dict[tuple[int, str, bytes], list[str]] = defaultdict(list)
        for document in (d for name, d in stored.items() if "#" in name):  # as a renamed one has
            key = document.key or document.name
            self._by_key[document.source, key] = document
            if match := _REPEATED.fullmatch(key):
                self._repeats[document.source, match[1], document.digest].append(key)
        self.places = {d.id: d.place for d in stored.values() if d.place is not None}
        """By id, the stored documents that don't stand where their ids would put them."""
        ids = map(attrgetter("id"), stored.values())
        self._next_id = math.floor(max(chain([0], ids, self.places.values()))) + 1
        self.seen: dict[str, int] = {}
        """The names and ids of this run's documents, in the order of reading."""
        self.starts: list[tuple[int, int]] = []
        """Each source, and where its documents begin in `seen`."""
        self.moved: dict[int, int] = {}
        """The new source of each document that went, unchanged, from one file to another."""
        self.renamed = 0
        self._opening, self._source, self._first_id = Opening(Source(0, "", "", "")), 0, 0
        self._uses: dict[str, int] = {}  # of this source's keys, but for those that `seen` shows
        self._latest: dict[str, Stored] = {}

    def open(self, opening: Opening) -> None:
        self._opening, self._source, self._first_id = opening, opening.source.id, self._next_id
        self._uses, self._latest = {}, {}
        self.starts.append((self._source, len(self.seen)))

    def own(self, source: int, key: str) -> Stored | None:
        """Return the stored document that a source calls `key`."""
        found = self._stored.get(key)
        if found and found.source == source and found.key is None:
            return found
        return self._by_key.get((source, key))

    def names_of(self, source: int, given: str) -> Iterator[str]:
        """Yield the names of the stored documents that a source calls `given`."""
        keys = chain([given], (f"{given}#{number}" for number in count(2)))
        found = (self.own(source, key) for key in keys)
        return (document.name for document in takewhile(bool, found) if document)

    def enter(self, given: str, digest: bytes, *, is_id: bool) -> tuple[Entry, bytes | None]:
        """Return a document as it is to be stored, and the digest that it had, if it isn't new."""
        # Nearly every document is in its first run, or unchanged, under a name of its own.
        if given not in self.seen and not (is_id and self._opening.is_live):
            if not self._stored:
                self.seen[given] = id = self._next_id
                self._next_id += 1
                return (given, id, digest, self._source, None, None), None
            found = self._stored.get(given)
            if found and found[2:5] == (digest, self._source, None):
                self.seen[given] = found.id
                return found, digest
        document, before = self._enter_any(given, digest, is_id=is_id)
        return document[:], before

    def _enter_any(self, given: str, digest: bytes, *, is_id: bool) -> tuple[Stored, bytes | None]:
        opening, source = self._opening, self._source
        if not (before := self._latest.get(given)):
            key = self._free_key(given)
            if self._stored:
                key, before = self._find(given, key, digest)
            self._uses[key] = 1
        if before:
            document = before if before.digest == digest else before._replace(digest=digest)
        else:
            is_taken = key in self.seen or key in self._stored
            name = self._free_name(key) if is_taken else key
            document = Stored(name, self._next_id, digest, source, key if is_taken else None, None)
            self._next_id += 1
            if is_id and name != given:
                self._note_renaming(given, name)
        self.seen[document.name] = document.id
        if is_id and opening.is_live:
            self._latest[given] = document
        return document, before.digest if before else None

    def _is_used(self, key: str) -> bool:
        """Tell whether this source has given a key already."""
        if key in self._uses or self.seen.get(key, -1) >= self._first_id:
            return True
        found = self.own(self._source, key) if key in self.seen else None
        return found is not None and found.name == key

    def _free_key(self, given: str) -> str:
        key = given
        while self._is_used(key):
            self._uses[given] = self._uses.get(given, 1) + 1
            key = f"{given}#{self._uses[given]}"
        return key

    def _find(self, given: str, key: str, digest: bytes) -> tuple[str, Stored | None]:
        source = self._source
        found = self.own(source, key)
        if found and found.digest == digest:
            return key, found
        # Of several documents with one name, each is known by its content, whichever of them fail.
        alike = self._repeats.get((source, given, digest), [])
        while alike:
            if not self._is_used(other := alike.pop()):
                return other, self.own(source, other)
        if found and self._opening.only_adds:
            while self.own(source, key):
                self._uses.setdefault(key, 1)
                key = self._free_key(given)
            return key, None
        if not found and (holder := self._stored.get(key)) and self._has_come(holder, digest):
            self.moved[holder.id] = source
            return key, holder._replace(source=source)
        return key, found

    def _has_come(self, holder: Stored, digest: bytes) -> bool:
        is_same = holder.digest == digest and holder.key is None and holder.name not in self.seen
        return is_same and bool(self._opening.source.root) and self._has_left(holder)

    def _free_name(self, key: str) -> str:
        wanted = name = f"{self._opening.source.name or 'documents'}#{key}"
        number = 1
        while name in self.seen or name in self._stored:
            number += 1
            name = f"{wanted}#{number}"
        return name

    def _note_renaming(self, given: str, name: str) -> None:
        self.renamed += 1
        if self.renamed == 1:
            log.warning("Two documents are named %r; the later one is stored as %r.", given, name)
