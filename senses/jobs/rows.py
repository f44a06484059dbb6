"""The rows of a user's query, as documents."""

from collections import Counter, deque
from collections.abc import Iterator
from typing import Any

import psycopg
from psycopg import sql
from psycopg.rows import dict_row

from senses.corpus import records
from senses.corpus.documents import BadRecord, Document, Failure, ReadOptions
from senses.db.connection import connect, long_transaction
from senses.db.statements import statements
from senses.errors import InputError

_NO_COLUMN = "\0"


class Rows:
    def __init__(self, url: str, query: str, options: ReadOptions) -> None:
        self._url, self._query, self._options = url, query, options
        self._waiting: deque[dict[str, Any]] = deque()  # the reader looks ahead
        self._keys: dict[str, str] = {}
        self.address = ""
        """The table's key that the ids come from, if any. All queries by one key are one source."""

    def __iter__(self) -> Iterator[Document | BadRecord]:
        items = records.to_documents(self._records(), "query", self._options)
        for number, item in enumerate(items, 1):
            row = self._waiting.popleft()
            if isinstance(item, Failure):
                name = self._name_of(row)
                yield BadRecord(name, item if name else item._replace(line=number))
                continue
            while self._keys:
                column, key = self._keys.popitem()
                if item.name == str(row[column]) and column not in (item.metadata or {}):
                    self.address = f"rows by {key}"
            yield item

    def _records(self) -> Iterator[records.Record]:
        with connect(self._url) as connection, long_transaction(connection):
            connection.execute(statements("jobs")["read_only"])
            with connection.cursor("corpus", row_factory=dict_row) as cursor:
                cursor.itersize = 500
                cursor.execute(sql.SQL(self._query.strip().rstrip(";")))
                _check_names([column.name for column in cursor.description or []])
                self._keys = dict(_unique_columns(cursor))
                for row in cursor:
                    self._waiting.append(row)
                    yield None, dict(row)

    def _name_of(self, row: dict[str, Any]) -> str:
        """Return the name that a row would have got, had it had a text."""
        options = self._options._replace(text_field=_NO_COLUMN)
        [item] = records.to_documents([(None, row | {_NO_COLUMN: ""})], "query", options)
        return item.name if isinstance(item, Document) else ""


def _check_names(columns: list[str]) -> None:
    for name, count in Counter(columns).items():
        if count > 1:
            raise InputError(f"The query has {count} columns called {name!r}. Rename them with AS.")


def _unique_columns(cursor: psycopg.Cursor[Any]) -> Iterator[tuple[str, str]]:
    """Yield each of a query's columns that is a table's key, with that key's full name."""
    result = cursor.pgresult
    assert result is not None
    for number, column in enumerate(cursor.description or []):
        origin = (result.ftable(number), result.ftablecol(number))
        for (key,) in cursor.connection.execute(statements("jobs")["unique_column"], origin):
            yield column.name, key
