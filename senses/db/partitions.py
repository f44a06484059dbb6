"""The tables that a model, or a shelf of jobs, owns. Dropping them frees their space.

They are created apart and then attached, and detached concurrently before they are dropped:
the plain commands would block the readers of every other job and model.
"""

import logging
import math
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import psycopg
from psycopg import sql

from senses.db.connection import Connection
from senses.db.statements import statements

log = logging.getLogger(__name__)

OWNED = {
    "job": ("document", "passage"),
    "model": ("synset_vector", "word_vector", "sense_vector"),
    "search": ("search_passage", "search_posting"),
}
_SQL = statements("partitions")
_POLL, _SILENCE = 0.05, 1  # seconds between looks at the locks, and until a wait is mentioned
_WAITING = (
    "Waiting to free the space until a backup or an open transaction ends, in %s. "
    "If you interrupt this, the same command finishes it."
)


def table(parent: str, owner: int) -> sql.Identifier:
    return sql.Identifier("senses", f"{parent}_{owner}")


def owners(connection: Connection, kind: str) -> list[int]:
    """List the numbers in the names of the tables that are in use."""
    return [owner for (owner,) in connection.execute(_SQL[f"{kind}_owners"])]


def _execute(connection: Connection, statement: str, parent: str, owner: int, **more: Any) -> None:
    names = {"parent": sql.Identifier("senses", parent), "table": table(parent, owner)}
    connection.execute(_SQL[statement].format(owner=owner, **names, **more))


def create(connection: Connection, kind: str, owner: int) -> None:
    for parent in OWNED[kind]:
        # Asked for, because a backup is restored at its own revision.
        [(key,)] = connection.execute(_SQL["key_column"], [f"senses.{parent}"])
        _execute(connection, "create", parent, owner, key=sql.Identifier(key))


def attach(connection: Connection, kind: str, owner: int) -> None:
    for parent in OWNED[kind]:
        _execute(connection, "attach", parent, owner)


def analyse(connection: Connection, parent: str, owner: int, columns: Iterable[str]) -> None:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    _execute(connection, "analyse", parent, owner, columns=names)


def drop_ownerless(connection: Connection, kind: str, patience: float = math.inf) -> None:
    """Drop the tables of removed jobs or models, and finish any removal that was cut short.

    If readers take over `patience` seconds to finish, the tables are left for a later call.
    """
    query = _SQL["ownerless"].format(owners=_SQL[f"{kind}_owners"])
    for parent, owner, is_pending in connection.execute(query, [list(OWNED[kind])]).fetchall():
        locked = [f"senses.{parent}_{owner}"]
        if is_pending is not None:
            if not outwait(connection, [*locked, f"senses.{parent}"], _WAITING, patience=patience):
                return
            with suppress(psycopg.errors.UndefinedTable):  # another command has done it
                _execute(connection, "finish_detaching" if is_pending else "detach", parent, owner)
        if not outwait(connection, locked, _WAITING, patience=patience):
            return
        _execute(connection, "drop", parent, owner)


def outwait(
    connection: Connection,
    tables: Sequence[str],
    notice: str,
    *,
    written: Sequence[str] = (),
    patience: float = math.inf,
    stop: threading.Event | None = None,
) -> bool:
    """Wait for the transactions that now hold `tables`, or have `written` to others, to end.

    Tell if they have. This polls, because whatever comes later would queue behind a request for
    a lock. After a second, `notice` is logged with their names.
    """
    began, has_spoken, stop = time.monotonic(), False, stop or threading.Event()
    wanted = [list(tables), list(written)]
    holders = set(connection.execute(_SQL["holders"], wanted))
    while holders:
        if (waited := time.monotonic() - began) >= patience:
            return False
        if waited > _SILENCE and not has_spoken:
            has_spoken = True
            log.warning(notice, ", ".join(sorted(who for _, who in holders)))
        if stop.wait(_POLL):
            return False
        holders &= set(connection.execute(_SQL["holders"], wanted))
    return True
