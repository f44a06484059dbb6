"""A job's tables, as corrections read and lock them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import psycopg
from psycopg import sql

from senses.annotations.layout import METHOD
from senses.annotations.stretches import MARK, Stretch, in_order
from senses.db import partitions
from senses.db.connection import Connection
from senses.db.statements import statements
from senses.runtime.arrays import Array

Span = tuple[int, int]
WHOLE: Span = (0, 2**30)
LONGEST_WORD = 250  # characters, as for the methods
_MARGIN = 1500  # characters that are read on each side of a span
_BLOCK = 500_000  # words that are read at once
_SQL = statements("corrections")


class Job(NamedTuple):
    connection: Connection
    id: int
    shelf: int

    def statement(self, name: str) -> sql.Composed:
        """Fill in a statement of corrections.sql for this job."""
        tables = {
            parent: partitions.table(parent, self.shelf) for parent in ("document", "passage")
        }
        return _SQL[name].format(job=self.id, shelf=self.shelf, **tables)

    def execute(self, name: str, *parameters: Any) -> psycopg.Cursor[Any]:
        return self.connection.execute(
            self.statement(name), parameters or None, binary=bool(parameters)
        )


class Piece(NamedTuple):
    """Part or all of a document, as it is stored."""

    document: int
    name: str
    stretch: Stretch
    displaced: Array

    def own(self) -> Array:
        """Return what the method chose."""
        marks = self.stretch.marks
        return in_order(marks[marks["origin"] == METHOD], self.displaced)


class PinnedWord(NamedTuple):
    id: int
    word: str
    synset: int  # -1 for no sense
    member: int
    inflections: list[str]


def named(connection: Connection, name: str) -> Job:
    while not (row := connection.execute(statements("jobs")["named"], [name]).fetchone()):
        connection.execute("SELECT senses._job_id(%s)", [name])  # raises the error that lists them
    return Job(connection, *row)


def locked(connection: Connection, name: str) -> Job:
    """Keep a job's batches, and other corrections, waiting until this transaction ends."""
    connection.execute(_SQL["read_committed"])
    held = None
    while (job := named(connection, name)) != held:  # it may have been redone while we waited
        job.execute("lock")
        held = job
    return job


def unchanging(connection: Connection, name: str) -> Job:
    """Read a job as it is now, for the rest of this transaction."""
    connection.execute(statements("backup")["take_snapshot"])
    return named(connection, name)


def blocks(job: Job, documents: Sequence[int] | None) -> Iterator[dict[int, str]]:
    """Yield the names of some or all documents by their ids, in groups that fit in memory."""
    rows = job.execute("all_sizes") if documents is None else job.execute("sizes", list(documents))
    names: dict[int, str] = {}
    size = 0
    for id, name, words in rows:
        if names and size + words > _BLOCK:
            yield names
            names, size = {}, 0
        names[id], size = name, size + words + 20
    if names:
        yield names


def pieces(job: Job, spans: Mapping[int, Span]) -> Iterator[list[Piece]]:
    """Read a span of each of some documents, with a margin. An empty document yields nothing."""
    for names in blocks(job, list(spans)):
        starts, ends = zip(*map(spans.__getitem__, names), strict=True)
        wanted = list(names), [s - _MARGIN for s in starts], [e + _MARGIN for e in ends]
        stretches = {
            id: Stretch.of(row[1:] for row in rows)
            for id, rows in groupby(job.execute("passages", *wanted), itemgetter(0))
        }
        displaced = defaultdict(list)
        for id, *fields in job.execute("displaced", *extents(stretches)):
            displaced[id].append((*fields, METHOD))
        yield [
            Piece(id, names[id], stretch, np.array(displaced[id], MARK))
            for id, stretch in stretches.items()
        ]


def extents(stretches: Mapping[int, Stretch]) -> tuple[list[int], list[int], list[int]]:
    """List documents, and where each one's stretch starts and ends."""
    ends = [int(stretch.cuts[-1]) for stretch in stretches.values()]
    return list(stretches), [stretch.start for stretch in stretches.values()], ends


def widen(spans: dict[int, Span], document: int, start: int, end: int) -> None:
    low, high = spans.get(document, (start, end))
    spans[document] = min(low, start), max(high, end)
