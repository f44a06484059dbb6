"""A file's bytes, decompressed, with a first part that can be looked at before reading."""

import io
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, Any

from senses.corpus.documents import LONGEST_DOCUMENT, UnreadableError

BLOCK = 1 << 16
_HEAD = 1 << 23  # bytes that a file is judged by
_MOST_EXPANSION = 200  # prose shrinks to a quarter, and repetitive logs to a fiftieth
_COMPRESSED = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ)"
    rb"|(?P<zst>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)


class Source:
    """Bytes that are read once. Of a live stream, the `head` is only what has arrived."""

    def __init__(self, raw: IO[bytes]) -> None:
        self._raw: Any = raw if hasattr(raw, "peek") else io.BufferedReader(raw)
        self.is_live = not raw.seekable()
        self._compression = _COMPRESSED.match(self._raw.peek(10))
        self._rest = self._decompressed() if self._compression else _blocks(self._raw)
        self._damage: UnreadableError | None = None
        self.is_whole = False
        """Whether the head is all there is."""
        self.head = b"".join(self._first_blocks())

    def _first_blocks(self) -> Iterator[bytes]:
        size = 0
        try:
            for block in self._rest:
                yield block
                size += len(block)
                if size >= _HEAD or (self.is_live and (b"\n" in block or b"\r" in block)):
                    return
            self.is_whole = True
        except UnreadableError as error:
            if not size:
                raise
            self._damage = error  # what comes before the damage is still read

    def _decompressed(self) -> Iterator[bytes]:
        from smart_open.compression import compression_wrapper

        assert self._compression
        size = 0
        try:
            stream = compression_wrapper(self._raw, "rb", f".{self._compression.lastgroup}")
            for block in _blocks(stream):
                size += len(block)
                if not self.is_live:
                    check_expansion(size, self._raw.tell())
                yield block
        except UnreadableError:
            raise
        except Exception as error:  # each compression has errors of its own
            raise UnreadableError(f"can't be decompressed: {error}") from error

    def _after_head(self) -> Iterator[bytes]:
        if self._damage:
            raise self._damage
        yield from self._rest

    def stream(self) -> IO[bytes]:
        """Return all the bytes, the head included."""
        if self.is_whole:
            return io.BytesIO(self.head)
        return io.BufferedReader(_Joined(chain([self.head], self._after_head())), BLOCK)

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """Give all the bytes to a library that must jump about in them."""
        if self.is_whole:
            yield self.stream()
        elif not self.is_live and not self._compression:
            self._raw.seek(0)
            yield self._raw
        else:
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(self.stream(), copy)
                copy.seek(0)
                yield copy


def check_expansion(size: int, packed: int) -> None:
    if size > max(LONGEST_DOCUMENT, _MOST_EXPANSION * packed):
        raise UnreadableError(f"decompresses to over {_MOST_EXPANSION} times its size")


def size_of(file: IO[bytes]) -> int:
    position, size = file.tell(), file.seek(0, io.SEEK_END)
    file.seek(position)
    return size


@contextmanager
def reading_as(format: str) -> Iterator[None]:
    """Turn whatever a library raises for a damaged file into the cause of a failure."""
    try:
        yield
    except UnreadableError, ImportError:
        raise
    except Exception as error:
        raise UnreadableError(f"is damaged, or isn't {format}: {error}") from error


def _blocks(stream: Any) -> Iterator[bytes]:
    while block := stream.read1(BLOCK):
        yield block


class _Joined(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._left = blocks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        left = self._left or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(left))
        buffer[:size], self._left = left[:size], left[size:]
        return size
