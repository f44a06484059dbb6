"""Calling the database's functions from Python, singly and in bulk."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

from psycopg import sql

from senses.db import schema
from senses.db.connection import Connection, Database
from senses.errors import SensesError
from senses.runtime.progress import Progress, silent

StrPath = str | Path
Row = TypeVar("Row", bound=tuple[Any, ...])
DEFINITION = "(SELECT definition FROM senses.synset y WHERE y.name = near.synset)"


def vector_text(vector: Iterable[float]) -> str:
    return f"[{','.join(map(str, map(float, vector)))}]"


class Client:
    def __init__(
        self, database_url: str | None = None, *, pool_size: int = 10, progress: Progress = silent
    ) -> None:
        self.progress = progress
        self._database = Database(database_url, pool_size)
        self._threads = min(pool_size, os.cpu_count() or 1)
        self._is_ready = False

    def close(self) -> None:
        """Close the pooled connections. The embedded server stays up."""
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check(self) -> None:
        if not self._is_ready:
            if schema.edition(self._database) is None:
                raise SensesError("This store has no WordNet yet. Run `senses load-wordnet`.")
            self._is_ready = True

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """Borrow a psycopg connection, in autocommit mode, for SQL of your own."""
        self._check()
        with self._database.pooled() as connection:
            yield connection

    def _fetch(self, query: str | sql.Composable, *parameters: Any) -> list[Any]:
        self._check()
        return self._database.fetch(query, parameters)

    def _value(self, expression: str, *parameters: Any) -> Any:
        return self._fetch(f"SELECT {expression}", *parameters)[0][0]

    def _rows(self, kind: type[Row], query: str | sql.Composable, *parameters: Any) -> list[Row]:
        return [kind(*row) for row in self._fetch(query, *parameters)]

    def _map(
        self,
        call: str,
        columns: Sequence[Sequence[str | None]],
        arguments: Sequence[Any],
        chunk: int,
    ) -> list[Any]:
        """Apply a function to rows of text, named c0, c1 and so on, a chunk a connection."""
        names = ", ".join(f"c{i}" for i in range(len(columns)))
        arrays = ", ".join(["%b::text[]"] * len(columns))
        query = f"SELECT array_agg({call} ORDER BY n) FROM unnest({arrays}) WITH ORDINALITY t ({names}, n)"

        def run(start: int) -> list[Any]:
            parts = (list(column[start : start + chunk]) for column in columns)
            return list(self._fetch(query, *arguments, *parts)[0][0])

        if len(starts := range(0, len(columns[0]), chunk)) == 1:
            return run(0)
        with ThreadPoolExecutor(self._threads) as threads:
            return [value for values in threads.map(run, starts) for value in values]
