"""Telling a file's format, and handing the file to its reader."""

import mimetypes
import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import IO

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


def check(options: ReadOptions) -> None:
    if options.format not in (None, *FORMATS):
        raise InputError(f"No format {options.format!r}. The formats are {', '.join(FORMATS)}.")
    decoding.check_encoding(options.encoding)


def read(
    raw: IO[bytes], name: str, path: Path | None, options: ReadOptions
) -> Iterable[Document | Failure]:
    """Read the file that is called `name` in its corpus. Standard input has no `path`."""
    suffix = decoding.inner_suffix(path) if path else ""
    format = options.format or _BY_SUFFIX.get(suffix)
    if format == "parquet":
        return records.to_documents(records.parquet_records(raw), name, options)
    if not format and _NOT_TEXT.match(kind := mimetypes.types_map.get(suffix, "")):
        raise UnreadableError(f"is {kind}, not text")
    blocks = decoding.text_blocks(raw, name, options.encoding)
    first = next(blocks, "")
    blocks = chain([first], blocks)
    opening = first[:1000].lstrip()
    format = format or _guess(opening, suffix, is_file=bool(path))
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
    return [Document(name if path else "", text, None, markup, name, 1)] if text.strip() else []


def _guess(opening: str, suffix: str, *, is_file: bool) -> str:
    for pattern, format in _BY_OPENING if opening.startswith(("<", "{")) else ():
        if re.match(pattern, opening):
            return format
    if suffix == ".json":
        return "json"
    if suffix == ".xml":
        raise UnreadableError("is XML but no MediaWiki dump; --format html would read its text")
    return "text" if is_file else "lines"
