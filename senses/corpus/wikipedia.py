"""WikiExtractor's <doc> files, and MediaWiki's XML dumps."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree import ElementTree

from senses.corpus.decoding import MARK, UNDECODABLE
from senses.corpus.documents import Document, Failure, UnreadableError, check_length
from senses.corpus.records import Record

_OPENING = re.compile(r"<doc ([^\r\n]*)>[ \t]*(?:\r\n?|\n)")
_ATTRIBUTE = re.compile(r'(\w+)="(.*?)"(?= \w+="|\s*$)')  # older versions leave quotes unescaped
_ESCAPED = re.compile("&(?:amp|lt|gt|quot);")
_CLOSING = "</doc>"
_XML_MARK = "\ufdd0"  # a noncharacter, in place of the surrogate that XML's parser would refuse


def _unescape(text: str) -> str:
    return _ESCAPED.sub(lambda match: html.unescape(match[0]), text)


def unescaped(records: Iterable[Record]) -> Iterator[Record]:
    """WikiExtractor escapes HTML even when it writes JSON."""
    for line, record in records:
        if isinstance(record, dict) and isinstance(record.get("text"), str):
            record["text"] = _unescape(record["text"])
        yield line, record


def read_extracted(blocks: Iterable[str], file: str) -> Iterator[Document | Failure]:
    pending: list[str] = []
    line, length = 1, 0
    for block in blocks:
        tail = pending[-1][-len(_CLOSING) :] if pending else ""
        pending.append(block)
        check_length(length := length + len(block), line)
        if _CLOSING in tail + block:
            *records, rest = "".join(pending).split(_CLOSING)
            for record in records:
                yield from _extracted(record, file, line, closed=True)
                line += record.count("\n")
            pending, length = [rest], len(rest)
    if (rest := "".join(pending)).strip():
        yield from _extracted(rest, file, line, closed=False)


def _extracted(record: str, file: str, line: int, *, closed: bool) -> Iterator[Document | Failure]:
    start = len(record) - len(record.lstrip())
    while True:
        at = line + record.count("\n", 0, start)
        opening = _OPENING.match(record, start)
        following = record.find("\n<doc ", start) + 1 or record.find("\r<doc ", start) + 1
        if opening and closed and not following:
            fields = {key: html.unescape(value) for key, value in _ATTRIBUTE.findall(opening[1])}
            text = _unescape(record[opening.end() :].rstrip())
            name = fields.get("title") or fields.get("id") or f"{file}:{at}"
            if MARK in text or MARK in opening[1]:
                yield Failure(file, at, f"{UNDECODABLE} (id {name.replace(MARK, '?')})")
            else:
                yield Document(name, text, fields, "", file, at)
        else:
            yield Failure(file, at, "<doc> is never closed" if opening else "text outside <doc>")
        if not following:
            return
        start = following


def read_dump(blocks: Iterable[str], file: str) -> Iterator[Document | Failure]:
    """Yield the last revision of each article; redirects and other namespaces are no articles."""
    parser: Any = ElementTree.XMLPullParser(["start", "end"])
    root, length = None, 0
    try:
        for block in blocks:
            parser.feed(block.replace(MARK, _XML_MARK))
            check_length(length := length + len(block))
            for event, element in parser.read_events():
                root = element if root is None else root
                if event == "end" and element.tag.rpartition("}")[2] == "page":
                    yield from _article(element, file)
                    root.clear()
                    length = 0
        parser.close()
    except ElementTree.ParseError as error:
        raise UnreadableError(f"isn't well-formed XML: {error}", error.position[0]) from error


def _article(page: ElementTree.Element, file: str) -> Iterator[Document | Failure]:
    texts = page.findall("{*}revision/{*}text")
    source = texts[-1].text or "" if texts else ""
    redirects = page.find("{*}redirect") is not None or source[:9].upper() == "#REDIRECT"
    if source and not redirects and page.findtext("{*}ns", "0") == "0":
        title = page.findtext("{*}title", "")
        if _XML_MARK in source or _XML_MARK in title:
            yield Failure(file, None, f"{UNDECODABLE} (id {title})")
        else:
            metadata = {"id": page.findtext("{*}id"), "title": title}
            yield Document(title, source, metadata, "wikitext", file)
