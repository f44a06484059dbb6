"""Recognising a source that has moved: it is gone from its address, and its content is at another."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from senses.corpus.documents import Document
from senses.corpus.files import File
from senses.jobs.contents import Source, Stored
from senses.jobs.naming import encoded, given_name

SAMPLE = 200  # documents
_FILES_SAMPLED = 20
# Of the documents that have the same names. An update changes some; another corpus shares a README.
_LEAST_UNCHANGED = 1 / 3

Look = Callable[[File], Iterable[object]]


def is_gone(source: Source) -> bool:
    """Tell whether a file is certainly no longer at its address. A query has none to be at."""
    if not source.address.startswith("/"):
        return True
    try:
        os.lstat(source.address)
    except FileNotFoundError, NotADirectoryError:
        return True
    except OSError:
        return False
    return False


class Likeness:
    """Compares arriving documents with the stored ones of some sources."""

    def __init__(self, sources: Iterable[Source], stored: Mapping[str, Stored]) -> None:
        self._digests: dict[int, dict[str, bytes]] = {source.id: {} for source in sources}
        self._holders: dict[tuple[str, bytes], int] = {}
        for document in stored.values():
            if document.source in self._digests:
                key = document.key or document.name
                self._digests[document.source][key] = document.digest
                self._holders[key, document.digest] = document.source

    def has_ids(self, source: Source) -> bool:
        """Tell whether a source names any document otherwise than after itself."""
        return any(not key.startswith(source.name) for key in self._digests[source.id])

    def matches(self, source: int, sample: Mapping[str, bytes]) -> list[bool]:
        """For each name that the source has too, tell whether the content is the same."""
        digests = self._digests[source]
        return [digests[key] == digest for key, digest in sample.items() if key in digests]

    def origin(self, sample: Mapping[str, bytes]) -> int | None:
        """Return the source that some documents are from, if any."""
        sources = dict.fromkeys(filter(None, map(self._holders.get, sample.items())))
        return next((s for s in sources if are_alike(self.matches(s, sample))), None)


def are_alike(matches: Sequence[bool]) -> bool:
    return any(matches) and sum(matches) >= _LEAST_UNCHANGED * len(matches)


def sample_of(items: Iterable[object], size: int = SAMPLE) -> dict[str, bytes]:
    """Return the names and digests of the first documents."""
    sample = {}
    for item in islice(items, size):
        if isinstance(item, Document):
            try:
                digest = encoded(item)[1]
            except TypeError, RecursionError, UnicodeError:  # the run deals with it
                continue
            sample[given_name(item, digest)] = digest
    return sample


def below(file: File | Source) -> str:
    return file.address.removeprefix(file.root)


def moved_folders(
    gone: Sequence[Source], new: Sequence[File], likeness: Likeness, look: Look
) -> dict[str, str]:
    """Map old roots to new ones, where files at the same paths below them have the same content."""
    by_path, pairs = defaultdict(list), defaultdict(list)
    for source in gone:
        by_path[below(source)].append(source)
    for file in new:
        for source in by_path.get(below(file), [])[:_FILES_SAMPLED]:
            pairs[source.root, file.root].append((source, file))
    moved: dict[str, str] = {}
    for (old, root), both in pairs.items():
        matches = []
        for source, file in both[:: len(both) // _FILES_SAMPLED + 1] if old not in moved else []:
            sample = sample_of(look(file._replace(name=source.name)))
            matches += likeness.matches(source.id, sample)
        if are_alike(matches):
            moved[old] = root
    return moved


def renamed_files(
    gone: Sequence[Source], new: Sequence[File], likeness: Likeness, look: Look
) -> Iterator[tuple[int, File]]:
    """Pair sources with new files that hold their records. Only ids outlast a file's name."""
    left = {source.id for source in gone if likeness.has_ids(source)}
    for file in new:
        if left and (origin := likeness.origin(sample_of(look(file)))) and origin in left:
            left.remove(origin)
            yield origin, file
