"""Running the statements of following.sql."""

from collections.abc import Iterable
from typing import Any

import psycopg
from psycopg import sql

from senses.db.connection import Connection
from senses.db.statements import statements

SQL = statements("following")


def execute(
    connection: Connection, statement: str, /, *parameters: Any, **names: Any
) -> psycopg.RawCursor[Any]:
    """Fill in a statement's `names`, if it has any, and run it."""
    query = SQL[statement].format(**names) if names else SQL[statement]
    return psycopg.RawCursor(connection).execute(query, parameters or None)


def listed(parts: Iterable[sql.Composable]) -> sql.Composed:
    return sql.SQL(", ").join(parts)
