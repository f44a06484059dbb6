"""Laying a catalogue's metadata over a job's documents, and over each later version of them."""

import dataclasses
import logging
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import psycopg

from senses.annotations.metadata import to_json
from senses.corpus.catalogues import Catalogue
from senses.corpus.files import Files
from senses.db.connection import Connection, connect, long_transaction
from senses.db.statements import statements
from senses.errors import InputError
from senses.jobs import ledger
from senses.jobs.corpora import Corpus

log = logging.getLogger(__name__)

_SQL = statements("catalogues")
_AT_ONCE = 50_000  # rows


class MetadataSummary(NamedTuple):
    job: str
    documents: int  # that the table has a row for
    unknown: list[str]  # the table's names that no document has
    unlisted: int  # documents that the table lacks


def _execute(
    connection: Connection, job: ledger.Job, name: str, *parameters: Any
) -> psycopg.Cursor[Any]:
    statement = _SQL[name].format(job=job.id, document=job.table("document"))
    return connection.execute(statement, parameters or None)


def apply(connection: Connection, job: ledger.Job, ids: Iterable[int]) -> None:
    """Add the catalogue's fields to documents that the caller's transaction has just written."""
    if _execute(connection, job, "has_any").rowcount:
        _execute(connection, job, "apply_to_new", list(map(int, ids)))


def merge(url: str, name: str, catalogue: Catalogue, *, replace: bool = False) -> MetadataSummary:
    """Set the catalogue's fields, all or none. A row is kept for a document that is yet to come."""
    with connect(url) as connection:
        job = ledger.named(connection, name)
        with ledger.claimed(url, job), long_transaction(connection):
            stored = {name for (name,) in _execute(connection, job, "names")}
            names = _resolved(catalogue.rows, stored)
            unknown = [document for document in names if document not in stored]
            if names and stored and len(unknown) == len(names):
                raise InputError(
                    f"The table names none of the documents of the job {name!r}. It has such as "
                    f"{_some(unknown)}, and the job such as {_some(stored)}. Give the column of "
                    'names the heading "document".'
                )
            job.execute(connection, "abandon_successor")  # it would miss this change
            if replace:
                _execute(connection, job, "empty")
            fields = [to_json(row).decode() for row in catalogue.rows.values()]
            for start in range(0, len(names), _AT_ONCE):
                part = (column[start : start + _AT_ONCE] for column in (names, fields))
                _execute(connection, job, "add", catalogue.address, *part)
            _execute(connection, job, "apply_all")
    if unknown:
        log.warning(
            "The job has no document for %d of the table's rows: %s.", len(unknown), _some(unknown)
        )
    unlisted = stored.difference(names)
    if unlisted and catalogue.address:
        log.warning("The table lacks %d of the documents: %s.", len(unlisted), _some(unlisted))
    return MetadataSummary(name, len(names) - len(unknown), unknown, len(unlisted))


def _some(names: Collection[str]) -> str:
    return ", ".join(map(repr, sorted(names)[:3])) + ", …" * (len(names) > 3)


def _resolved(given: Collection[str], stored: set[str]) -> list[str]:
    """Find each name's document. A file's folder and suffix may be left out, if only one fits."""
    if stored.issuperset(given):
        return list(given)
    fitting = defaultdict(set)
    for name in stored:
        path = PurePosixPath(_spelled(name))
        for short in (str(path), str(path.parent / path.stem), path.name, path.stem):
            fitting[short].add(name)
    names: dict[str, str] = {}
    for name in given:
        found = {name} if name in stored else fitting.get(_spelled(name), {name})
        if len(found) > 1:
            raise InputError(f"In the table, {name!r} may be any of {_some(found)}. Say which.")
        [document] = found
        if names.setdefault(document, name) != name:
            raise InputError(f"In the table, {names[document]!r} and {name!r} are one document.")
    return list(names)


def _spelled(name: str) -> str:
    """Undo what macOS does to the accents in a file's name, and Windows to its slashes."""
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def without_tables(url: str, corpus: Corpus, job: str | None, new: Catalogue | None) -> Corpus:
    """Leave out of a folder the job's tables of metadata, which users keep beside their books."""
    files = corpus.items
    if not isinstance(files, Files) or len(files.files) < 2:
        return corpus
    with connect(url) as connection:
        tables = {file for (file,) in connection.execute(_SQL["tables"], [job, corpus.origins])}
    tables.add(new and new.address)
    size = sum(file.size for file in files.files if file.address in tables)
    files.files[:] = [file for file in files.files if file.address not in tables]
    return dataclasses.replace(corpus, size=corpus.size and corpus.size - size)
