"""Deleting all of a job's documents in a time that doesn't grow with their number.

An empty job takes its place, with its name, corrections and all else. `ledger.clear` then
drops the old tables.
"""

from senses.db.connection import Connection, long_transaction
from senses.db.statements import statements
from senses.jobs import annotating, ledger, reannotating
from senses.runtime.progress import silent
from senses.search import tables as search_tables


def empty(connection: Connection, url: str, job: ledger.Job, record: ledger.Record) -> None:
    """Empty a job that the caller has claimed. It gets a new id."""
    job.execute(connection, "abandon_successor")  # which has documents
    new = ledger.successor(connection, job, record.settings, is_small=False)
    run = ledger.start(connection, new, record.settings, [])
    annotating.index(url, new, silent)
    with long_transaction(connection):
        reannotating.hand_over(connection, url, job, run)
        if search_tables.find(connection, new.id):
            connection.execute(statements("search")["remove"], [record.name])
            search_tables.create(connection, record.name).execute(connection, "finish")
