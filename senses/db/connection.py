"""Connections to one server, and the translation of the driver's errors."""

import functools
import os
import re
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self
from urllib.parse import quote, urlencode

import psycopg
from psycopg import sql
from psycopg.adapt import AdaptersMap
from psycopg.conninfo import conninfo_to_dict
from psycopg.types import TypeInfo
from psycopg_pool import ConnectionPool

from senses.db.embedded import EmbeddedServer
from senses.db.statements import statements
from senses.errors import DatabaseError, InputError, NotFoundError
from senses.runtime import folders

Connection = psycopg.Connection[Any]

Query = str | sql.SQL | sql.Composed
Parameters = Sequence[Any] | Mapping[str, Any]
_Pool = ConnectionPool[Connection]
_Process = tuple[int, int]

_forks: list[int] = []  # the ids of the forks that led to this process
os.register_at_fork(after_in_child=lambda: _forks.append(os.getpid()))

_SQL = statements("server")
# Prepared statements are state on the connection, which a pooler in transaction mode loses.
_OPTIONS: dict[str, Any] = {
    "autocommit": True,
    "prepare_threshold": None,
    "client_encoding": "utf8",
    "fallback_application_name": "senses",
}
_PREPARED_IF_ASKED = {"prepare_threshold": 1 << 62}  # no pooler stands before the embedded server


class OwnConnection(psycopg.Connection[Any]):
    """A connection in autocommit mode, with the settings that we rely on, whatever the server's are."""

    @classmethod
    def connect(cls, conninfo: str = "", **options: Any) -> Self:
        connection = super().connect(conninfo, **(_OPTIONS | options))
        connection.execute(_SQL["settle_session"], [connection.info.backend_pid])
        return connection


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
    with translated_errors(), OwnConnection.connect(url) as connection:
        # Whatever the server's default is: workers update one row of `job`, each in its turn.
        connection.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
        yield connection


@contextmanager
def long_transaction(connection: Connection) -> Iterator[None]:
    """Open a transaction that no timeout meant for a server's queries ends, as pg_dump does."""
    lifting = _SQL["lift_timeouts"].as_string()
    if connection.info.server_version >= 170000:
        lifting += ";" + _SQL["lift_transaction_timeout"].as_string()
    with connection.transaction():
        connection.execute(lifting.encode())
        yield


class Database:
    """The server that a URL names or, without one, the embedded server.

    Each process has a pool of its own, so the object may be inherited by a fork, or pickled.
    """

    def __init__(self, url: str | None = None, pool_size: int = 10) -> None:
        url = url or os.environ.get("SENSES_DATABASE_URL")
        self.embedded = None if url else EmbeddedServer(folders.home())
        self._url = _libpq_url(url) if url else ""
        self._pool_size = pool_size
        self._start_afresh()

    def _start_afresh(self) -> None:
        # A fork must neither use nor close its parent's connections, so it leaves their pool be.
        self._pools: dict[_Process, _Pool] = {}
        weakref.finalize(self, _close, self._pools)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("embedded", "_url", "_pool_size")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_afresh()

    def url(self) -> str:
        """Return a libpq URL, starting the embedded server if need be. It may hold a password."""
        return self.embedded.ensure_running() if self.embedded else self._url

    def _pool(self) -> _Pool:
        if (pool := self._pools.get(_this_process())) is None:
            new: _Pool = ConnectionPool(
                self.embedded.ensure_running if self.embedded else self._url,
                connection_class=OwnConnection,
                kwargs=_PREPARED_IF_ASKED if self.embedded else {},
                min_size=1,
                max_size=self._pool_size,
                open=False,
            )
            pool = self._pools.setdefault(_this_process(), new)  # of racing threads, one wins
        if pool.closed:
            pool.open()
        return pool

    @contextmanager
    def pooled(self) -> Iterator[Connection]:
        """Borrow a connection that is alive, in autocommit mode."""
        with translated_errors():
            pool = self._pool()
            with pool.connection() as connection:
                if _is_alive(connection):
                    yield connection
                    return
            pool.drain()  # what ended one connection has most likely ended them all
            with pool.connection() as connection:
                yield connection

    def fetch(self, query: Query, parameters: Parameters, *, vectors: bool = False) -> list[Any]:
        """Run a query that only reads; if the server has restarted meanwhile, run it again.

        With `vectors`, the parameters may hold pgvector's `HalfVector`s.
        """
        text = (query if isinstance(query, str) else query.as_string()).encode()
        adapt = self._vector_adapter if vectors else None

        def run(connection: Connection) -> list[Any]:
            cursor = connection.cursor()
            if adapt:  # the cursor alone, as users borrow these connections too
                adapt(cursor.adapters)
            return cursor.execute(text, parameters, prepare=True).fetchall()

        with translated_errors(), self._pool().connection() as connection:
            try:
                return run(connection)
            except psycopg.OperationalError:
                if not connection.broken:
                    raise
        with self.pooled() as connection:
            return run(connection)

    @functools.cached_property
    def _vector_adapter(self) -> Callable[[AdaptersMap], None]:
        """pgvector's `register_vector` would miss a schema that isn't on the search path."""
        from pgvector import HalfVector
        from pgvector.psycopg.halfvec import HalfVectorBinaryDumper

        info = TypeInfo("halfvec", *self.fetch(_SQL["halfvec_type"], ())[0])

        class Dumper(HalfVectorBinaryDumper):
            oid = info.oid

        def adapt(adapters: AdaptersMap) -> None:
            adapters.types.add(info)  # for arrays of them
            adapters.register_dumper(HalfVector, Dumper)

        return adapt

    def close(self) -> None:
        """Close this process's connections. The next query opens new ones."""
        _close(self._pools)


def _this_process() -> _Process:
    """An id alone may come again; and servers that fork in C, such as uWSGI, run no hooks."""
    return os.getpid(), len(_forks)


def _close(pools: dict[_Process, _Pool]) -> None:
    if pool := pools.pop(_this_process(), None):
        pool.close()


def _is_alive(connection: Connection) -> bool:
    try:
        connection.execute("")
    except psycopg.OperationalError:
        return False
    return True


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
