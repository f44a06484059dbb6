"""The keys that wait to be read: those that triggers noted, and those of a pass over a whole table.

An entry is deleted only after its row has been read and stored, and by its own identity. So one that
commits late is found by a later look, and a crash only causes some rows to be read again.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from psycopg import sql

from senses.db.connection import Connection, long_transaction
from senses.following.statements import execute, listed

CHANGES, ROWS = "senses.queued_change", "senses.queued_row"


class Entry(NamedTuple):
    queue: str
    place: str
    file: int
    key: list[str] | None  # None asks for every row
    name: str


def take(connection: Connection, followed: int, width: int, limit: int) -> list[Entry]:
    """Return the oldest entries, whose keys have `width` columns. Fresh changes come first."""
    with long_transaction(connection):
        entries = _select(connection, CHANGES, followed, width, "true", limit)
        return entries + _select(connection, ROWS, followed, width, "true", limit - len(entries))


def calls_for_all(connection: Connection, followed: int) -> list[Entry]:
    """Return the entries that ask for every row."""
    with long_transaction(connection):
        return _select(connection, CHANGES, followed, 1, "key IS NULL", None)


def _select(
    connection: Connection, queue: str, followed: int, width: int, condition: str, limit: int | None
) -> list[Entry]:
    parts = listed(sql.SQL("key[{}]").format(number + 1) for number in range(width))
    names = {"queue": sql.SQL(queue), "parts": parts, "condition": sql.SQL(condition)}
    return [Entry(queue, *row) for row in execute(connection, "take", followed, limit, **names)]


def acknowledge(connection: Connection, followed: int, entries: Iterable[Entry]) -> None:
    """Delete entries, within the caller's transaction."""
    places = defaultdict(list)
    for entry in entries:
        places[entry.queue, entry.file].append(entry.place)
    for (queue, file), some in places.items():
        execute(connection, "acknowledge", followed, some, file, queue=sql.SQL(queue), name=queue)
