"""Records with named fields: JSON Lines, CSV, TSV, Parquet and rows of a query."""

import csv
import functools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

from senses.corpus import decoding
from senses.corpus.documents import (
    LONGEST_DOCUMENT,
    Document,
    Failure,
    ReadOptions,
    UnreadableError,
)

Record = tuple[int | None, dict[str, Any] | str]
"""A line number, with the record or the reason why it is broken."""

_TEXT_FIELDS = ("text", "body", "content", "contents", "document", "article", "sentence")
_ID_FIELDS = ("id", "_id", "doc_id", "docid", "document_id")
_EXTRACTED_FIELDS = {"id", "url", "title", "text"}  # WikiExtractor's, named by title as in <doc>
_HEADER_WITHIN = 20  # lines
_NUMBER_OR_DATE = re.compile(r"[-+\d.,:/ T]+")
_NOT_TEXT = re.compile(r"(?i)title|url|name|author|user|label|categor|source|lang|date|path")
_BARE_QUOTES = re.compile(r'"(?!")(?:[^"]|"")*+"[^"]')


class _NoFieldError(Exception):
    pass


def to_documents(
    records: Iterable[Record], file: str, options: ReadOptions
) -> Iterator[Document | Failure]:
    """Name a record by its id or, without one, by its file and its number there."""
    for number, (line, record) in enumerate(records, 1):
        if isinstance(record, str):
            yield Failure(file, line, record)
            continue
        try:
            text_field, id_field = _fields(tuple(record), options)
            text = record.pop(text_field or _only_string(record, id_field))
        except _NoFieldError as error:
            yield Failure(file, line, str(error))
            continue
        id = record.get(id_field) if id_field else None
        if not isinstance(text, str):
            yield Failure(file, line, "has no text" if text is None else "its text is no string")
        else:
            if id_field != "title" and id is not None:
                del record[id_field]  # type: ignore[arg-type]
            name = "" if id is None else str(id).strip()
            yield Document(name or unnamed(file, number), text, record, "", file, line)


def unnamed(file: str, number: int) -> str:
    """Standard input and a query's order differ each time; there, content gives the name."""
    return "" if file in ("stdin", "query") else f"{file}:{number}"


def _matches(fields: Sequence[str], wanted: Sequence[str]) -> list[str]:
    exact = [field for field in fields if field == wanted[0]]
    loose = [field for field in fields if field.strip().lower() == wanted[0].lower()]
    return exact or loose or [field for field in fields if field.strip().lower() in wanted]


@functools.lru_cache(256)
def _fields(fields: tuple[str, ...], options: ReadOptions) -> tuple[str | None, str | None]:
    texts = _matches(fields, [options.text_field] if options.text_field else _TEXT_FIELDS)
    ids = _matches(fields, [options.id_field] if options.id_field else _ID_FIELDS)
    for wanted, found in [(options.text_field, texts), (options.id_field, ids)]:
        if wanted and not found:
            raise _NoFieldError(f"has no field {wanted!r}, only {', '.join(fields)}")
    if len(texts) > 1:
        raise _NoFieldError(f"the text may be in {' or '.join(texts)}; pass --text-field")
    if (
        not options.id_field
        and set(fields) - {"revid"} == _EXTRACTED_FIELDS
        and options.format == "wikiextractor"
    ):
        ids = ["title"]
    return (texts[0] if texts else None), (ids[0] if len(ids) == 1 else None)


def _only_string(record: dict[str, Any], id_field: str | None) -> str:
    strings = [
        key
        for key, value in record.items()
        if isinstance(value, str) and key != id_field and not _NUMBER_OR_DATE.fullmatch(value)
    ]
    if len(strings) != 1 or _NOT_TEXT.search(strings[0]):
        raise _NoFieldError(f"has no obvious text among {', '.join(record)}; pass --text-field")
    return strings[0]


def json_records(blocks: Iterable[str]) -> Iterator[Record]:
    for number, line in enumerate(decoding.lines(blocks), 1):
        if not line.isspace():
            try:
                yield number, _object(json.loads(line, strict=False))
            except (ValueError, RecursionError) as error:
                yield number, f"isn't JSON: {getattr(error, 'msg', error)}"


def json_file_records(blocks: Iterable[str]) -> Iterator[Record]:
    """Read one JSON value: a record, or an array of them."""
    try:
        value = json.loads(decoding.joined(blocks), strict=False)
    except (ValueError, RecursionError) as error:
        cause = f"isn't JSON: {getattr(error, 'msg', error)}"
        raise UnreadableError(cause, getattr(error, "lineno", None)) from error
    for item in value if isinstance(value, list) else [value]:
        yield None, _object(item)


def _object(value: object) -> dict[str, Any] | str:
    return value if isinstance(value, dict) else "is no JSON object"


def table_records(blocks: Iterable[str], delimiters: str, options: ReadOptions) -> Iterator[Record]:
    csv.field_size_limit(LONGEST_DOCUMENT)
    lines = decoding.lines(blocks)
    head = list(islice(lines, _HEADER_WITHIN))
    start, delimiter, header = _header(head, delimiters, options)
    if len(set(header) - {""}) < len(header) - header.count(""):
        raise UnreadableError("has two columns of one name", start + 1)
    body = chain(head[start + 1 :], lines)
    reader = csv.reader(
        _quoted(body) if delimiter == "\t" else body, delimiter=delimiter, strict=True
    )
    while True:
        line = start + 2 + reader.line_num
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield line, f"has broken quotes: {error}"
            continue
        if len(row) < len(header) or any(row[len(header) :]):
            if "".join(row).strip():
                yield line, f"has {len(row)} fields, and the header has {len(header)}"
        elif any(row):
            record = dict(zip(header, row, strict=False))
            record.pop("", None)
            yield line, record


def _quoted(lines: Iterable[str]) -> Iterator[str]:
    """Spreadsheets quote TSV as they do CSV, and programs don't: quote cells such as `"No," I said`."""
    for line in lines:
        if '"' in line:
            cells = line.rstrip("\r\n").split("\t")
            line = (
                "\t".join(_requote(cell) if _BARE_QUOTES.match(cell) else cell for cell in cells)
                + line[len(line.rstrip("\r\n")) :]
            )
        yield line


def _requote(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def _header(head: list[str], delimiters: str, options: ReadOptions) -> tuple[int, str, list[str]]:
    """Find the header below any title: the first widest line, best one that names the text."""
    wanted = [options.text_field] if options.text_field else _TEXT_FIELDS
    found = []
    for delimiter in delimiters:
        for number, line in enumerate(head):
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                found.append((bool(_matches(cells, wanted)), number, delimiter, cells))
    if not found:
        return len(head), delimiters[0], []
    if named := [candidate for candidate in found if candidate[0]]:
        return min(named, key=lambda c: (len(c[3]) < 2, c[1]))[1:]
    first = min(number for _, number, _, _ in found)
    _, number, delimiter, cells = max((c for c in found if c[1] == first), key=lambda c: len(c[3]))
    if len(cells) == 1 and " " in cells[0]:
        raise UnreadableError(
            "has no header that names the text; pass --text-field or --format lines"
        )
    return number, delimiter, cells


def parquet_records(raw: IO[bytes]) -> Iterator[Record]:
    import pyarrow
    from pyarrow import parquet

    try:
        for batch in parquet.ParquetFile(raw, buffer_size=1 << 20).iter_batches(256):
            yield from ((None, record) for record in batch.to_pylist())
    except pyarrow.ArrowException as error:
        raise UnreadableError(f"isn't readable Parquet: {error}") from error
