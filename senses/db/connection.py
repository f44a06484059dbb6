"""Connections to one server, and the translation of the driver's errors."""

import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urlencode

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool

from senses.db.embedded import EmbeddedServer
from senses.errors import DatabaseError, InputError, NotFoundError
from senses.runtime import folders

Connection = psycopg.Connection[Any]

# Prepared statements are state on the connection, which a pooler in transaction mode loses.
_OPTIONS: dict[str, Any] = {
    "autocommit": True,
    "prepare_threshold": None,
    "client_encoding": "utf8",
    "fallback_application_name": "senses",
}
_PREPARED_IF_ASKED = {"prepare_threshold": 1 << 62}  # no pooler stands before the embedded server


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError as error:
        raise InputError(f"{error.object[:80]!a} isn't valid Unicode.") from error
    except psycopg.Error as error:
        cause = error.diag.message_primary or str(error).strip()
        message = f"{cause}. {error.diag.message_hint or ''}".strip()
        if isinstance(error, psycopg.errors.NoDataFound):
            raise NotFoundError(message) from error
        if isinstance(error, psycopg.DataError):
            raise InputError(message) from error
        raise DatabaseError(f"PostgreSQL: {message}") from error


@contextmanager
def connect(url: str) -> Iterator[Connection]:
    """Open a connection of one's own, in autocommit mode."""
    with translated_errors(), psycopg.connect(url, **_OPTIONS) as connection:
        # Whatever the server's default is: workers update one row of `job`, each in its turn.
        connection.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
        yield connection


@contextmanager
def long_transaction(connection: Connection) -> Iterator[None]:
    """Open a transaction that no timeout meant for a server's queries ends, as pg_dump does."""
    limits = ["statement", "idle_in_transaction_session"]
    if connection.info.server_version >= 170000:
        limits.append("transaction")
    with connection.transaction():
        connection.execute("".join(f"SET LOCAL {name}_timeout = 0;" for name in limits).encode())
        yield


class Database:
    """The server that a URL names or, without one, the embedded server."""

    def __init__(self, url: str | None = None, pool_size: int = 10) -> None:
        url = url or os.environ.get("SENSES_DATABASE_URL")
        self.embedded = None if url else EmbeddedServer(folders.home())
        self._url = _libpq_url(url) if url else ""
        self._pool_size = pool_size
        self._pool: ConnectionPool[Connection] | None = None
        self._opening = threading.Lock()

    def url(self) -> str:
        """Return a libpq URL, starting the embedded server if need be. It may hold a password."""
        return self.embedded.ensure_running() if self.embedded else self._url

    @contextmanager
    def pooled(self, *, checked: bool = True) -> Iterator[Connection]:
        """Borrow a connection, in autocommit mode. Checking that it is alive costs a round trip."""
        with self._opening:
            if self._pool is None:
                options = _OPTIONS | (_PREPARED_IF_ASKED if self.embedded else {})
                self._pool = ConnectionPool(
                    self.url, kwargs=options, min_size=1, max_size=self._pool_size, open=True
                )
            pool = self._pool
        if checked:
            pool.check()
        with translated_errors(), pool.connection() as connection:
            yield connection

    def fetch(self, query: str | sql.Composable, parameters: Sequence[Any]) -> list[Any]:
        """Run a query that only reads; if the server has restarted meanwhile, run it again."""
        query = query if isinstance(query, str) else query.as_string()
        with self.pooled(checked=False) as connection:
            try:
                return connection.execute(query.encode(), parameters, prepare=True).fetchall()
            except psycopg.OperationalError:
                if not connection.broken:
                    raise
        with self.pooled() as connection:
            return connection.execute(query.encode(), parameters).fetchall()

    def close(self) -> None:
        with self._opening:
            if self._pool is not None:
                self._pool.close()
                self._pool = None


def _libpq_url(url: str) -> str:
    url = re.sub(r"^(postgres(?:ql)?)\+\w+://", r"\1://", url.strip())  # SQLAlchemy's spelling
    try:
        parts = conninfo_to_dict(url)
    except psycopg.Error:
        parts = None
    # An unescaped "@" or "/" moves part of the password into a field that errors quote.
    if parts is None or any(
        "@" in str(parts.get(field, "")) for field in ("host", "port", "dbname")
    ):
        raise InputError(
            "The database URL can't be read. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
            "and percent-encode any of @ / : % ? # in the password."
        )
    return url


def without_password(url: str, role: str | None = None) -> tuple[str, str | None]:
    """Return a URL that is safe to show, perhaps for another role, and the password taken from it."""
    parts = {key: str(value) for key, value in conninfo_to_dict(url).items()}
    password = parts.pop("password", None)
    user, name = parts.pop("user", ""), parts.pop("dbname", "")
    parts.pop("sslpassword", None)
    place = f"{quote(role or user, safe='')}@" if role or user else ""
    if re.fullmatch(r"[\w.-]+", parts.get("host", "")):
        place += parts.pop("host") + (f":{parts.pop('port')}" if "port" in parts else "")
    query = urlencode(parts, safe="/", quote_via=quote)
    return f"postgresql://{place}/{quote(name, safe='')}{'?' if query else ''}{query}", password
