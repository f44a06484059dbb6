"""Finding a corpus's files, and handing each to the reader of its format."""

import glob
import mimetypes
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, takewhile
from pathlib import Path
from typing import IO, NamedTuple

from senses.corpus import decoding, records, wikipedia
from senses.corpus.documents import Document, Failure, ReadOptions, UnreadableError
from senses.errors import InputError

FORMATS = (
    "text",
    "lines",
    "markdown",
    "html",
    "jsonl",
    "json",
    "csv",
    "tsv",
    "parquet",
    "wikiextractor",
    "mediawiki",
)
_BY_SUFFIX = {
    **dict.fromkeys([".md", ".markdown"], "markdown"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    ".csv": "csv",
    ".tsv": "tsv",
}
_BY_OPENING = [
    (r"<doc \w+=", "wikiextractor"),
    (r"(<\?xml[^>]*>\s*)?<mediawiki", "mediawiki"),
    (r"(?i:<!doctype html|<html)", "html"),
    (r'\{"id": "\d+", ("revid": "\d+", )?"url"', "wikiextractor"),
    (r'\{[ \t]*"', "jsonl"),
]
_NOT_TEXT = re.compile(
    r"image/|audio/|video/|font/|application/(pdf|zip|x-tar|msword|rtf|epub|vnd\.)"
)
_MAGIC = re.compile("[*?[]")


class _File(NamedTuple):
    path: Path | None  # None is standard input
    name: str
    size: int


class Files:
    """Files, folders, globs and "-", read as one stream of documents."""

    def __init__(self, paths: Sequence[str | Path], options: ReadOptions) -> None:
        if options.format not in (None, *FORMATS):
            raise InputError(f"No format {options.format!r}. The formats are {', '.join(FORMATS)}.")
        decoding.check_encoding(options.encoding)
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
                    yield from _read(self._open, file, self._options)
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


def _read(raw: IO[bytes], file: _File, options: ReadOptions) -> Iterable[Document | Failure]:
    name = file.name
    suffix = decoding.inner_suffix(file.path) if file.path else ""
    format = options.format or _BY_SUFFIX.get(suffix)
    if format == "parquet":
        return records.to_documents(records.parquet_records(raw), name, options)
    if not format and _NOT_TEXT.match(kind := mimetypes.types_map.get(suffix, "")):
        raise UnreadableError(f"is {kind}, not text")
    blocks = decoding.text_blocks(raw, name, options.encoding)
    first = next(blocks, "")
    blocks = chain([first], blocks)
    opening = first[:1000].lstrip()
    format = format or _guess(opening, suffix, is_file=bool(file.path))
    if format == "jsonl" and re.match(r"\[\s*\{", opening):  # an array, whatever its suffix says
        format = "json"
    options = options._replace(format=format)
    match format:
        case "wikiextractor" if not opening.startswith("{"):
            return wikipedia.read_extracted(blocks, name)
        case "mediawiki":
            return wikipedia.read_dump(blocks, name)
        case "jsonl" | "wikiextractor":
            return records.to_documents(records.json_records(blocks), name, options)
        case "json":
            return records.to_documents(records.json_file_records(blocks), name, options)
        case "csv" | "tsv":
            delimiters = "\t,;|" if format == "tsv" else ",;\t|"
            return records.to_documents(
                records.table_records(blocks, delimiters, options), name, options
            )
        case "lines":
            return (
                Document(records.unnamed(name, number), line.rstrip("\r\n"), None, "", name, number)
                for number, line in enumerate(decoding.lines(blocks), 1)
                if not line.isspace()
            )
    text = decoding.joined(blocks)
    markup = "" if format == "text" else format
    return (
        [Document(name if file.path else "", text, None, markup, name, 1)] if text.strip() else []
    )


def _guess(opening: str, suffix: str, *, is_file: bool) -> str:
    for pattern, format in _BY_OPENING if opening.startswith(("<", "{")) else ():
        if re.match(pattern, opening):
            return format
    if suffix == ".json":
        return "json"
    if suffix == ".xml":
        raise UnreadableError("is XML but no MediaWiki dump; --format html would read its text")
    return "text" if is_file else "lines"
