"""Describing a server and its store, without starting the one or upgrading the other."""

from typing import NamedTuple

from senses.db import hnsw, schema
from senses.db.connection import Database, connect, without_password
from senses.db.statements import statements
from senses.runtime import folders


class Status(NamedTuple):
    """What can't be known, such as the contents of a stopped server, is None."""

    server: str  # embedded or external
    running: bool
    url: str  # without any password
    home: str | None
    cache: str
    postgresql: str | None = None
    listening: str | None = None
    bytes: int | None = None
    pgvector: str | None = None
    schema: str | None = None  # absent, current, older or newer
    release: str | None = None
    wordnet: str | None = None
    jobs: int | None = None
    models: int | None = None
    indexed: bool | None = None  # False while the default model's HNSW indexes are being built


def status(database: Database) -> Status:
    embedded = database.embedded
    url = embedded.url() if embedded else database.url()
    found = Status(
        server="embedded" if embedded else "external",
        running=not embedded or embedded.is_running(),
        url=without_password(url)[0],
        home=str(embedded.home) if embedded else None,
        cache=str(folders.cache()),
    )
    if not found.running:
        return found
    with connect(url) as connection:
        [(version, listening, size)] = connection.execute(statements("server")["describe"])
        _, pgvector = schema.pgvector(connection) or (None, None)
        found = found._replace(
            postgresql=version, listening=listening, bytes=size, pgvector=pgvector
        )
        release = schema.release(connection)
        if release is None:
            return found._replace(schema="absent")
        if release.is_newer():  # its tables may be anything
            return found._replace(schema="newer", release=release.version)
        [(jobs, models)] = connection.execute(statements("server")["contents"])
        return found._replace(
            schema="current" if release.is_current() else "older",
            release=release.version,
            wordnet=schema.loaded_edition(connection),
            jobs=jobs,
            models=models,
            indexed=not hnsw.missing(connection) if models else None,
        )
