"""Finding a corpus's files, and reading them as one stream."""

import glob
import os
import re
import sys
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile
from pathlib import Path
from typing import IO, NamedTuple

from senses.corpus import formats
from senses.corpus.documents import Document, Failure, ReadOptions, UnreadableError
from senses.errors import InputError

_MAGIC = re.compile("[*?[]")


class _File(NamedTuple):
    path: Path | None  # None is standard input
    name: str
    size: int


class Files:
    """Files, folders, globs and "-", read as one stream of documents."""

    def __init__(self, paths: Sequence[str | Path], options: ReadOptions) -> None:
        formats.check(options)
        self._options = options
        self._failures: list[Failure] = []
        found = chain.from_iterable(self._find(str(path), len(paths) > 1) for path in paths)
        self._files = list({file.path: file for file in found}.values())
        self.is_live = any(
            not file.path or file.path.is_fifo() for file in self._files if not file.size
        )
        self.size = None if self.is_live else sum(file.size for file in self._files)
        self._done = 0
        self._open: IO[bytes] | None = None

    def position(self) -> int:
        """Count the bytes read so far, as they lie on disk."""
        return self._done + (self._open.tell() if self._open and not self.is_live else 0)

    def __iter__(self) -> Iterator[Document | Failure]:
        yield from self._failures
        for file in self._files:
            try:
                with file.path.open("rb") if file.path else _standard_input() as self._open:
                    yield from formats.read(self._open, file.name, file.path, self._options)
            except (UnreadableError, UnicodeError) as error:
                yield Failure(file.name, getattr(error, "line", None), str(error))
            except OSError as error:
                yield Failure(file.name, None, error.strerror or str(error))
            self._open = None
            self._done += file.size

    def _find(self, given: str, one_of_several: bool) -> Iterator[_File]:
        if given == "-":
            yield _File(None, "stdin", 0)
            return
        path = Path(os.path.abspath(Path(given).expanduser()))  # noqa: PTH100, as links keep their names
        if given and path.exists():
            root, matches = (path if path.is_dir() else path.parent), [path]
            one_of_several = one_of_several and path.is_dir()
        else:
            root = Path(*takewhile(lambda part: not _MAGIC.search(part), path.parts))
            matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
            if not given or not matches:
                raise InputError(f"{given!r} is no file or folder, and matches none.")
        prefix = len(str(root.parent if one_of_several else root).rstrip("/")) + 1
        for match in matches:
            yield from self._walk(match, prefix, ())

    def _walk(self, path: Path, prefix: int, above: tuple[Path, ...]) -> Iterator[_File]:
        name = os.fsencode(str(path)[prefix:]).decode(errors="backslashreplace")
        try:
            if not path.is_dir():
                size = path.stat().st_size
                if size or not above or path.is_file():  # a pipe in a folder would never end
                    yield _File(path, name, size)
            elif (real := path.resolve()) not in above:
                for child in sorted(os.listdir(path)):  # noqa: PTH208, as names sort faster
                    if not child.startswith((".", "__MACOSX")):
                        yield from self._walk(path / child, prefix, (*above, real))
        except OSError as error:
            self._failures.append(Failure(name, None, error.strerror or str(error)))


def _standard_input() -> IO[bytes]:
    return os.fdopen(os.dup(sys.stdin.fileno()), "rb")
