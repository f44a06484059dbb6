"""Corrections as CSV: reading an export that was edited, and writing the list of them.

An export may be older than the job's senses, so a row doesn't count as edited merely because it
differs from what is stored. It is edited where `synset` no longer agrees with `sense_key`.
"""

import csv
import functools
import io
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from senses.corpus import decoding, formulas, tables
from senses.corpus.documents import ReadOptions, UnreadableError
from senses.corpus.records import Broken, Record
from senses.corrections import storage
from senses.corrections.requests import Request, labelled
from senses.corrections.results import Correction
from senses.db.connection import Connection
from senses.errors import InputError

log = logging.getLogger(__name__)

_NEEDED = ("document", "start_char", "synset")
_NO_SENSE = ("", "-", "none")
_WHOLE_NUMBER = re.compile(r"(\d{1,9}|\d{1,3}(?:[,.'\s]\d{3}){1,2})(?:[.,]00?)?")
_DOCUMENTS_AT_ONCE = 200


class _Row(NamedTuple):
    """The cells that are read. None stands for a column that the file lacks."""

    line: int
    document: str
    start_char: str
    synset: str
    end_char: str | None
    word: str | None
    sense_key: str | None
    confidence: str | None
    kind: str | None
    state: str | None


class _Stored(NamedTuple):
    synset: str
    sense_key: str
    confidence: float | None
    origin: str


def as_csv(rows: Iterable[Correction]) -> bytes:
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(Correction._fields)
    for row in rows:
        writer.writerow(formulas.guarded(c) if isinstance(c, str) else c for c in row)
    return output.getvalue().encode()


def read(connection: Connection, name: str, path: Path, encoding: str | None) -> list[Request]:
    """Return what a file asks for, in its order."""
    job = storage.named(connection, name)
    rows = list(_rows(path, encoding))
    names = _names(job, {row.document for row in rows if row.kind != "pin"})
    rows = [row._replace(document=names.get(row.document, row.document)) for row in rows]
    if rows and rows[0].kind is not None:  # a list of corrections, where every row counts
        wanted = [row for row in rows if row.state != "lost"]
        _mention(path, "whose text is lost", [row for row in rows if row.state == "lost"])
    else:
        wanted = sorted(_Comparison(job, name, path).edited(rows))
    return [_request(row, path) for row in wanted]


def _records(raw: IO[bytes], path: Path, encoding: str | None) -> Iterator[Record]:
    options = ReadOptions("csv", text_field="synset")
    if path.suffix.lower() == ".xlsx":
        from senses.corpus import office

        return office.xlsx_records(raw, options)
    return tables.read(decoding.plain_text(raw, encoding), options)


def _rows(path: Path, encoding: str | None) -> Iterator[_Row]:
    with decoding.opened(path) as raw:
        for line, record in _records(raw, path, encoding):
            if isinstance(record, str | Broken):
                raise UnreadableError(record if isinstance(record, str) else record.cause, line)
            cells = {column.lower(): str(cell) for column, cell in record.items()}
            if missing := [column for column in _NEEDED if column not in cells]:
                raise UnreadableError(f"has no column {missing[0]}; it needs {', '.join(_NEEDED)}")
            row = _Row._make([line, *map(cells.get, _Row._fields[1:])])
            is_list = row.kind in ("pin", "correction")  # an export's metadata may have a `kind`
            yield row if is_list else row._replace(kind=None)


def _names(job: storage.Job, written: set[str]) -> dict[str, str]:
    """Map cells to documents' names. A spreadsheet writes 007 as 7."""
    unguarded = {cell: formulas.unguarded(cell) for cell in written}
    known = dict(job.execute("ids", [*written, *unguarded.values()]))
    names = {cell: cell if cell in known else name for cell, name in unguarded.items()}
    if numbers := [name for name in names.values() if name not in known and name.isdigit()]:
        names |= dict(job.execute("padded", numbers))
    return names


def _label(row: _Row, path: Path) -> str:
    return f"{path}, line {row.line}"


def _number(cell: str) -> int:
    if not (found := _WHOLE_NUMBER.fullmatch(cell.strip())):
        raise InputError(f"{cell[:40]!r} is no place in a text.")
    return int(re.sub(r"\D", "", found[1]))


def _synset(row: _Row) -> str | None:
    return None if row.synset.strip().lower() in _NO_SENSE else row.synset.strip()


def _request(row: _Row, path: Path) -> Request:
    label, word = _label(row, path), formulas.unguarded(row.word or "")
    if row.kind == "pin":
        return Request(None, 0, _synset(row), word=word, label=label)
    with labelled(label):
        end = _number(row.end_char) if row.kind and row.end_char else None
        return Request(row.document, _number(row.start_char), _synset(row), end, word, label)


def _mention(path: Path, why: str, rows: Sequence[_Row]) -> None:
    if rows:
        first = min(row.line for row in rows)
        log.warning("Passed over %s rows of %s, from line %s, %s.", len(rows), path, first, why)


class _Comparison:
    def __init__(self, job: storage.Job, name: str, path: Path) -> None:
        self._job, self._name, self._path = job, name, path
        self._synset_name = functools.cache(
            lambda given: job.execute("find_synset", given).fetchall()[0][0]
        )

    def edited(self, rows: Sequence[_Row]) -> list[_Row]:
        edited, doubtful, is_outdated = [], [], False
        for row, stored in self._with_stored(rows):
            if stored and (row.synset, row.sense_key) == stored[:2]:
                continue
            typed = (given := _synset(row)) and (self._synset_name(given) or given)
            differs = typed != (stored and stored.synset)
            is_current = stored is not None and _is_same(row.confidence, stored.confidence)
            if not (key := (row.sense_key or "").strip()):
                edited += [row] * differs
            elif typed == self._synset_name(key):
                # Either both cells were edited, or the job has changed since it was exported.
                doubtful += [row] * differs
                is_outdated |= differs and not (is_current and stored and stored.origin == "method")
            elif not differs and is_current and stored and stored.origin == "method":
                raise InputError(
                    f"{_label(row, self._path)}: sense_key was edited, but synset wasn't. Put the "
                    "sense in the column synset. Nothing was changed."
                )
            else:
                edited.append(row)
        if not is_outdated:
            return edited + doubtful
        why = "which have changed in the job; to correct one, edit only its synset"
        _mention(self._path, why, doubtful)
        return edited

    def _with_stored(self, rows: Sequence[_Row]) -> Iterator[tuple[_Row, _Stored | None]]:
        by_document = defaultdict(list)
        for row in rows:
            by_document[row.document].append(row)
        names = list(by_document)
        for first in range(0, len(names), _DOCUMENTS_AT_ONCE):
            some = names[first : first + _DOCUMENTS_AT_ONCE]
            placed = [(row, _start(row, self._path)) for name in some for row in by_document[name]]
            starts = list({start for _, start in placed})
            found = self._job.execute("annotations", some, self._name, starts)
            stored = {(name, start): _Stored(*rest) for name, start, *rest in found}
            yield from ((row, stored.get((row.document, start))) for row, start in placed)


def _start(row: _Row, path: Path) -> int:
    if row.start_char.isdecimal() and len(row.start_char) < 10:  # as in nearly every row
        return int(row.start_char)
    with labelled(_label(row, path)):
        return _number(row.start_char)


def _is_same(cell: str | None, confidence: float | None) -> bool:
    try:
        return (float(cell.replace(",", ".")) if cell else None) == confidence
    except ValueError:
        return False
