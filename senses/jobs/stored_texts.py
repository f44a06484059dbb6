"""Batches of documents that a job holds already, to be annotated again."""

from collections.abc import Generator

from psycopg import sql

from senses.db.connection import connect, long_transaction
from senses.jobs.plan import Batch, huge_size


def stored_batches(url: str, query: sql.Composed, size: int) -> Generator[Batch]:
    """Run a query for the fields of `Stored`, and then the file, the metadata and the text."""
    batch, huge = Batch(), huge_size(size)
    with (
        connect(url) as connection,
        long_transaction(connection),
        connection.cursor("texts", binary=True) as cursor,
    ):
        for row in cursor.execute(query):
            entry, (file, metadata, text) = row[:-3], row[-3:]
            if batch.size >= size or batch.is_huge or (batch.size and len(text) > huge):
                yield batch
                batch = Batch()
            batch.add(entry, text, "", file, metadata.encode())
            batch.is_huge = len(text) > huge
    if batch.size:
        yield batch
