"""Reading a catalogue: a table that has a row of metadata for each document."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from senses.corpus import decoding, frames, json_records, office, parquet, records, tables
from senses.corpus.documents import ReadOptions, UnreadableError
from senses.corpus.files import printable
from senses.corpus.records import Broken, Record
from senses.corpus.sources import Source
from senses.errors import InputError

log = logging.getLogger(__name__)

Given = str | Path | Mapping[str, Mapping[str, Any]] | Iterable[Mapping[str, Any]]
"""A file, a mapping from documents' names to their fields, rows, or a data frame."""

_KEYS = ("document", "file", "filename", "file name", "file_name", "path", "name")
_FORMATS = ("csv", "tsv", "txt", "xlsx", "json", "jsonl", "parquet")
_FILE_NAME = re.compile(r"\w\.\w{2,5}$")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,15})?")
_MISSPELT = re.compile(r"\d+([.,/]\d+)+")  # such as 1,5 or 31/01/2024


class Catalogue(NamedTuple):
    rows: dict[str, dict[str, Any]]  # by document; None stands for an empty cell
    address: str | None = None  # of its file


def read(given: Given, *, key: str | None = None, encoding: str | None = None) -> Catalogue:
    """Read a table whose column `key` names the documents."""
    if not isinstance(given, str | Path):
        return Catalogue(_from_python(given, key))
    decoding.check_encoding(encoding)
    path = Path(given).expanduser()
    with _refusing(printable(given)):
        found = _from_file(path, key, encoding)
    return Catalogue(found, printable(path.parent.resolve() / path.name))


@contextmanager
def _refusing(table: str) -> Iterator[None]:
    try:
        yield
    except (UnreadableError, UnicodeError) as error:
        line = getattr(error, "line", None)
        raise InputError(f"{table}{f', line {line}' if line else ''}: {error}") from None
    except OSError as error:
        raise InputError(f"{table}: {error.strerror or error}") from None


def _from_python(given: Any, key: str | None) -> dict[str, dict[str, Any]]:
    if frames.is_frame(given):
        given = [row for _, row in frames.rows(given)]
    if is_keyed := isinstance(given, Mapping):
        rows = list(given.values())
    else:
        rows = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(row, Mapping) for row in rows):
        raise InputError(
            "Metadata is a file, a mapping such as {'emma.txt': {'year': 1815}}, a list of "
            "mappings, or a data frame."
        )
    if is_keyed:
        return {str(name): dict(fields) for name, fields in given.items()}
    with _refusing("The metadata"):
        return _keyed(((number, dict(row)) for number, row in enumerate(rows, 1)), key)


def _from_file(path: Path, key: str | None, encoding: str | None) -> dict[str, dict[str, Any]]:
    format = decoding.inner_suffix(path).removeprefix(".")
    if format not in _FORMATS:
        raise UnreadableError(f"a table of metadata is named .{', .'.join(_FORMATS)}")
    if format not in ("json", "jsonl", "parquet") and key is None:
        # The readers of tables must be told one heading. With none, they give the header as a row.
        with closing(_records(path, ReadOptions(format, encoding, "column1"))) as rows:
            _, header = next(_whole(rows), (None, {}))
        headings = [str(cell).strip() for cell in header.values()]
        key = _key_among(headings)
        if _FILE_NAME.search(key):
            raise UnreadableError("has no header. Add a first row, such as: document,year")
    with closing(_records(path, ReadOptions(format, encoding, key))) as rows:
        found = _keyed(rows, key)
    if not found:
        raise UnreadableError("has no rows")
    if format in ("csv", "tsv", "txt"):
        _read_numbers(list(found.values()))
    return found


def _records(path: Path, options: ReadOptions) -> Any:
    with path.open("rb") as raw:
        source = Source(raw)
        if options.format in ("xlsx", "parquet"):
            with source.seekable() as content:
                is_sheet = options.format == "xlsx"
                yield from (
                    office.xlsx_records(content, options) if is_sheet else parquet.read(content)
                )
        elif options.format in ("json", "jsonl"):
            yield from json_records.read(decoding.Text(source, options.encoding))
        else:
            format = "csv" if options.format == "csv" else "tsv"
            text = decoding.Text(source, options.encoding)
            yield from tables.read(text, options._replace(format=format))


def _whole(rows: Iterable[Record]) -> Iterator[tuple[int | None, dict[str, Any]]]:
    for line, row in rows:
        if isinstance(row, str | Broken):
            raise UnreadableError(row if isinstance(row, str) else row.cause, line)
        yield line, row


def _key_among(headings: Iterable[str]) -> str:
    """Choose the column that names the documents: one with a likely heading, or else the first."""
    if not (headings := list(filter(None, map(str, headings)))):
        raise UnreadableError("has no rows")
    likely = (found for name in _KEYS for found in records.matches(headings, [name]))
    return next(likely, headings[0])


def _keyed(rows: Iterable[Record], key: str | None) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for line, row in _whole(rows):
        key = key or _key_among(row)
        fields = {str(heading): _tidied(value) for heading, value in row.items()}
        column = next(iter(records.matches(fields, [key])), "")
        if (name := fields.pop(column, None)) is None:
            raise UnreadableError(f"has no document's name under {key!r}", line)
        if found.setdefault(str(name), fields) != fields:
            raise UnreadableError(f"{name!r} is under {key!r} for the second time", line)
    return found


def _tidied(value: Any) -> Any:
    if isinstance(value, datetime) and value.time() == time():
        return value.date()  # a spreadsheet's dates have times
    return (value.strip() or None) if isinstance(value, str) else value


def _read_numbers(rows: list[dict[str, Any]]) -> None:
    """Convert the columns that hold only numbers. Elsewhere, "1984" may be a title."""
    for heading in dict.fromkeys(heading for row in rows for heading in row):
        filled = [row for row in rows if row.get(heading) is not None]
        others = [row[heading] for row in filled if not _NUMBER.fullmatch(row[heading])]
        if not others:
            for row in filled:
                row[heading] = Decimal(row[heading])
        elif 2 * len(others) < len(filled) or _MISSPELT.fullmatch(others[0]):
            log.warning(
                "Under %r, %r is neither a plain number nor a date such as 2020-06-30. It is kept "
                "as text, so ranges of numbers or dates won't find it.",
                heading,
                others[0][:40],
            )
