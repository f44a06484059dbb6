"""Mail: a message in a file, or many in an mbox."""

import io
import re
from collections.abc import Iterator
from typing import Any

from senses.corpus import records
from senses.corpus.decoding import Text
from senses.corpus.documents import (
    LONGEST_DOCUMENT,
    Document,
    Failure,
    UnreadableError,
    check_length,
)
from senses.corpus.markup import plain_text
from senses.corpus.sources import Source, reading_as

SEPARATOR = r"From \S+ +(?:\w{3},? .*\d:\d\d|\r?$)"
"""Starts a message in an mbox: the sender, and a date."""
_SEPARATOR = re.compile(SEPARATOR.encode())
_ESCAPED = re.compile(rb">+From ")
_HEADERS = ("from", "to", "cc", "date", "subject", "message-id")
# Mail programs say these when they mean UTF-8 or Windows-1252, or don't know.
_VAGUE_CHARSETS = ("us-ascii", "ascii", "ansi_x3.4-1968", "unknown-8bit", "x-unknown")


def read_message(source: Source, file: str, name: str, encoding: str | None) -> list[Document]:
    content = source.stream().read(LONGEST_DOCUMENT + 1)
    return [Document(name, *_parse(content, encoding), "", file, 1)] if content.strip() else []


def read_mailbox(source: Source, file: str, encoding: str | None) -> Iterator[Document | Failure]:
    for number, (line, content) in enumerate(_messages(source), 1):
        try:
            text, metadata = _parse(content, encoding)
        except UnreadableError as error:
            yield Failure(file, line, str(error))
            continue
        name = metadata.get("message_id", "").strip("<> ") or records.unnamed(file, number)
        yield Document(name, text, metadata, "", file, line)


def _messages(source: Source) -> Iterator[tuple[int, bytes]]:
    """Split a stream. The standard library's `mailbox` needs a file, and splits at any "From "."""
    stream = io.TextIOWrapper(source.stream(), "latin-1")  # it knows every kind of line end
    start, content = 1, bytearray()
    for number, text in enumerate(iter(lambda: stream.readline(LONGEST_DOCUMENT), ""), 1):
        line = text.encode("latin-1")
        if _SEPARATOR.match(line):
            if content.strip():
                yield start, bytes(content)
            start, content = number, bytearray()
        elif len(content) <= LONGEST_DOCUMENT:
            content += line[1:] if _ESCAPED.match(line) else line
    if content.strip():
        yield start, bytes(content)


def _parse(content: bytes, encoding: str | None) -> tuple[str, dict[str, Any]]:
    """Return the subject and the body as text, and the chief headers as metadata."""
    from email import message_from_bytes, policy

    check_length(len(content))
    content = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    with reading_as("mail"):
        message = message_from_bytes(content, policy=policy.default)
        metadata: dict[str, Any] = {}
        for name, value in message.raw_items():
            if name.lower() in _HEADERS:
                text = _decoded(value.encode("ascii", "surrogateescape"), encoding)
                # Read as free text, since an address or a date may well be malformed.
                header = policy.default.header_fetch_parse("subject", text)
                metadata[name.lower().replace("-", "_")] = str(header).strip()
        if attached := list(filter(None, (part.get_filename() for part in message.walk()))):
            metadata["attachments"] = [name.encode(errors="replace").decode() for name in attached]
        parts = [metadata.get("subject", ""), *_bodies(message, encoding)]
    return "\n\n".join(filter(None, parts)), metadata


def _bodies(part: Any, encoding: str | None) -> Iterator[str]:
    kind = part.get_content_type()
    if kind in ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"):
        raise UnreadableError("is an encrypted message")
    if part.is_multipart():
        bodies = [list(filter(None, _bodies(inner, encoding))) for inner in part.get_payload()]
        if kind == "multipart/alternative":
            bodies = list(filter(None, bodies))[:1]
        yield from (text for body in bodies for text in body)
    elif not part.is_attachment() and kind.startswith(("text/plain", "text/html", "multipart/")):
        declared = part.get_content_charset()
        declared = {"iso-8859-1": "cp1252", **dict.fromkeys(_VAGUE_CHARSETS)}.get(
            declared, declared
        )
        text = _decoded(part.get_payload(decode=True), encoding or declared)
        yield (plain_text(text, "html") if kind == "text/html" else text).strip()


def _decoded(content: bytes, encoding: str | None) -> str:
    try:
        return Text(Source(io.BytesIO(content)), encoding).whole()
    except LookupError:
        raise UnreadableError(f"has the unknown charset {encoding}; try --encoding") from None
    except UnreadableError as error:
        raise UnreadableError(str(error)) from error  # without its line, which is the part's
