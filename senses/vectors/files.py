"""Vector files: word2vec (text or binary), GloVe, fastText's .vec, and gensim's own."""

import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from senses.corpus import decoding
from senses.corpus.documents import UnreadableError
from senses.errors import InputError
from senses.runtime.arrays import Array
from senses.runtime.progress import Progress

FORMATS = ("text", "binary", "gensim")
_BLOCK = 10_000  # vectors
_LONGEST_KEY = 1000  # bytes
_HEADER = re.compile(rb"(\d+) (\d+) ?\r?\n")
_CONTROLS = re.compile(rb"[\0-\x08\x0e-\x1f]")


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
    with decoding.opened(path) as raw:
        with decoding.decompressed(raw, path.name) as stream:
            head = stream.read(4096)
        raw.seek(0)
        if head[:1] == b"\x80" and head[1:2] < b"\x06":
            raise InputError(
                f"{path} is a pickle, which can run code when it is opened. "
                "If gensim wrote it and you trust it, pass --format gensim."
            )
        header = _HEADER.match(head)
        if format == "binary" or (not format and header and not _is_text(head[header.end() :])):
            blocks = _read_binary(raw, path.name)
        else:
            blocks = _read_text(decoding.checked_lines(raw, path.name, encoding))
        for block in blocks:
            yield block
            progress("Reading vectors", raw.tell(), path.stat().st_size)


def _is_text(body: bytes) -> bool:
    last_field = body.partition(b"\n")[0].split()[-2:]
    return not _CONTROLS.search(body) and any(
        re.fullmatch(rb"[-+.\deE]+|(?i:nan|-?inf)", field) for field in last_field
    )


def _read_binary(raw: IO[bytes], name: str) -> Iterator[Block]:
    with decoding.decompressed(raw, name) as stream:
        if not (header := _HEADER.fullmatch(stream.readline(100))):
            raise UnreadableError("lacks the header of a binary word2vec file")
        remaining, width = int(header[1]), 4 * int(header[2])
        buffer = b""
        while remaining:
            more = stream.read(1 << 24)
            buffer, at = buffer + more, 0
            keys: list[str] = []
            rows = []
            while (
                len(keys) < remaining
                and 0 <= (end := buffer.find(b" ", at, at + _LONGEST_KEY)) < len(buffer) - width
            ):
                # word2vec cuts long words short, even within a character.
                keys.append(buffer[at:end].lstrip(b"\n").decode(errors="replace"))
                at = end + 1 + width
                rows.append(buffer[end + 1 : at])
            if not keys:
                raise UnreadableError(
                    f"is cut short or damaged, {remaining:,} vectors before its end"
                )
            buffer, remaining = buffer[at:], remaining - len(keys)
            yield Block(keys, np.frombuffer(b"".join(rows), "<f4").reshape(len(keys), -1))
        if (buffer + stream.read(100)).strip():
            raise UnreadableError("has more vectors than its header says")


def _is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _read_text(lines: Iterable[str]) -> Iterator[Block]:
    numbered = (
        (n, line.rstrip(" \t\r\n").replace("\t", " "))
        for n, line in enumerate(lines, 1)
        if line.strip()
    )
    head = list(islice(numbered, 50))
    if not head:
        return
    declared = None
    if header := re.fullmatch(r" *(\d+) +(\d+)", head[0][1]):
        declared, width = int(header[1]), int(header[2])
        del head[0]
    else:  # GloVe. A key may end in a number, so the first lines vote.
        width = statistics.mode(_trailing_numbers(line) for _, line in head)
    if not width:
        raise UnreadableError("isn't a word followed by numbers", head[0][0] if head else 1)
    rows, total = chain(head, numbered), 0
    while block := list(islice(rows, _BLOCK)):
        total += len(block)
        yield _parse(block, width)
    if declared not in (None, total):
        raise UnreadableError(f"has {total:,} vectors, and its header says {declared:,}")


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
        keys.append(" ".join(words))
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
