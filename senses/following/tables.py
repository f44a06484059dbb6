"""A user's table as the catalogue describes it, and the choice of its key, text and metadata."""

import logging
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import psycopg
from psycopg import sql

from senses.corpus import records
from senses.corpus.documents import ReadOptions
from senses.db.connection import Connection
from senses.errors import InputError, NotFoundError
from senses.following.statements import execute, listed

log = logging.getLogger(__name__)

# These are large, and nobody filters by them.
_NOT_METADATA = {"bytea", "tsvector", "vector", "halfvec", "sparsevec"}


class Column(NamedTuple):
    number: int
    name: str
    quoted: str
    type: str  # as a cast writes it
    type_name: str
    is_text: bool


class Table(NamedTuple):
    oid: int
    name: str  # with its schema, and quoted
    columns: list[Column]
    parts: dict[str, str]  # by a stamp of each partition's state, where its rows can be read
    has_triggers: bool
    is_own: bool

    def column(self, name: str) -> Column:
        """Find a column by its exact name or, failing that, in any case."""
        by_name = {column.name: column for column in self.columns}
        if len(found := records.matches(by_name, [name])) != 1:
            raise InputError(f"{self.name} has no column {name!r}, only {', '.join(by_name)}.")
        return by_name[found[0]]


class Choice(NamedTuple):
    """The names of the columns that make a row's document."""

    key: list[str]
    text: str
    fields: list[str] | None  # None stands for all the others

    def fields_of(self, table: Table) -> list[Column]:
        if self.fields is not None:
            return [table.column(name) for name in self.fields]
        taken = [self.text, *(self.key if len(self.key) == 1 else [])]
        return [
            column
            for column in table.columns
            if column.name not in taken and column.type_name not in _NOT_METADATA
        ]


def describe(connection: Connection, name: str, function: str | None = None) -> Table:
    """Describe the table of a full name or, if that was renamed, the one that calls `function`."""
    if not (row := execute(connection, "describe", name, function).fetchone()):
        raise NotFoundError(f"The table {name} no longer exists.")
    oid, name, columns, parts, has_triggers, is_own, objection = row
    if objection:
        raise InputError(f"{name} {objection}.")
    return Table(oid, name, list(map(Column._make, columns)), parts, has_triggers, is_own)


def find(connection: Connection, given: str) -> Table:
    """Describe the table that a user names."""
    from senses.db.tables import metadata

    for name in (given, None):  # PostgreSQL may refuse to read it as SQL
        with suppress(psycopg.ProgrammingError, psycopg.NotSupportedError):
            if row := execute(connection, "resolve", given, name).fetchone():
                break
    else:
        raise NotFoundError(
            f"There is no table {given!r} in the store's database, {connection.info.dbname}. "
            "Write SCHEMA.TABLE if it isn't on the search path."
        )
    # Our schema may hold a user's tables too, as the embedded server's role has its name.
    if re.sub(r"_\d+$", "", row[0]) in metadata.tables or row[0].startswith("pg_catalog."):
        raise InputError(f"{row[0]} belongs to senses or to PostgreSQL. Name a table of your own.")
    return describe(connection, row[0])


def choose(
    connection: Connection,
    table: Table,
    *,
    text_field: str | None,
    id_field: str | None,
    fields: Sequence[str] | None,
) -> Choice:
    """Check the columns that a user names, and find those that are left unnamed."""
    key = _key(connection, table, id_field)
    if text_field is None:
        text = _text(connection, table, [c for c in table.columns if c.name not in key])
    else:
        text = table.column(text_field).name
    choice = Choice(key, text, None if fields is None else names_in(table, fields))
    check(table, choice)
    return choice


def names_in(table: Table, names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(table.column(name).name for name in names))


def check(table: Table, choice: Choice) -> None:
    names_in(table, choice.key)
    if not (text := table.column(choice.text)).is_text:
        raise InputError(
            f"The column {text.name!r} of {table.name} holds {text.type}, not text. "
            "Name another with --text-field; a generated column will do."
        )


def _key(connection: Connection, table: Table, id_field: str | None) -> list[str]:
    indexes = execute(connection, "indexes", table.oid).fetchall()
    if id_field is not None:
        name = table.column(id_field).name
        if not any(columns[0] == name for columns, _, _ in indexes):
            log.warning("No index starts with %r, so each change will read the whole table.", name)
        return [name]
    keys = [columns for columns, is_primary, _ in indexes if is_primary]
    keys = keys or [columns for columns, _, is_unique in indexes if is_unique]
    if len(keys) != 1:
        raise InputError(
            f"{table.name} has no primary key to name its documents by. Add one, or name a "
            "column whose values differ with --id-field."
        )
    return list(keys[0])


def _text(connection: Connection, table: Table, columns: Sequence[Column]) -> str:
    """Go by the columns' names and then by their content, as for a file of records."""
    names = [column.name for column in columns if column.is_text]
    if not names:
        raise InputError(f"{table.name} has no column of text besides its key.")
    found = records.matches(names, records.TEXT_FIELDS)
    if len(found or names) == 1:
        return (found or names)[0]
    wanted = listed(sql.SQL("left({0}, 10000) AS {0}").format(sql.Identifier(n)) for n in names)
    rows = execute(
        connection, "sample", table=sql.SQL(table.name), columns=wanted, count=records.SAMPLE
    )
    if found or not (prose := records.prose_field([row for (row,) in rows], ReadOptions())):
        raise InputError(
            f"The text of {table.name} may be in {' or '.join(found or names)}. Pass --text-field."
        )
    return prose
