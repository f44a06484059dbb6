"""Bytes to text: decompression, encodings, and lines."""

import codecs
import io
import lzma
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from senses.corpus.documents import LONGEST_DOCUMENT, UnreadableError, check_length
from senses.errors import InputError

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
BAD_BYTES = "has bytes that its encoding lacks; try --encoding"
_BLOCK = 1 << 16
_MOST_EXPANSION = 200  # prose shrinks to a quarter, and repetitive logs to a fiftieth
_NOT_ASCII = bytes(range(128, 256))
_CONTROLS = re.compile("[\0-\x08\x0e-\x19]")
_UNDECODED = re.compile("[\ud800-\udfff]")


def inner_suffix(path: Path) -> str:
    """Return the suffix that names a file's format, in lower case."""
    return Path(path.stem if path.suffix.lower() in COMPRESSIONS else path.name).suffix.lower()


@contextmanager
def decompressed(raw: IO[bytes], name: str) -> Iterator[Any]:
    """Decompress as the name's suffix says. Damage raises UnreadableError."""
    if not name.lower().endswith(COMPRESSIONS):
        yield raw
        return
    from smart_open.compression import compression_wrapper

    try:
        yield compression_wrapper(raw, "rb", filename=name.lower())
    except Exception as error:
        damage = isinstance(error, (OSError, EOFError, lzma.LZMAError, zlib.error))
        if damage or type(error).__name__ == "ZstdError":  # its module depends on Python's version
            raise UnreadableError(f"can't be decompressed: {error}") from error
        raise


def check_encoding(encoding: str | None) -> None:
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"There is no text encoding {encoding!r}.") from None


def text_blocks(raw: IO[bytes], name: str, encoding: str | None = None) -> Iterator[str]:
    """Decode whatever has arrived. Bytes that don't decode become surrogates, for `bad_bytes`."""
    decoder = _decoder(encoding) if encoding else None
    size = 0
    with decompressed(raw, name) as stream:
        while block := stream.read1(_BLOCK):
            if decoder is None and not block.isascii():  # until here, every encoding agreed
                block += (rest := stream.readline(_BLOCK))
                is_cut = len(rest) == _BLOCK  # perhaps within a character
                decoder = _decoder(_encoding_of(block.rstrip(_NOT_ASCII) if is_cut else block))
            text = decoder.decode(block) if decoder else block.decode("ascii")
            if not size:
                text = _without_binary(text.removeprefix("\ufeff"))
            size += len(block)
            if stream is not raw and size > max(LONGEST_DOCUMENT, _MOST_EXPANSION * raw.tell()):
                raise UnreadableError(f"decompresses to over {_MOST_EXPANSION} times its size")
            yield text
    if decoder:
        yield decoder.decode(b"", final=True)


def _encoding_of(block: bytes) -> str:
    from bs4.dammit import UnicodeDammit

    line = next((line for line in io.BytesIO(block) if not line.isascii()), b"  ")
    sample = line.ljust(len(line) + len(line) % 2, b"\0")  # UTF-16 comes in pairs of bytes
    return (
        UnicodeDammit(sample, user_encodings=["utf-8", "windows-1252"]).original_encoding or "utf-8"
    )


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    return codecs.getincrementaldecoder(encoding)("surrogateescape")


def _without_binary(text: str) -> str:
    head = text[:4096]
    if len(_CONTROLS.findall(head)) > max(2, len(head) // 20):
        raise UnreadableError("is binary, or is UTF-16 that needs --encoding")
    return text


def bad_bytes(text: str) -> int | None:
    """Return how many lines come before the first bytes that didn't decode, if there are any."""
    found = _UNDECODED.search(text)
    return text.count("\n", 0, found.start()) if found else None


def joined(blocks: Iterable[str]) -> str:
    parts, length = [], 0
    for block in blocks:
        parts.append(block)
        check_length(length := length + len(block))
    return "".join(parts)


def lines(blocks: Iterable[str]) -> Iterator[str]:
    """Yield lines with their ends, which may be LF, CRLF or CR."""
    pending: list[str] = []
    length = 0
    for block in blocks:
        # A block's last CR may be half of a CRLF.
        cut = max(block.rfind("\n"), block.rfind("\r", 0, len(block) - 1)) + 1
        if cut:
            yield from io.StringIO("".join([*pending, block[:cut]]), newline="")
            pending, length = [], 0
        pending.append(block[cut:])
        check_length(length := length + len(block) - cut)
    yield from io.StringIO("".join(pending), newline="")


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that must be whole, such as a list of pairs: any fault in it is an InputError."""
    try:
        raw = path.open("rb")
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from error
    try:
        with raw:
            yield raw
    except (UnreadableError, UnicodeError) as error:
        line = getattr(error, "line", None)
        raise InputError(f"{path}{f', line {line},' if line else ''} {error}.") from error


def checked_lines(raw: IO[bytes], name: str, encoding: str | None = None) -> Iterator[str]:
    check_encoding(encoding)
    for number, line in enumerate(lines(text_blocks(raw, name, encoding)), 1):
        if not line.isascii() and bad_bytes(line) is not None:
            raise UnreadableError(BAD_BYTES, number)
        yield line


def read_text(path: Path, encoding: str | None = None) -> str:
    with opened(path) as raw:
        return joined(checked_lines(raw, path.name, encoding))
