"""Bytes to text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO

from senses.corpus import kinds
from senses.corpus.documents import LONGEST_DOCUMENT, UnreadableError, check_length
from senses.corpus.sources import BLOCK, Source
from senses.errors import InputError

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
UNDECODABLE = "has bytes that its encoding lacks; try --encoding"
MARK = "\udfff"
"""Stands for bytes that didn't decode. As a lone surrogate, it is in no decoded text."""
_MARKING = "senses.mark"
codecs.register_error(_MARKING, lambda error: (MARK, error.end))

# Rarer code pages would win by chance on a short text.
_LATIN = """utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp1250 cp1252
    cp1254 iso8859-1 iso8859-2 iso8859-15 mac-roman cp850"""
_OTHER_SCRIPTS = """cp1251 cp1253 cp1255 cp1256 cp874 koi8-r cp932 shift_jis_2004 euc_jis_2004
    gb18030 big5hkscs cp949 euc_kr"""
_MAY_BE_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{2}|charset|encoding")
# What tells encodings apart: a declaration, and the bytes around those that aren't ASCII.
_TELLING = re.compile(rb"<(?i:meta|\?xml)[^<>]*>|[ -~]{0,8}(?:[\x80-\xff]+[ -~]{0,8})+")
_CONTROLS = bytes([*range(9), *range(14, 26)])  # common only in UTF-16, UTF-32 and binary files
_MISREAD_UTF8 = re.compile("[ÂÃ][\xa0-\xbf]|â€")  # as Windows-1252 shows é, £ or ’
_CERTAIN, _NO_IDEA = 0.9, 0.02  # chardet's confidence


def inner_suffix(path: Path) -> str:
    """Return the suffix that names a file's format, in lower case."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in COMPRESSIONS else suffix


def check_encoding(encoding: str | None) -> None:
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"There is no text encoding {encoding!r}.") from None


def encoding_of(head: bytes) -> str:
    """Name the encoding if it is Unicode, declared, or Windows-1252. A mere guess is refused."""
    start = head[:4096]
    controls = len(start) - len(start.translate(None, _CONTROLS))
    is_wide = controls > max(1, len(start) // 20) or head.startswith((b"\xff\xfe", b"\xfe\xff"))
    if not is_wide:
        with suppress(UnicodeDecodeError):
            head.decode()
            return "utf-8"
    valid = head.decode(errors="ignore")
    bad_bytes = len(head) - len(valid.encode())
    good_characters = len(valid) - len(valid.encode("ascii", "ignore"))
    if not is_wide and bad_bytes <= good_characters:  # stray bytes fail only their own lines
        return "utf-8"

    import chardet

    telling = (match[0] for match in islice(_TELLING.finditer(head), 2000))
    sample = start if is_wide else b" ".join(telling)
    others = _OTHER_SCRIPTS if _MAY_BE_OTHER_SCRIPT.search(sample) else ""
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        prefer_superset=True,
        compat_names=False,
        include_encodings=_LATIN.split() + others.split(),
    )
    name, confidence = guesses[0]["encoding"], guesses[0]["confidence"]
    if name is None or (is_wide and not name.startswith("utf")):
        raise UnreadableError("is binary, or is text that needs --encoding")
    if name.startswith("utf") or (confidence >= _CERTAIN and name != "cp1252"):
        return name
    western = max((g["confidence"] for g in guesses if g["encoding"] == "cp1252"), default=0)
    reads_alike = sample.decode(name, "replace") == sample.decode("cp1252", "replace")
    if not good_characters and (reads_alike or confidence < max(2 * western, _NO_IDEA)):
        return "cp1252"
    raise UnreadableError(f"isn't UTF-8, and may be {name}; name its encoding with --encoding")


class Text:
    """A source's text, to be read once. Bytes that don't decode become `MARK`."""

    def __init__(self, source: Source, encoding: str | None = None) -> None:
        self._may_change = not encoding and not source.is_whole
        encoding = encoding or encoding_of(source.head)
        self.is_live = source.is_live
        self.opening = source.head[:BLOCK].decode(encoding, _MARKING).removeprefix("\ufeff")
        """The first part, which can be looked at without waiting."""
        self._source, self._encoding = source, encoding

    def blocks(self, longest: int = LONGEST_DOCUMENT + 1) -> Iterator[str]:
        """Yield whole lines, many at a time unless the stream is live; one over `longest` in parts."""
        stream = io.TextIOWrapper(self._source.stream(), self._encoding, _MARKING, newline="")
        size = 0 if self.is_live else BLOCK
        while block := stream.read(size) + stream.readline(longest):
            check_length(len(block))
            if "\ufeff" in block:  # files that were joined have several byte order marks
                block = block.removeprefix("\ufeff").replace("\n\ufeff", "\n")
            if self._may_change and self._encoding == "cp1252":
                block = _MISREAD_UTF8.sub(MARK, block)
            yield block

    def lines(self) -> Iterator[str]:
        """Yield each line as it arrives, with its end, which may be LF, CRLF or CR."""
        return chain.from_iterable(io.StringIO(block, newline="") for block in self.blocks())

    def whole(self) -> str:
        """Return the text of a file that is one document, and so must decode throughout."""
        if self._source.is_whole and len(self._source.head) <= BLOCK:
            text = self.opening
        else:
            parts, length = [], 0
            for block in self.blocks():
                parts.append(block)
                check_length(length := length + len(block))
            text = "".join(parts)
        if MARK in text:
            raise UnreadableError(UNDECODABLE, text.count("\n", 0, text.index(MARK)) + 1)
        return text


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


def plain_text(raw: IO[bytes], encoding: str | None) -> Text:
    check_encoding(encoding)
    source = Source(raw)
    if kind := kinds.by_content(source.head):
        raise UnreadableError(f"is {kind}, not plain text")
    return Text(source, encoding)


def checked_lines(raw: IO[bytes], encoding: str | None = None) -> Iterator[str]:
    for number, line in enumerate(plain_text(raw, encoding).lines(), 1):
        if MARK in line:
            raise UnreadableError(UNDECODABLE, number)
        yield line


def read_text(path: Path, encoding: str | None = None) -> str:
    with opened(path) as raw:
        return plain_text(raw, encoding).whole()
