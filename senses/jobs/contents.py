"""A job's documents and sources, as they are stored."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from senses.corrections import keeping
from senses.db.connection import Connection, long_transaction
from senses.jobs import ledger
from senses.jobs.ledger import Job, Run
from senses.search import updating


class Stored(NamedTuple):
    """A document. It keeps its name and its id for as long as it is in the job."""

    name: str
    id: int
    digest: bytes
    source: int
    key: str | None  # what its source calls it, if not by its name
    place: float | None  # in the order of reading, if that isn't its id


Entry = tuple[str, int, bytes, int, str | None, float | None]
"""The fields of `Stored` in a plain tuple, which is several times as quick to make and to pickle."""


class Source(NamedTuple):
    """A file, a query or a stream. Within one, a document is known by what the source calls it."""

    id: int
    address: str
    root: str  # of a file: the folder, with its last slash, that it was found in or below
    name: str  # what readers name its documents after


def documents(connection: Connection, job: Job) -> dict[str, Stored]:
    with long_transaction(connection):
        rows = connection.execute(job.statement("documents"), binary=True).fetchall()
    return {row[0]: Stored._make(row) for row in rows}


def documents_named(connection: Connection, job: Job, names: Collection[str]) -> dict[str, Stored]:
    with long_transaction(connection):
        rows = connection.execute(job.statement("documents_named"), [list(names)], binary=True)
        return {row[0]: Stored._make(row) for row in rows}


def next_id(connection: Connection, job: Job) -> int:
    return int(job.execute(connection, "next_id").fetchall()[0][0])


def source_at(connection: Connection, job: Job, address: str, name: str) -> Source:
    """Return the source that has an address, which is added if need be."""
    rows = connection.execute(job.statement("source_at"), {"address": address, "name": name})
    return Source(*rows.fetchall()[0])


def sources(connection: Connection, job: Job) -> list[Source]:
    return list(map(Source._make, job.execute(connection, "sources")))


def holds(connection: Connection, job: Job, document: Stored) -> bool:
    return bool(job.execute(connection, "holds", document.id, document.digest).rowcount)


def save_sources(
    connection: Connection, job: Job, before: Sequence[Source], now: Collection[Source]
) -> None:
    names = {source.id: source.name for source in before}
    if changed := set(now) - set(before):
        with long_transaction(connection):
            job.execute(connection, "save_sources", *map(list, zip(*changed, strict=True)))
            if renamed := [s.id for s in changed if names.get(s.id, s.name) != s.name]:
                job.execute(connection, "rename_files", renamed)


def remove_sources(connection: Connection, job: Job, ids: Collection[int]) -> None:
    job.execute(connection, "remove_sources", list(ids))


def remove_documents(connection: Connection, run: Run, ids: Sequence[int]) -> tuple[int, ...]:
    """Delete documents within the caller's transaction. Return the change to the job's totals."""
    keeping.before_removing(connection, run.job.id, ids)
    if not ids:
        return 0, 0, 0
    run.job.execute(connection, "remove_passages", ids)
    return tuple(run.job.execute(connection, "remove_documents", ids).fetchall()[0])


def settle(
    connection: Connection,
    run: Run,
    *,
    pruned: Sequence[int],
    moved: Mapping[int, int],
    places: Mapping[int, float],
) -> None:
    """Remove some documents, and give others a new source or a new place, all at once."""
    with long_transaction(connection):
        change = remove_documents(connection, run, pruned)
        updating.refresh(connection, run.job.id, pruned)
        for statement, values in [("move_documents", moved), ("place_documents", places)]:
            if values:
                run.job.execute(connection, statement, list(values), list(values.values()))
        if pruned or moved or places:
            ledger.mark_progress(connection, run, *change)
