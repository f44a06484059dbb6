"""An index's own tables: creating them, indexing their vectors, and dropping them."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

import psycopg
from psycopg import sql

from senses.db import partitions
from senses.db.connection import Connection, Parameters, long_transaction
from senses.db.schema import vector_schema
from senses.db.statements import statements
from senses.errors import NotFoundError

_SQL, _JOBS = statements("search"), statements("jobs")
_FEW_PASSAGES = 4096  # comparing a query with every one of these takes a millisecond or two


class Index(NamedTuple):
    id: int

    def execute(
        self,
        connection: Connection,
        name: str,
        parameters: Parameters | None = None,
        /,
        **more: Any,
    ) -> psycopg.Cursor[Any]:
        """Run a statement of search.sql on this index."""
        tables = {t: partitions.table(f"search_{t}", self.id) for t in ("passage", "posting")}
        statement = _SQL[name].format(index=self.id, **tables, **more)
        return connection.execute(statement, parameters, binary=parameters is not None)


def find(connection: Connection, job: int) -> Index | None:
    row = connection.execute(_SQL["find"], [job]).fetchone()
    return Index(*row) if row else None


def create(connection: Connection, name: str) -> Index:
    """Return a job's index. From here on, whatever changes the job changes the index too."""
    with long_transaction(connection):
        while not (row := connection.execute(_SQL["hold_job"], [name]).fetchone()):
            connection.execute("SELECT senses._job_id(%s)", [name])  # the error lists the jobs
        if not (index := find(connection, row[0])):
            index = Index(*connection.execute(_SQL["create"], row).fetchall()[0])
            partitions.create(connection, "search", index.id)
            publish(connection, index.id)
    return index


def publish(connection: Connection, index: int) -> None:
    """Give an index's tables their keys, and attach them."""
    Index(index).execute(connection, "add_keys")
    partitions.attach(connection, "search", index)


def index_vectors(connection: Connection, job: int) -> None:
    """Give a job's passages an IVFFlat index, and a new one whenever they have grown fourfold.

    Adding a short document to HNSW would take as long as encoding it.
    """
    id, passages = connection.execute(_SQL["size"], [job]).fetchone() or (0, 0)
    if passages < _FEW_PASSAGES:
        return
    lists, stem = 2 ** math.ceil(math.log(passages, 4)), f"search_passage_{id}_by_vector"
    table, name = partitions.table("search_passage", id), f"{stem}_{lists}"
    present = {found for (found,) in connection.execute(_JOBS["indexes"], [table.as_string()])}
    if name not in present:
        with long_transaction(connection):
            connection.execute(_JOBS["prepare_to_index"].format(table=table))
            names = {"name": sql.Identifier(name), "pgvector": vector_schema(connection)}
            Index(id).execute(connection, "index_vectors", lists=lists, **names)
    for old in (sql.Identifier(other) for other in present - {name} if other.startswith(stem)):
        with suppress(psycopg.errors.LockNotAvailable), connection.transaction():
            connection.execute(_JOBS["drop_index_if_unused"].format(table=table, index=old))


def vacuum(connection: Connection, job: int) -> None:
    if index := find(connection, job):
        with suppress(psycopg.errors.QueryCanceled):  # no timeout can be lifted for VACUUM
            index.execute(connection, "vacuum")


def remove(connection: Connection, name: str) -> None:
    with long_transaction(connection):
        connection.execute(_SQL["hold_job"], [name])
        had_one = connection.execute(_SQL["remove"], [name]).rowcount
    partitions.drop_ownerless(connection, "search")
    if not had_one:
        raise NotFoundError(f"The job {name!r} has no search index.")
