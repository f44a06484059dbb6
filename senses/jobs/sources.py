"""Matching a corpus's files, query or stream with a job's sources, and what each may prune."""

import fnmatch
import functools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from senses.corpus.documents import BadRecord, Document, Failure
from senses.corpus.files import File, Files
from senses.jobs import moves
from senses.jobs.contents import Source, Stored
from senses.jobs.corpora import Corpus
from senses.jobs.naming import Opening

Item = Opening | Document | Failure | BadRecord
_KEPT = "is empty, so its stored documents weren't pruned"


class Sources:
    """A job's sources, brought up to date with one run's corpus."""

    def __init__(
        self,
        corpus: Corpus,
        known: Sequence[Source],
        stored: Mapping[str, Stored],
        *,
        is_named: bool,
    ) -> None:
        self.all = {source.id: source for source in known}
        self._stored, self._is_named, self._is_live = stored, is_named, corpus.is_live
        self._next_id = max(self.all, default=0) + 1
        self._files = corpus.items if isinstance(corpus.items, Files) else None
        self._listed: dict[str, File] = {}
        self._names_in = functools.cache(self._read_names)
        self.items = self._of_files(self._files) if self._files else self._of_one(corpus)
        """The corpus, with an `Opening` before each source."""

    def _add(self, address: str, root: str, name: str) -> Source:
        source = self.all[self._next_id] = Source(self._next_id, address, root, name)
        self._next_id += 1
        return source

    def _by_address(self) -> dict[str, Source]:
        return {source.address: source for source in self.all.values()}

    def _of_one(self, corpus: Corpus) -> Iterator[Item]:
        """Match a query, an imported file, or Python's documents, which have no address."""
        origin, items, known = "".join(corpus.origins), iter(corpus.items), self._by_address()
        head = list(islice(items, moves.SAMPLE if origin else 0))
        address = corpus.address() or origin
        source = known.get(address) or known.get(origin)
        if not source and origin:  # the query may have been edited, or the file moved
            others = (s for s in known.values() if s.address not in ("", "-") and moves.is_gone(s))
            found = moves.Likeness(others, self._stored).origin(moves.sample_of(head))
            source = self.all[found] if found else None
        source = source._replace(address=address) if source else self._add(address, "", corpus.name)
        self.all[source.id] = source
        only_adds = not origin and not self._is_named
        return chain([Opening(source, corpus.is_live, only_adds)], head, items)

    def _of_files(self, files: Files) -> Iterator[Item]:
        self._listed = {file.address: file for file in files.files}
        self._follow_moves(files)
        known, names = self._by_address(), {source.name for source in self.all.values()}
        prefixes = self._prefixes()
        for file in files.files:
            if file.address not in known:
                name = _free_name(file, prefixes, names)
                known[file.address] = self._add(file.address, file.root, name)

        def opened(file: File, items: Iterator[Item]) -> Iterator[Item]:
            is_stream = not file.root
            only_adds = file.is_descriptor or (is_stream and not self._is_named)
            opening = Opening(known[file.address], is_stream and self._is_live, only_adds)
            return chain([opening], items)

        named = [file._replace(name=known[file.address].name) for file in files.files]
        each = map(opened, named, files.read_each(named), strict=False)
        return chain(files.failures, chain.from_iterable(each))

    def _prefixes(self) -> dict[str, str]:
        """Return what the names of each root's files start with: that was settled by the first."""
        return {
            source.root: source.name.removesuffix(moves.below(source))
            for source in reversed(self.all.values())
            if source.root and source.name.endswith(moves.below(source))
        }

    def _follow_moves(self, files: Files) -> None:
        def unmatched() -> tuple[list[Source], list[File]]:
            known = self._by_address()
            new = [file for file in files.files if file.root and file.address not in known]
            unlisted = (s for s in self.all.values() if s.root and s.address not in self._listed)
            return list(filter(moves.is_gone, unlisted)) if new else [], new

        gone, new = unmatched()
        if not gone:
            return
        likeness = moves.Likeness(gone, self._stored)
        look = functools.partial(files.read, counted=False)
        roots, known = moves.moved_folders(gone, new, likeness, look), self._by_address()
        for source in gone:
            root = roots.get(source.root)
            if root and (address := root + moves.below(source)) not in known:
                self.all[source.id] = source._replace(address=address, root=root)
        prefixes, names = self._prefixes(), {source.name for source in self.all.values()}
        for id, file in moves.renamed_files(*unmatched(), likeness, look):
            names.discard(self.all[id].name)
            self.all[id] = Source(id, file.address, file.root, _free_name(file, prefixes, names))

    def has_left(self, document: Stored) -> bool:
        """Tell whether a document's file is gone, or can be read whole and no longer has it."""
        source = self.all[document.source]
        if source.address not in self._listed:
            return bool(source.root) and moves.is_gone(source)
        names = self._names_in(source) if source.root else None
        return bool(names and document.name not in names)

    def _read_names(self, source: Source) -> set[str] | None:
        assert self._files
        names, file = set(), self._listed[source.address]._replace(name=source.name)
        for item in self._files.read(file, counted=False):
            if isinstance(item, Failure):
                return None
            names.add(item.name)
        return names

    def prunable(
        self, opened: Collection[Opening], filled: Collection[int], broken: Collection[int]
    ) -> tuple[set[int], list[Failure]]:
        """Return the sources whose absent documents may go, and failures for those that are empty.

        A source that gave no document may be a disk that isn't mounted, or a file half written.
        """
        holding = {document.source for document in self._stored.values()}
        whole, failures = set(), []
        for source, _, only_adds in opened:
            if source.id in broken or only_adds:
                continue
            if source.id in filled:
                whole.add(source.address)
            elif source.id in holding:
                failures.append(Failure(source.name, None, _KEPT))
        prunable = {source.id for source in self.all.values() if source.address in whole}
        if self._files:
            listings = _Listings(self._files)
            alive = {found for id in filled for found in listings.of(self.all[id].address)}
            empty: set[str] = set()
            for source in map(self.all.__getitem__, holding):
                if source.root and source.address not in self._listed and moves.is_gone(source):
                    around = listings.of(source.address)
                    empty |= around - alive
                    if around and around <= alive:
                        prunable.add(source.id)
            failures += (
                Failure(listing, None, _KEPT) for listing in sorted(empty - self._files.unlisted)
            )
        return prunable, failures


class _Listings:
    """The folders and globs of a corpus."""

    def __init__(self, files: Files) -> None:
        self._folders = files.folders | files.unlisted
        self._patterns = {pattern: pattern.split("/") for pattern in files.patterns}

    def of(self, address: str) -> set[str]:
        """Return those that would have listed a file."""
        above = {address[: slash.start()] or "/" for slash in re.finditer("/", address)}
        matching = (glob for glob, parts in self._patterns.items() if _matches(address, parts))
        return {*(above & self._folders), *matching}


def _matches(address: str, parts: Sequence[str]) -> bool:
    """Match a glob against a path, or against a folder above it."""
    first, slash, rest = address.partition("/")
    if not parts:
        return True
    if parts[0] == "**":
        return _matches(address, parts[1:]) or bool(slash and _matches(rest, parts))
    is_left = len(parts) == 1 or bool(slash and _matches(rest, parts[1:]))
    return fnmatch.fnmatchcase(first, parts[0]) and is_left


def _free_name(file: File, prefixes: Mapping[str, str], taken: set[str]) -> str:
    """Name a file as the others of its root are, or with as many folders as set it apart."""
    if not file.root:
        return file.name
    prefix = prefixes.get(file.root)
    wanted = file.name if prefix is None else prefix + moves.below(file)
    name = next(name for name in _longer_names(wanted, file.address) if name not in taken)
    taken.add(name)
    return name


def _longer_names(name: str, address: str) -> Iterable[str]:
    yield name
    parts = address.split("/")
    yield from ("/".join(parts[-size:]) for size in range(name.count("/") + 2, len(parts) + 1))
    yield from (f"{address}#{number}" for number in range(2, 1 << 31))
