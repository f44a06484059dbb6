"""Telling a file's format, and handing the file to its reader."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from senses.corpus import (
    decoding,
    json_records,
    kinds,
    mail,
    office,
    parquet,
    records,
    tables,
    treebanks,
    wikipedia,
)
from senses.corpus.decoding import MARK, UNDECODABLE, Text
from senses.corpus.documents import Document, Failure, ReadOptions, UnreadableError
from senses.corpus.sources import Source, check_expansion, reading_as, size_of
from senses.errors import InputError

_BINARY = ("parquet", "pdf", "docx", "xlsx", "epub")
FORMATS = (
    *("text", "lines", "markdown", "html", "jsonl", "json", "csv", "tsv", "plain-tsv"),
    *("quoted-tsv", "wikiextractor", "mediawiki", "eml", "mbox", "conllu", *_BINARY),
)
_BY_SUFFIX = {
    **{f".{format}": format for format in ("csv", "tsv", "eml", "mbox", "conllu", *_BINARY)},
    **dict.fromkeys([".md", ".markdown"], "markdown"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    ".pq": "parquet",
}
_OPENINGS = {
    "wikiextractor": r'<doc \w+=|\{"id": "\d+", (?:"revid": "\d+", )?"url"',
    "mediawiki": r"(?:<\?xml[^>]*>\s*)?<mediawiki",
    "html": r"(?:<\?xml[^>]*>\s*)?(?i:<!doctype html|<html)",
    "jsonl": r'\{[ \t]*"',
    "conllu": r"(?:#.*\n)*+1(?:-\d+)?(?:\t[^\t\n]+){2}\t(?:[A-Z]+|_)(?:\t[^\t\n]+){6}\n",
    "mbox": rf"{mail.SEPARATOR}.*\n[\w-]+:",
    "eml": r"(?:[\w-]+:.*\n(?:[ \t].*\n)*+)+?(?i:mime-version|content-transfer-encoding):",
}
_OPENING = re.compile("|".join(f"(?P<{name}>{start})" for name, start in _OPENINGS.items()))
_OPENING_WITHIN = 16_000  # characters; a message's headers can be long


def check(options: ReadOptions) -> None:
    if options.format not in (None, *FORMATS):
        raise InputError(f"No format {options.format!r}. The formats are {', '.join(FORMATS)}.")
    decoding.check_encoding(options.encoding)


def read(
    raw: IO[bytes], name: str, path: Path | None, options: ReadOptions
) -> Iterable[Document | Failure]:
    """Read the file that is called `name` in its corpus. Standard input has no `path`."""
    suffix = decoding.inner_suffix(path) if path else ""
    if not options.format and (refused := kinds.by_suffix(suffix)):
        raise _refusal(refused)
    source = Source(raw)
    format = options.format or _BY_SUFFIX.get(suffix)
    own_name = name if path else ""
    kind = kinds.by_content(source.head)
    if kind and options.format and format not in _BINARY:
        raise UnreadableError(f"is {kind}, not {format}")
    if kind or format in _BINARY:
        return _read_binary(source, kind or str(format), name, own_name, options)
    if format not in ("eml", "mbox"):  # a message declares its own encodings
        text = Text(source, options.encoding)
        format = format or _guess(text.opening, suffix, is_file=bool(path))
    if format == "eml":
        return mail.read_message(source, name, own_name, options.encoding)
    if format == "mbox":
        return mail.read_mailbox(source, name, options.encoding)
    return _read_text(text, format, name, own_name, options)


def _refusal(kind: str) -> UnreadableError:
    remedy = "unpack it" if kind.endswith("archive") else "save any text in it as DOCX or text"
    return UnreadableError(f"is {kind}, which can't be read; {remedy}")


def _guess(opening: str, suffix: str, *, is_file: bool) -> str:
    if match := _OPENING.match(
        opening[:_OPENING_WITHIN].lstrip().replace("\r\n", "\n").replace("\r", "\n")
    ):
        return str(match.lastgroup)
    if suffix == ".json":
        return "json"
    if suffix == ".xml":
        raise UnreadableError("is XML but no MediaWiki dump; --format html would read its text")
    return "text" if is_file else "lines"


def _read_text(
    text: Text, format: str, file: str, own_name: str, options: ReadOptions
) -> Iterable[Document | Failure]:
    match format:
        case "text" | "markdown" | "html":
            whole, markup = text.whole(), "" if format == "text" else format
            return [Document(own_name, whole, None, markup, file, 1)] if whole.strip() else []
        case "lines":
            return _read_lines(text, file)
        case "conllu":
            return treebanks.read_conllu(text.lines(), file, own_name)
        case "mediawiki":
            return wikipedia.read_dump(text.blocks(), file)
        case "wikiextractor" if not text.opening.lstrip().startswith("{"):
            return wikipedia.read_extracted(text.blocks(), file)
    options = options._replace(format=format)
    if format == "wikiextractor":
        found = wikipedia.unescaped(json_records.read(text))
    elif format in ("json", "jsonl"):
        found = json_records.read(text)
    else:
        found = tables.read(text, options)
    return records.to_documents(found, file, options, is_live=text.is_live)


def _read_lines(text: Text, file: str) -> Iterator[Document | Failure]:
    for number, line in enumerate(text.lines(), 1):
        if MARK in line:
            yield Failure(file, number, UNDECODABLE)
        elif not line.isspace():
            yield Document(
                records.unnamed(file, number), line.rstrip("\r\n"), None, "", file, number
            )


def _read_binary(
    source: Source, kind: str, file: str, own_name: str, options: ReadOptions
) -> Iterator[Document | Failure]:
    if kind != kinds.ZIP and kind.lower() not in _BINARY:
        raise _refusal(kind)
    if not source.head:
        return
    with source.seekable() as content:
        if kind.lower() == "parquet":
            yield from records.to_documents(parquet.read(content), file, options)
        elif kind.lower() == "pdf":
            yield from office.read_pdf(content, file, own_name)
        else:
            with reading_as(kind):
                archive = ZipFile(content)
            kind = kinds.by_members(archive.namelist())
            if kind.lower() not in _BINARY:
                raise _refusal(kind)
            check_expansion(sum(part.file_size for part in archive.infolist()), size_of(content))
            if kind == kinds.XLSX:
                yield from records.to_documents(
                    office.xlsx_records(content, options), file, options
                )
            elif kind == kinds.DOCX:
                yield Document(own_name, office.docx_html(content, archive), None, "html", file)
            else:
                yield Document(own_name, office.epub_text(archive), None, "", file)
