"""The three kinds of corpus that a job reads: files, a query, and documents made in Python."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from senses.corpus import decoding, frames
from senses.corpus.documents import BadRecord, Document, Failure, ReadOptions
from senses.corpus.files import Files, printable
from senses.errors import InputError
from senses.jobs.rows import Rows


@dataclass(frozen=True)
class Corpus:
    items: Iterable[Document | Failure | BadRecord]
    name: str
    origins: list[str]
    settings: dict[str, Any]
    size: int | None = None  # bytes on disk
    position: Callable[[], int] = int
    is_live: bool = False
    address: Callable[[], str] = str
    """What identifies it better than its origin does, once its first items have been read."""


def _settings(options: ReadOptions) -> dict[str, Any]:
    """Keep what changes which text is read. An encoding may be corrected in a later run."""
    return {key: value for key, value in options._asdict().items() if value and key != "encoding"}


def name_of(path: Path) -> str:
    path = Path(
        *(part for part in path.absolute().parts if not re.search("[*?[]", part) or path.exists())
    )
    name = path.resolve().name if path.name in ("", "..") else path.name
    if path.is_file():
        name = Path(path.stem if path.suffix.lower() in decoding.COMPRESSIONS else name).stem
    return re.sub(r"[\x00-\x1f]", " ", printable(name)) or "corpus"


def from_any(corpus: Any, options: ReadOptions) -> Corpus:
    """Take a path, several paths, a data frame, or documents."""
    if isinstance(corpus, str | Path):
        return from_paths([corpus], options)
    if frames.is_frame(corpus):
        return Corpus(frames.read(corpus, options), "documents", [], {}, frames.size(corpus))
    items = iter(corpus)
    head = list(islice(items, 1))
    if head and isinstance(head[0], str | Path):
        return from_paths([*head, *items], options)
    return from_documents(corpus if isinstance(corpus, Sequence) else chain(head, items))


def from_paths(paths: Sequence[str | Path], options: ReadOptions) -> Corpus:
    files = Files(paths, options)
    names = ["stdin" if str(path) == "-" else name_of(Path(path)) for path in paths]
    streams = {file.address for file in files.files if not file.root}
    origins = [
        str(path) if str(path) in streams else printable(Path(path).expanduser().resolve())
        for path in paths
    ]
    name = "+".join(names) if len(names) < 4 else f"{names[0]}+{len(names) - 1}"
    return Corpus(
        files, name[:150], origins, _settings(options), files.size, files.position, files.is_live
    )


def from_query(url: str, query: str, options: ReadOptions) -> Corpus:
    rows = Rows(url, query, options)
    return Corpus(rows, "query", [query], _settings(options), address=lambda: rows.address)


def from_documents(documents: Iterable[Any]) -> Corpus:
    def checked() -> Iterator[Document]:
        for document in documents:
            if not isinstance(document, Document) or not all(
                isinstance(part, str) for part in document[:2]
            ):
                raise InputError(
                    "A corpus is paths, or `senses.Document`s whose name and text are strings."
                )
            yield document

    if isinstance(documents, Sequence):
        return Corpus(
            checked(), "documents", [], {}, sum(len(document.text) for document in checked())
        )
    return Corpus(checked(), "documents", [], {}, is_live=True)
