"""Creating, checking and upgrading a store's tables, views and functions."""

import hashlib
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import psycopg
from psycopg import sql

from senses import __version__
from senses.db.connection import (
    Connection,
    Database,
    OwnConnection,
    connect,
    long_transaction,
    translated_errors,
)
from senses.db.statements import statements
from senses.errors import DatabaseError

if TYPE_CHECKING:
    import sqlalchemy

log = logging.getLogger(__name__)

_SQL = statements("schema")
_NEWER = "This store was written by a newer release of senses. Upgrade senses to open it."


def _migrations() -> Path:
    return Path(str(resources.files("senses.migrations")))


def revisions() -> list[str]:
    """List the revisions, oldest first. File names give them, which saves importing Alembic."""
    return sorted(file.name[:4] for file in (_migrations() / "versions").glob("[0-9]*.py"))


def _routines() -> str:
    return "\n".join(
        file.read_text("utf-8") for file in sorted((Path(__file__).parent / "sql").glob("*.sql"))
    )


def _digest() -> str:
    return hashlib.sha256(_routines().encode()).hexdigest()


class Release(NamedTuple):
    """What a store says of the release that last changed its schema."""

    revision: str
    version: str | None
    routines: str | None

    def is_newer(self) -> bool:
        later = _numbers(self.version or "0") > _numbers(__version__)
        return later or self.revision not in revisions()

    def is_current(self) -> bool:
        return (self.revision, self.routines) == (revisions()[-1], _digest())


def release(connection: Connection) -> Release | None:
    """Read the store's release, or return None where there is no store."""
    if not connection.execute(_SQL["exists"]).fetchall()[0][0]:
        return None
    return Release(*connection.execute(_SQL["release"]).fetchall()[0])


def _usable_release(connection: Connection) -> Release | None:
    if (found := release(connection)) and found.is_newer():
        raise DatabaseError(_NEWER)
    return found


def revision(connection: Connection) -> str | None:
    """Return the store's revision, or None where there is no store. A newer store is refused."""
    return found.revision if (found := _usable_release(connection)) else None


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def loaded_edition(connection: Connection) -> str | None:
    row = connection.execute(_SQL["edition"]).fetchone()
    return str(row[0]) if row else None


def edition(database: Database) -> str | None:
    """Return the loaded edition of WordNet, if any. Only the embedded store is upgraded unasked."""
    with connect(database.url()) as connection:
        if (found := _usable_release(connection)) is None:
            return None
        if not found.is_current():
            if not database.embedded:
                raise DatabaseError("This store is of an older release. Run `senses db upgrade`.")
            if found.revision != revisions()[-1]:
                log.info("Upgrading the store to senses %s, once", __version__)
            upgrade(database)
        return loaded_edition(connection)


def pgvector(connection: Connection) -> tuple[str, str] | None:
    """Return the schema that pgvector is installed in, and its version."""
    return connection.execute(statements("server")["pgvector"]).fetchone()


def vector_schema(connection: Connection) -> sql.Identifier:
    """Name the schema that pgvector is installed in."""
    return sql.Identifier(connection.execute(statements("server")["pgvector"]).fetchall()[0][0])


def engine(database: Database) -> sqlalchemy.Engine:
    """Make an engine whose connections never pass from a process to its forks."""
    import sqlalchemy

    def open_connection() -> Connection:
        connection = OwnConnection.connect(database.url())
        connection.autocommit = False
        return connection

    def mark(_: Any, record: Any) -> None:
        record.info["process"] = os.getpid()

    def check(_: Any, record: Any, proxy: Any) -> None:
        if record.info["process"] != os.getpid():
            record.dbapi_connection = proxy.dbapi_connection = None  # the parent's stays open
            raise sqlalchemy.exc.DisconnectionError("The connection is another process's.")
        # SQLAlchemy's own pool_pre_ping would come before this check, on the parent's connection.
        try:
            made.dialect.do_ping(record.dbapi_connection)
        except psycopg.OperationalError as error:
            raise sqlalchemy.exc.InvalidatePoolError(str(error)) from error

    made = sqlalchemy.create_engine("postgresql+psycopg://", creator=open_connection)
    sqlalchemy.event.listen(made, "connect", mark)
    sqlalchemy.event.listen(made, "checkout", check)
    return made


class Migration:
    """A transaction in which the schema may change. `migrating` opens it."""

    def __init__(self, bind: sqlalchemy.Connection) -> None:
        self.bind = bind
        self.connection = cast(Connection, bind.connection.driver_connection)

    def upgrade(self, target: str = "head") -> None:
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"migration": self})
        config.set_main_option("script_location", str(_migrations()).replace("%", "%%"))
        command.upgrade(config, target)

    def install_routines(self) -> None:
        """Replace the views and functions. In their files, `pgvector.` stands for its schema."""
        found = release(self.connection)
        if found and found.revision == revisions()[-1] and not found.is_current():
            schema = vector_schema(self.connection).as_string(self.connection)
            self.connection.execute(_routines().replace("pgvector.", f"{schema}.").encode())
            self.connection.execute(_SQL["record_release"], [__version__, _digest()])


@contextmanager
def migrating(database: Database) -> Iterator[Migration]:
    """Open the one transaction of a change of schema, which no other change runs beside."""
    from sqlalchemy.exc import DBAPIError

    own = engine(database)
    with translated_errors():
        try:
            with own.connect() as bind, bind.begin():
                migration = Migration(bind)
                # Each statement must see what the migration before ours has committed.
                migration.connection.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
                with long_transaction(migration.connection):
                    _prepare(migration.connection)
                    yield migration
        except DBAPIError as error:
            raise error.orig or error from None
        finally:
            own.dispose()


def upgrade(database: Database, target: str = "head") -> None:
    """Bring the schema up to this release, all or nothing."""
    with migrating(database) as migration:
        migration.upgrade(target)


def _prepare(connection: Connection) -> None:
    """Take the migrations' lock, check the server, and put pgvector on the search path."""
    connection.execute(_SQL["lock"])
    _usable_release(connection)
    if connection.info.server_version < 150000:
        raise DatabaseError("senses needs PostgreSQL 15 or later.")
    if connection.info.parameter_status("server_encoding") != "UTF8":
        raise DatabaseError("senses needs a database created with ENCODING 'UTF8'.")
    try:
        connection.execute(_SQL["create_extension"])
    except psycopg.Error as error:
        raise DatabaseError(
            f"pgvector isn't in this database ({error.diag.message_primary}). "
            "Have an administrator install it and run `CREATE EXTENSION vector` there."
        ) from error
    schema, version = pgvector(connection) or ("", "0")
    if _numbers(version) < [0, 8]:
        raise DatabaseError("senses needs pgvector 0.8 or later: ALTER EXTENSION vector UPDATE.")
    connection.execute(_SQL["create_schema"])
    connection.execute(_SQL["use_pgvector"].format(schema=sql.Identifier(schema)))
