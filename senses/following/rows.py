"""Reading a followed table's rows by their keys.

A key is a list of texts, one for each of its columns. A document is named by the one text, or by
all of them as PostgreSQL writes a row: `(7,en)`.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, cast

import orjson
import psycopg
from psycopg import sql

from senses.corpus.documents import Document
from senses.db.connection import Connection, long_transaction
from senses.following.statements import execute, listed
from senses.following.tables import Choice, Column, Table
from senses.jobs import ledger, plan

Key = Sequence[str]
_ROW_ERRORS = (
    psycopg.DataError,
    psycopg.IntegrityError,  # from a domain
    psycopg.errors.ProgramLimitExceeded,
    psycopg.errors.StatementTooComplex,
)


@dataclass
class Found:
    """What became of some keys. One that is in none of these has no row."""

    documents: dict[str, Document] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # their causes
    deferred: set[str] = field(default_factory=set)  # past the budget


def spelled(columns: Sequence[Column], row: str) -> list[sql.Composed]:
    """Write each column as text, and NULL as ''. A cast could call a function of the user's."""
    return [
        sql.SQL("rtrim(concat({}.{}))" if c.type_name == "bpchar" else "concat({}.{})").format(
            sql.SQL(row), sql.Identifier(c.name)
        )
        for c in columns
    ]


def key_array(columns: Sequence[Column], row: str) -> sql.Composed:
    return sql.SQL("ARRAY[{}]").format(listed(spelled(columns, row)))


@contextmanager
def reading(connection: Connection) -> Iterator[None]:
    """Open a transaction that reads a user's table. It must be short, as TRUNCATE waits for it."""
    with long_transaction(connection):
        execute(connection, "begin_reading")
        execute(connection, "spelling", scope=sql.SQL("LOCAL"), end=sql.SQL(";"))
        yield


class Rows:
    def __init__(self, connection: Connection, table: Table, choice: Choice) -> None:
        self._connection, self._table, self._text = connection, table, table.column(choice.text)
        self._key = [table.column(name) for name in choice.key]
        self._fields = choice.fields_of(table)
        parts = spelled(self._key, "t")
        self._name = parts[0] if len(parts) == 1 else sql.SQL("ROW({})::text").format(listed(parts))

    def absent(self, job: ledger.Job) -> list[str]:
        """List the names of a job's documents and failures that no row has."""
        names = {"job": job.id, "document": job.table("document"), "name": self._name}
        with reading(self._connection):
            rows = execute(self._connection, "absent", table=sql.SQL(self._table.name), **names)
            return [name for (name,) in rows]

    def outnumber(self, count: int) -> bool:
        names = {"table": sql.SQL(self._table.name), "count": count}
        with reading(self._connection):
            return bool(execute(self._connection, "row_after", **names).rowcount)

    def queue(self, followed: int, part: str) -> None:
        """Queue every row of the table or of a partition. Call this while `reading`."""
        execute(
            self._connection,
            "queue_rows",
            id=followed,
            table=sql.SQL(part),
            key=key_array(self._key, "t"),
            order=listed(sql.Identifier("t", column.name) for column in self._key),
        )

    def read(self, keys: Mapping[str, Key], budget: int) -> Found:
        """Read the rows of some keys, given by name, until they amount to `budget` bytes."""
        found = Found()
        rows = self._sifted(list(keys.items()), budget, found.failures)
        uses = Counter(name for name, *_ in rows)
        for name, fits, text, fields in rows:
            metadata = cast(Any, orjson.Fragment(fields)) if self._fields and fits else None
            document = Document(name, text, metadata, file=self._table.name)
            if not name:
                found.failures[name] = "has no key"
            elif uses[name] > 1:
                found.failures[name] = f"{uses[name]} rows have the same key"
            elif not fits:
                found.deferred.add(name)
            elif cause := "has no text" if text is None else plan.objection(name, text):
                found.failures[name] = cause
            else:
                found.documents[name] = document
        return found

    def _sifted(
        self, keys: list[tuple[str, Key]], budget: int, failures: dict[str, str]
    ) -> list[Any]:
        """Read rows. If the server can't give them all, halve them until the bad one is alone."""
        try:
            return self._select(keys, budget, by_text=any("" in key for _, key in keys))
        except _ROW_ERRORS:
            if half := len(keys) // 2:
                first = self._sifted(keys[:half], budget // 2 + 1, failures)
                return first + self._sifted(keys[half:], budget // 2 + 1, failures)
        try:  # the key may be of a type that the column no longer has
            return self._select(keys, budget, by_text=True)
        except _ROW_ERRORS as error:
            failures[keys[0][0]] = f"can't be read: {error.diag.message_primary}"
            return []

    def _select(self, keys: list[tuple[str, Key]], budget: int, *, by_text: bool) -> list[Any]:
        """Compare keys as values, for which there is an index, or as text, which finds NULL too."""
        numbers = range(1, len(self._key) + 1)
        parts = [sql.Identifier(f"k{number}") for number in numbers]
        columns = [sql.Identifier("t", column.name) for column in self._key]
        casts = (
            sql.SQL("q.{}::{}").format(part, sql.SQL("text" if by_text else column.type))
            for part, column in zip(parts, self._key, strict=True)
        )
        fields = [
            (sql.Identifier(column.name), sql.Identifier(f"f{column.number}"))
            for column in self._fields
        ]
        sizes = [
            sql.SQL("coalesce(octet_length(t.{}::text), 0)::bigint").format(
                sql.Identifier(self._text.name)
            ),
            *(sql.SQL("coalesce(pg_column_size(t.{}), 0)").format(name) for name, _ in fields),
        ]
        with reading(self._connection):
            return execute(
                self._connection,
                "read_rows",
                *map(list, zip(*(key for _, key in keys), strict=True)),
                table=sql.SQL(self._table.name),
                name=self._name,
                text=sql.Identifier(self._text.name),
                aliases=sql.Composed([sql.SQL("t.{} AS {}, ").format(*pair) for pair in fields]),
                fields=listed(sql.SQL("found.{1} AS {0}").format(*pair) for pair in fields),
                size=sql.SQL(" + ").join(sizes),
                budget=budget,
                keys=listed(spelled(self._key, "t") if by_text else columns),
                wanted=listed(casts),
                arrays=listed(sql.SQL(f"${number}::text[]") for number in numbers),
                parts=listed(parts),
            ).fetchall()
