"""Vector files: word2vec (text or binary), GloVe, fastText's .vec, and gensim's own."""

import logging
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, chain, islice
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import ZipFile, ZipInfo

import numpy as np

from senses.corpus import decoding, kinds
from senses.corpus.decoding import MARK, UNDECODABLE, Text
from senses.corpus.documents import UnreadableError
from senses.corpus.sources import Source, check_expansion, reading_as
from senses.errors import InputError
from senses.runtime import gensim_build
from senses.runtime.arrays import Array
from senses.runtime.progress import Progress

log = logging.getLogger(__name__)

FORMATS = ("text", "binary", "gensim")
_BLOCK = 10_000  # vectors
_LONGEST_KEY = 1000  # bytes
_HEADER = re.compile(rb"(\d+) (\d+) ?\r?\n")
_CONTROLS = re.compile(rb"[\0-\x08\x0e-\x1f]")
# word2vec cuts long words short, even within a character. A lone \xe9 is rather Windows-1252's é.
_CUT_CHARACTER = re.compile(
    rb"(?:[\xc2-\xc5\xce-\xd1]|[\xe0-\xf4][\x80-\xbf]{1,2}|\xe2)(?= [-\d ])"
)
_MEMBER = re.compile(r"(?i)(?!__MACOSX|(.*/)?(readme|licen[cs]e)).*\.(txt|vec|bin|w2v)")


class Block(NamedTuple):
    keys: list[str]
    vectors: Array
    counts: Array | None = None


def read_vectors(
    path: Path, format: str | None, encoding: str | None, progress: Progress
) -> Iterator[Block]:
    """Stream a file's vectors. gensim's own reader holds them all, and splits keys at spaces."""
    if format not in (None, *FORMATS):
        raise InputError(f"No format {format!r}. The formats are {', '.join(FORMATS)}.")
    if format == "gensim":
        yield from _read_pickle(path)
        return
    decoding.check_encoding(encoding)
    with decoding.opened(path) as raw:
        source, size = Source(raw), path.stat().st_size
        if kinds.by_content(source.head) == kinds.ZIP:
            with source.seekable() as content, reading_as("a ZIP archive"):
                archive = ZipFile(content)
                member = _vector_member(archive)
                check_expansion(member.file_size, size)
                with archive.open(member) as unpacked:
                    for block in _read(Source(unpacked), path, format, encoding):
                        yield block
                        progress("Reading vectors", unpacked.tell(), member.file_size)
            return
        for block in _read(source, path, format, encoding):
            yield block
            progress("Reading vectors", 0 if source.is_live else raw.tell(), size or None)


def _vector_member(archive: ZipFile) -> ZipInfo:
    """Find the one model in an archive, which may hold it both as binary and as text."""
    files = [member for member in archive.infolist() if not member.is_dir()]
    found = [member for member in files if _MEMBER.fullmatch(member.filename)] or files
    if len({Path(member.filename).stem for member in found}) != 1:
        names = ", ".join(member.filename for member in found[:10]) or "nothing"
        raise UnreadableError(f"holds {names}; unpack the one that you want")
    return max(found, key=lambda member: member.filename.endswith((".vec", ".txt")))


def _read(source: Source, path: Path, format: str | None, encoding: str | None) -> Iterator[Block]:
    head = source.head[:4096]
    if kind := kinds.by_content(head):
        raise UnreadableError(f"is {kind}, not a file of vectors")
    if head.startswith(b"\xba\x16\x4f\x2f"):
        raise UnreadableError("is a fastText model; load the .vec file that goes with it")
    if head[:1] == b"\x80" and head[1:2] < b"\x06":
        raise UnreadableError(
            "is a pickle, which can run code when it is opened. "
            "If gensim wrote it and you trust it, pass --format gensim"
        )
    header = _HEADER.match(head)
    if format == "binary" or (not format and header and not _is_text(head[header.end() :])):
        return _read_binary(source.stream(), path)
    encoding = encoding or decoding.encoding_of(_CUT_CHARACTER.sub(b"", source.head))
    return _read_text(Text(source, encoding).lines(), path)


def _check_count(total: int, declared: int | None, path: Path) -> None:
    if total and declared not in (None, total):
        log.warning(f"{path.name} has {total:,} vectors, though its header says {declared:,}.")


def _is_text(body: bytes) -> bool:
    last_field = body.partition(b"\n")[0].split()[-2:]
    return not _CONTROLS.search(body) and any(
        re.fullmatch(rb"[-+.\deE]+|(?i:nan|-?inf)", field) for field in last_field
    )


def _read_binary(stream: IO[bytes], path: Path) -> Iterator[Block]:
    if not (header := _HEADER.fullmatch(stream.readline(100))):
        raise UnreadableError("lacks the header of a binary word2vec file")
    width, total, buffer = 4 * int(header[2]), 0, b""
    while more := stream.read(1 << 24):
        buffer, at = buffer + more, 0
        keys, rows = [], []
        while 0 <= (end := buffer.find(b" ", at, at + _LONGEST_KEY)) < len(buffer) - width:
            keys.append(buffer[at:end].lstrip(b"\n").decode(errors="replace"))
            at = end + 1 + width
            rows.append(buffer[end + 1 : at])
        if not keys:
            break
        buffer, total = buffer[at:], total + len(keys)
        yield Block(keys, np.frombuffer(b"".join(rows), "<f4").reshape(len(keys), -1))
    if buffer.strip():
        raise UnreadableError(f"is cut short or damaged, after {total:,} vectors")
    _check_count(total, int(header[1]), path)


def _is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _spaced(line: str) -> str:
    """Leave one space between fields, where tabs part them or spaces align them."""
    line = line.strip(" \t\r\n").replace("\t", " ")
    return re.sub("  +", " ", line) if "  " in line else line


def _read_text(lines: Iterable[str], path: Path) -> Iterator[Block]:
    numbered = ((n, _spaced(line)) for n, line in enumerate(lines, 1) if not line.isspace())
    head = list(islice(numbered, 50))
    if not head:
        return
    declared = None
    if header := re.fullmatch(r"(\d+) (\d+)", head[0][1]):
        declared, width = int(header[1]), int(header[2])
        del head[0]
    else:  # GloVe. A key may end in a number, so the first lines vote.
        width = statistics.mode(_trailing_numbers(line) for _, line in head)
    if not width:
        raise UnreadableError("isn't a word followed by numbers", head[0][0] if head else 1)
    total = 0
    for block in batched(chain(head, numbered), _BLOCK, strict=False):
        total += len(block)
        yield _parse(block, width)
    _check_count(total, declared, path)


def _trailing_numbers(line: str) -> int:
    fields = line.split(" ")[:0:-1]
    return next((i for i, field in enumerate(fields) if not _is_number(field)), len(fields))


def _parse(block: Sequence[tuple[int, str]], width: int) -> Block:
    import pyarrow
    from pyarrow import compute

    keys, numbers = [], []
    for number, line in block:
        spaces = line.count(" ") - width  # those within the key
        *words, rest = line.split(" ", max(spaces, 0) + 1)
        if spaces < 0 or (spaces and all(map(_is_number, words[1:])) and "." in words[-1]):
            raise UnreadableError(f"has {line.count(' ')} numbers, not {width}", number)
        key = " ".join(words)
        if MARK in line:
            if MARK in key.removesuffix(MARK) or MARK in rest:
                raise UnreadableError(UNDECODABLE, number)
            key = key.replace(MARK, "\ufffd")  # it was cut within its last character
        keys.append(key)
        numbers.append(rest)
    try:
        fields = compute.split_pattern(pyarrow.array(numbers), " ").flatten()
        return Block(keys, fields.cast(pyarrow.float32()).to_numpy().reshape(-1, width))
    except pyarrow.ArrowInvalid as error:
        bad = (
            n
            for (n, _), row in zip(block, numbers, strict=True)
            if not all(map(_is_number, row.split(" ")))
        )
        raise UnreadableError(f"doesn't end in {width} numbers", next(bad, None)) from error


def _read_pickle(path: Path) -> Iterator[Block]:
    gensim_build.provide()
    from gensim.utils import SaveLoad

    try:
        model = SaveLoad.load(str(path), mmap=None if path.suffix in decoding.COMPRESSIONS else "r")
        vectors = getattr(model, "wv", model)
        keys, counts = [str(key) for key in vectors.index_to_key], vectors.expandos.get("count")
    except Exception as error:  # unpickling can raise anything
        raise InputError(f"gensim can't open {path}: {error}") from error
    # gensim makes up counts for a word2vec file that it reads, and none for vectors that are added.
    if counts is not None and (
        len(counts) < len(keys) or np.array_equal(counts, np.arange(len(keys), 0, -1))
    ):
        counts = None
    for start in range(0, len(keys), _BLOCK):
        part = slice(start, min(start + _BLOCK, len(keys)))
        yield Block(
            keys[part], np.array(vectors.vectors[part]), None if counts is None else counts[part]
        )


def write_vectors(path: Path, keys: Sequence[str], vectors: Array, *, binary: bool) -> int:
    """Write word2vec's format, and count the vectors.

    A key can't hold a space there, so "a b" is written as "a_b", unless that came before it.
    """
    gensim_build.provide()
    from gensim.models import KeyedVectors

    rows: dict[str, int] = {}
    for row, key in enumerate(keys):
        rows.setdefault(key.replace(" ", "_"), row)
    keyed = KeyedVectors(vectors.shape[1])
    keyed.index_to_key, keyed.key_to_index = list(rows), {key: i for i, key in enumerate(rows)}
    keyed.vectors = vectors if len(rows) == len(keys) else vectors[list(rows.values())]
    keyed.expandos["count"] = np.arange(len(rows), 0, -1)  # gensim writes in order of count
    keyed.save_word2vec_format(str(path), binary=binary)
    return len(rows)
