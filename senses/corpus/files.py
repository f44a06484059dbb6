"""Finding a corpus's files, and reading them."""

import errno
import glob
import io
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, takewhile
from pathlib import Path
from typing import IO, NamedTuple

from senses.corpus import decoding, formats
from senses.corpus.documents import Document, Failure, ReadOptions, UnreadableError
from senses.corpus.sources import Source
from senses.errors import InputError
from senses.runtime.workers import thread_map

_MAGIC = re.compile("[*?[]")
_DESCRIPTOR = re.compile("/dev/(stdin$|fd/)|/proc/[^/]+/fd/")
# Bytes, on disk and decompressed. A smaller file is done too soon, and larger ones would fill the memory.
_READ_AHEAD, _MOST_UNPACKED = range(100_000, 8_000_000), 64_000_000
_Unpacked = tuple[IO[bytes], tuple[int, int, int]]  # with the file's stamp


class File(NamedTuple):
    path: Path | None  # None is standard input
    name: str
    size: int
    address: str  # the same however the file was asked for
    root: str = ""  # the part of the address that was asked for; a stream has none

    @property
    def is_descriptor(self) -> bool:
        """Tell whether the address, as /dev/stdin does, stands for something else in each run."""
        return bool(_DESCRIPTOR.match(self.address))


def printable(path: str | Path) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


class Files:
    """Files, folders, globs and "-", read as one stream of documents."""

    def __init__(self, paths: Sequence[str | Path], options: ReadOptions) -> None:
        formats.check(options)
        self._options = options
        self.failures: list[Failure] = []
        self.unlisted: set[str] = set()
        """What couldn't be listed, and its addresses."""
        self.folders: set[str] = set()
        self.patterns: set[str] = set()
        """The addresses that were listed: those below these folders, or that match these globs."""
        found = chain.from_iterable(self._find(str(path), len(paths) > 1) for path in paths)
        self.files = list({file.address: file for file in found}.values())
        self.is_live = any(
            not file.path or file.path.is_fifo() for file in self.files if not file.size
        )
        self.size = None if self.is_live else sum(file.size for file in self.files)
        self._done = 0
        self._open: IO[bytes] | None = None

    def position(self) -> int:
        """Count the bytes read so far, as they lie on disk."""
        is_open = self._open and not self._open.closed and not self.is_live
        return self._done + (self._open.tell() if self._open and is_open else 0)

    def __iter__(self) -> Iterator[Document | Failure]:
        return chain(self.failures, chain.from_iterable(self.read_each(self.files)))

    def read_each(self, files: Sequence[File]) -> Iterator[Iterator[Document | Failure]]:
        """Read files in turn, while threads decompress the next few.

        One thread can't decompress as fast as the workers annotate, and they would wait for it.
        """
        ahead = thread_map(_unpacked, filter(_is_worth_a_thread, files))
        for file in files:
            yield self.read(file, unpacked=next(ahead) if _is_worth_a_thread(file) else None)

    def read(
        self, file: File, *, counted: bool = True, unpacked: _Unpacked | None = None
    ) -> Iterator[Document | Failure]:
        """Read one file. Unless it is `counted`, that is a look ahead, which is no progress."""
        try:
            with file.path.open("rb") if file.path else _standard_input() as raw:
                content, before = unpacked or (raw, _stamp(os.fstat(raw.fileno())))
                if counted:
                    self._open = raw
                yield from formats.read(content, file.name, file.path, self._options)
            if file.path and file.root and _stamp(file.path.stat()) != before:
                yield Failure(file.name, None, "changed while it was read; run this again")
        except (UnreadableError, UnicodeError) as error:
            yield Failure(file.name, getattr(error, "line", None), str(error))
        except OSError as error:
            yield Failure(file.name, None, error.strerror or str(error))
        if counted:
            self._done += file.size

    def _find(self, given: str, one_of_several: bool) -> Iterator[File]:
        if given == "-":
            yield File(None, "stdin", 0, "-")
            return
        path = Path(os.path.abspath(Path(given).expanduser()))  # noqa: PTH100, as links keep their names
        try:
            is_pipe = _DESCRIPTOR.match(str(path)) or path.is_fifo()
        except OSError as error:
            if error.errno == errno.ENAMETOOLONG:
                raise _not_found(given[:80] + "…") from None
            raise
        if is_pipe:
            yield File(path, printable(path.name), path.stat().st_size, printable(path))
            return
        if given and path.exists():
            root, matches = (path if path.is_dir() else path.parent), [path]
            one_of_several = one_of_several and path.is_dir()
        else:
            root = Path(*takewhile(lambda part: not _MAGIC.search(part), path.parts))
            matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
            if not given or not matches:
                raise _not_found(given)
            self.patterns.add(printable(glob.escape(str(root.resolve())) / path.relative_to(root)))
        real_root = printable(root.resolve()).rstrip("/") + "/"
        prefix = printable(root.name) + "/" if one_of_several else ""
        start = len(str(root).rstrip("/")) + 1
        for match in matches:
            if match.is_dir():
                self.folders.add((real_root + printable(str(match)[start:])).rstrip("/") or "/")
            for file, size in _walk(match, ()):
                below = printable(str(file)[start:])
                if isinstance(size, OSError):
                    self.unlisted.add((real_root + below).rstrip("/"))
                    name = (prefix + below).rstrip("/") or real_root
                    self.failures.append(Failure(name, None, size.strerror or str(size)))
                else:
                    yield File(file, prefix + below, size, real_root + below, real_root)


def _is_worth_a_thread(file: File) -> bool:
    return file.size in _READ_AHEAD and file.address.lower().endswith(decoding.COMPRESSIONS)


def _unpacked(file: File) -> _Unpacked | None:
    """Decompress a file whole. If that fails, the usual reading gets what it can and says why."""
    assert file.path
    with suppress(UnreadableError, OSError), file.path.open("rb") as raw:
        stamp = _stamp(os.fstat(raw.fileno()))
        if len(content := Source(raw).stream().read(_MOST_UNPACKED)) < _MOST_UNPACKED:
            return io.BytesIO(content), stamp
    return None


def _walk(path: Path, above: tuple[Path, ...]) -> Iterator[tuple[Path, int | OSError]]:
    """Yield each file with its size, and whatever can't be listed with the error."""
    try:
        if not path.is_dir():
            size = path.stat().st_size
            if size or not above or path.is_file():  # a pipe in a folder would never end
                yield path, size
        elif (real := path.resolve()) not in above:
            for child in sorted(os.listdir(path)):  # noqa: PTH208, as names sort faster
                if not child.startswith((".", "__MACOSX")):
                    yield from _walk(path / child, (*above, real))
    except OSError as error:
        yield path, error


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns


def _standard_input() -> IO[bytes]:
    return os.fdopen(os.dup(sys.stdin.fileno()), "rb")


def _not_found(given: str) -> InputError:
    hint = " In Python, give texts as a data frame or as `Document`s." if " " in given else ""
    return InputError(f"{given!r} is no file or folder, and matches none.{hint}")
