"""Building the HNSW indexes of models: at once or, for the default model, in the background.

Those of the default model would be a quarter of a newcomer's wait, and choosing senses doesn't use
them. Until they are there, a search for neighbours scans every vector, which is exact but slower.
"""

from collections.abc import Sequence
from typing import NamedTuple

import psycopg
from psycopg import sql

from senses.db import partitions
from senses.db.connection import Connection, connect, long_transaction
from senses.db.schema import vector_schema
from senses.db.statements import statements

DEFAULT_MODEL = 1
_SQL = statements("hnsw")
_LOCK = 0x53454E53_0101  # held by the session that builds the default model's indexes
# ef_construction. At pgvector's default of 64, searches lose their way among tight clusters.
_EFFORT, _DEFAULT_MODELS_EFFORT = 128, 80
_TOPICS_EFFORT = 200  # their queries lie far from every vector in the index


class Index(NamedTuple):
    statement: sql.Composed
    megabytes: int  # with less memory, a build spills to disk and crawls


def planned(connection: Connection, model: int) -> dict[str, Index]:
    """Describe the indexes of each of a model's tables."""
    [(dimensions, indexed_words, *sizes)] = connection.execute(_SQL["sizes"], [model])
    usual, everything = _DEFAULT_MODELS_EFFORT if model == DEFAULT_MODEL else _EFFORT, sql.SQL("")
    topics = [(condition, _TOPICS_EFFORT) for condition in _large_topics(connection, model)]
    wanted: dict[str, Sequence[tuple[sql.Composable, int]]] = {
        "synset_vector": [(everything, usual), *topics],
        "word_vector": [(_SQL["commonest_words"].format(indexed_words=indexed_words), usual)],
        "sense_vector": [(everything, usual)],
    }
    pgvector, indexes = vector_schema(connection), {}
    for (parent, subsets), rows in zip(wanted.items(), sizes, strict=True):
        statement = sql.SQL(";").join(
            _SQL["create"].format(
                table=partitions.table(parent, model),
                pgvector=pgvector,
                dimensions=dimensions,
                effort=effort,
                some=condition,
            )
            for condition, effort in subsets
        )
        megabytes = min(16 + rows * (2 * dimensions + 1024) // 2**20, 1024)
        indexes[parent] = Index(statement, megabytes)
    return indexes


def _large_topics(connection: Connection, model: int) -> list[sql.Composed]:
    """Give the artifacts and the persons indexes of their own, for `nearest` below an ancestor."""
    topics = connection.execute(_SQL["large_topics"]) if model == DEFAULT_MODEL else ()
    return [_SQL["some_ids"].format(low=low, high=high) for low, high in topics]


def build(connection: Connection, index: Index) -> None:
    """Build an index inside the caller's transaction.

    A parallel build takes all its memory from /dev/shm, of which Docker gives 64 MB. Where that is
    refused, one process builds the index in memory of its own.
    """
    connection.execute(_SQL["allow_memory"].format(megabytes=f"{index.megabytes}MB"))
    try:
        with connection.transaction():
            connection.execute(index.statement)
    except psycopg.errors.DiskFull, psycopg.errors.OutOfMemory:
        connection.execute(_SQL["use_one_process"])
        connection.execute(index.statement)


def missing(connection: Connection) -> list[Index]:
    """List the indexes that the default model still lacks."""
    parents = connection.execute(_SQL["unindexed"]).fetchall()
    return [planned(connection, DEFAULT_MODEL)[parent] for (parent,) in parents]


def start_missing(url: str) -> None:
    """Have the server build the missing indexes by itself, unless it is doing so already.

    PostgreSQL carries out the statements that it was sent even after their client has gone. If the
    server stops first, nothing of that index is kept, and the server's next start calls this again.
    """
    with connect(url) as connection:
        [(is_ours,)] = connection.execute(_SQL["try_lock"], [_LOCK])
        if is_ours and (indexes := missing(connection)):
            script = sql.SQL(";").join(
                _SQL["unattended"].format(create=index.statement, megabytes=f"{index.megabytes}MB")
                for index in indexes
            )
            connection.pgconn.nonblocking = 0  # so that all of it is sent
            connection.pgconn.send_query(script.as_bytes(connection))
            connection.close()


def finish_missing(url: str) -> None:
    """Wait for a build in the background, and build whatever is still missing."""
    with connect(url) as connection, long_transaction(connection):
        connection.execute(_SQL["lock"], [_LOCK])
        for index in missing(connection):
            build(connection, index)
