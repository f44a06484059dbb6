"""Calling the database's functions from Python, singly and in bulk."""

import copy
import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from senses.db import schema
from senses.db.connection import Connection, Database, Query
from senses.errors import SensesError
from senses.runtime.progress import Progress, silent
from senses.store import arguments

StrPath = str | Path


class Client:
    def __init__(
        self, database_url: str | None = None, *, pool_size: int = 10, progress: Progress = silent
    ) -> None:
        self.progress = progress
        pool_size = arguments.count(pool_size, "pool_size", 1)
        self._database = Database(arguments.optional_text(database_url, "database_url"), pool_size)
        self._threads = min(pool_size, os.cpu_count() or 1)
        self._is_ready = False

    def __getstate__(self) -> dict[str, Any]:
        """Pickle where the store is. A copy loads its own tables, and reports no progress."""
        settings = {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), functools.cached_property)
        }
        return settings | {"progress": silent, "_is_ready": False}

    def _on_half_the_cores(self) -> Self:
        """Make a store that shares this one's connections, for running two calls side by side."""
        half = copy.copy(self)
        half._threads = max(self._threads // 2, 1)
        return half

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

    def _fetch(self, query: Query, *parameters: Any) -> list[Any]:
        self._check()
        return self._database.fetch(query, parameters)

    def _value(self, expression: str, *parameters: Any) -> Any:
        return self._fetch(f"SELECT {expression}", *parameters)[0][0]

    def _column(self, query: Query, *parameters: Any) -> list[Any]:
        return [value for (value,) in self._fetch(query, *parameters)]

    def _rows[Row: tuple[Any, ...]](
        self, kind: type[Row], query: Query, *parameters: Any
    ) -> list[Row]:
        return [kind(*row) for row in self._fetch(query, *parameters)]

    def _map(
        self,
        query: Query,
        columns: Mapping[str, Sequence[Any]],
        settings: Mapping[str, Any],
        chunk: int,
        *,
        vectors: bool = False,
    ) -> list[Any]:
        """Run a query that turns columns into one array, a chunk of rows a connection."""
        self._check()

        def run(start: int) -> list[Any]:
            parts = {name: list(column[start : start + chunk]) for name, column in columns.items()}
            return list(self._database.fetch(query, {**settings, **parts}, vectors=vectors)[0][0])

        if len(starts := range(0, len(columns["a"]), chunk)) == 1:
            return run(0)
        with ThreadPoolExecutor(self._threads) as threads:
            return [value for values in threads.map(run, starts) for value in values]
