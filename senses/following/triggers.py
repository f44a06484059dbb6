"""Putting triggers on a user's table and taking them off, while its writers go on."""

import threading
from collections.abc import Callable, Sequence

import psycopg
from psycopg import sql

from senses.db import partitions
from senses.db.connection import Connection
from senses.following import rows
from senses.following.statements import SQL, execute
from senses.following.tables import Table

# No setting changes how these are written, so their trigger is spared the cost of fixing any.
_PLAIN_TYPES = {"int2", "int4", "int8", "numeric", "uuid", "text", "varchar", "bpchar"}
_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 3  # seconds between requests for a lock
_WAITING = "Waiting to change the table's triggers until an open transaction ends, in %s."


def function(followed: int) -> str:
    return f"senses._note_change_{followed}"


def install(
    connection: Connection, followed: int, table: Table, key: Sequence[str], stop: threading.Event
) -> None:
    """Write the triggers' function for a key, and give the table its triggers if it lacks them."""
    columns = [table.column(name) for name in key]
    body = SQL["trigger_body"].format(
        id=followed, old=rows.key_array(columns, "OLD"), new=rows.key_array(columns, "NEW")
    )
    spelling = SQL["spelling"].format(scope=sql.SQL(""), end=sql.SQL(""))
    names = {
        "function": sql.SQL(function(followed)),
        "body": body.as_string(connection),
        "spelling": sql.SQL("") if all(c.type_name in _PLAIN_TYPES for c in columns) else spelling,
        "table": sql.SQL(table.name),
        "rows": sql.Identifier(f"senses_follow_{followed}"),
        "truncation": sql.Identifier(f"senses_follow_{followed}_truncate"),
    }
    steps = ["create_function"]
    if not table.has_triggers:
        steps = ["drop_function", *steps, "create_triggers", *["fire_always"] * table.is_own]

    def change() -> None:
        for step in steps:
            execute(connection, step, **names)

    used = [] if table.has_triggers else _triggered(connection, followed)
    written = [] if table.has_triggers else [table.name, *table.parts.values()]
    _gently(connection, followed, change, stop, used, written)


def remove(connection: Connection, followed: int) -> None:
    """Drop the triggers, their function, and the record that a table is followed."""

    def change() -> None:
        execute(connection, "drop_function", function=sql.SQL(function(followed)))
        execute(connection, "forget", followed)

    _gently(connection, followed, change, threading.Event(), _triggered(connection, followed))


def _triggered(connection: Connection, followed: int) -> list[str]:
    return [name for (name,) in execute(connection, "triggered", function(followed))]


def _gently(
    connection: Connection,
    followed: int,
    change: Callable[[], None],
    stop: threading.Event,
    used: Sequence[str] = (),
    written: Sequence[str] = (),
) -> None:
    """Make a change that must wait for all users of some tables, and for the writers of others."""
    pause = _FIRST_PAUSE
    while partitions.outwait(connection, used, _WAITING, written=written, stop=stop):
        try:
            with connection.transaction():
                if execute(connection, "hold", followed).rowcount:  # else it was unfollowed
                    execute(connection, "wait_briefly")
                    change()
            return
        except psycopg.errors.LockNotAvailable:
            if stop.wait(pause):
                return
            pause = min(2 * pause, _LONGEST_PAUSE)
