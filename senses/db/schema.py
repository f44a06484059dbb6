"""Creating, checking and upgrading a store's tables, views and functions."""

import hashlib
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

from psycopg import sql

from senses import __version__
from senses.db.connection import Connection, Database, connect, translated_errors
from senses.errors import DatabaseError

if TYPE_CHECKING:
    import sqlalchemy

_UPGRADE_LOCK = 0x53454E53_0001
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


def revision(connection: Connection) -> str | None:
    """Return the store's revision, or None where there is no store. A newer store is refused."""
    if not connection.execute("SELECT to_regclass('senses.release')").fetchall()[0][0]:
        return None
    found, version = connection.execute(
        "SELECT version_num, version FROM senses.alembic_version LEFT JOIN senses.release ON true"
    ).fetchall()[0]
    if found not in revisions() or _numbers(version or "0") > _numbers(__version__):
        raise DatabaseError(_NEWER)
    return str(found)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def is_current(connection: Connection) -> bool:
    return revision(connection) == revisions()[-1] and bool(
        connection.execute("SELECT FROM senses.release WHERE routines = %s", [_digest()]).rowcount
    )


def edition(database: Database) -> str | None:
    """Return the loaded edition of WordNet, if any. Only the embedded store is upgraded unasked."""
    with connect(database.url()) as connection:
        if not is_current(connection):
            if revision(connection) is None:
                return None
            if not database.embedded:
                raise DatabaseError("This store is of an older release. Run `senses db upgrade`.")
            upgrade(database)
        row = connection.execute("SELECT edition FROM senses.wordnet").fetchone()
        return str(row[0]) if row else None


def vector_schema(connection: Connection) -> sql.Identifier:
    """Name the schema that pgvector is installed in."""
    query = """SELECT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace
               WHERE extname = 'vector'"""
    return sql.Identifier(connection.execute(query).fetchall()[0][0])


def engine(database: Database) -> "sqlalchemy.Engine":
    import psycopg
    import sqlalchemy

    return sqlalchemy.create_engine(
        "postgresql+psycopg://",
        creator=lambda: psycopg.connect(database.url(), prepare_threshold=None),
        pool_pre_ping=True,
    )


def upgrade(database: Database, target: str = "head") -> None:
    """Bring the schema up to this release, in one transaction."""
    from alembic import command
    from alembic.config import Config
    from sqlalchemy.exc import DBAPIError

    config = Config(attributes={"database": database})
    config.set_main_option("script_location", str(_migrations()).replace("%", "%%"))
    with translated_errors():
        try:
            command.upgrade(config, target)
        except DBAPIError as error:
            raise error.orig or error from None


def prepare(connection: Connection) -> None:
    """Start a migration: take its lock, check the server, and put pgvector on the search path."""
    import psycopg

    connection.execute("SELECT pg_advisory_xact_lock(%s)", [_UPGRADE_LOCK])
    revision(connection)
    if connection.info.server_version < 150000:
        raise DatabaseError("senses needs PostgreSQL 15 or later.")
    if connection.info.parameter_status("server_encoding") != "UTF8":
        raise DatabaseError("senses needs a database created with ENCODING 'UTF8'.")
    try:
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except psycopg.Error as error:
        raise DatabaseError(
            f"pgvector isn't in this database ({error.diag.message_primary}). "
            "Have an administrator install it and run `CREATE EXTENSION vector` there."
        ) from error
    query = "SELECT extversion FROM pg_extension WHERE extname = 'vector'"
    if _numbers(connection.execute(query).fetchall()[0][0]) < [0, 8]:
        raise DatabaseError("senses needs pgvector 0.8 or later: ALTER EXTENSION vector UPDATE.")
    # IF NOT EXISTS would ask for the right to create, even where the schema is there.
    if not connection.execute("SELECT FROM pg_namespace WHERE nspname = 'senses'").rowcount:
        connection.execute("CREATE SCHEMA senses")
    connection.execute(sql.SQL("SET LOCAL search_path = {}").format(vector_schema(connection)))


def install_routines(connection: Connection) -> None:
    """Replace the views and functions. In their files, `pgvector.` stands for its schema."""
    if revision(connection) != revisions()[-1] or is_current(connection):
        return
    connection.execute("SELECT '[1]'::vector")  # loads pgvector, so that any role may SET hnsw.*
    schema = vector_schema(connection).as_string(connection)
    connection.execute(_routines().replace("pgvector.", f"{schema}.").encode())
    connection.execute("DELETE FROM senses.release")
    connection.execute("INSERT INTO senses.release VALUES (%s, %s)", [__version__, _digest()])
