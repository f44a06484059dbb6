"""Keeping queries quick on a job that changes a little at a time.

Autovacuum would do some of this, but a minute or more later, and it builds no index.
"""

from contextlib import suppress

import psycopg

from senses.db.connection import Connection, connect, long_transaction
from senses.jobs import annotating, ledger
from senses.runtime.progress import silent
from senses.search import tables as search_tables

# A job is tidied when this many documents have changed, and this share of all that it has.
_LEAST_WEAR, _SHARE = 200, 0.1


def freshen(connection: Connection, job: ledger.Job, changes: int) -> bool:
    """Do what is cheap enough to follow each change, and tell whether `tidy` is due."""
    ledger.merge_counts(connection, job)
    is_indexed = ledger.clean_passage_index(connection, job.shelf)
    with connection.transaction():
        [(wear, documents)] = job.execute(connection, "wear", changes)
    return not is_indexed or wear > _LEAST_WEAR + _SHARE * documents


def tidy(url: str, job: ledger.Job) -> None:
    """Free the space of old rows, and give a job the indexes and statistics that suit its size."""
    with connect(url) as connection:
        with long_transaction(connection):
            job.execute(connection, "forget_wear")
        # VACUUM can't run in a transaction, so a timeout can't be lifted for it.
        with suppress(psycopg.errors.QueryCanceled):
            job.execute(connection, "vacuum")
            search_tables.vacuum(connection, job.id)
    annotating.index(url, job, silent)
