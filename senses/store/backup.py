"""A whole store as one file: a ZIP of each table's binary COPY, taken from one snapshot.

`pg_dump` would tie the file to its server's version and to pgvector's schema.
"""

import io
import json
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from psycopg import sql

from senses import __version__
from senses.db import partitions, schema, tables
from senses.db.connection import Connection, Database, connect, long_transaction
from senses.errors import InputError
from senses.jobs import ledger
from senses.runtime.folders import replacing
from senses.runtime.progress import Progress
from senses.vectors import models

_MANIFEST = "manifest.json"


def _parts(connection: Connection) -> Iterator[dict[str, Any]]:
    """Describe each table that holds data, owners before what they own."""
    owners = {parent: kind for kind, parents in partitions.OWNED.items() for parent in parents}
    for table in sorted(tables.metadata.sorted_tables, key=lambda table: table.name in owners):
        columns = table.columns.keys()
        if table.name in owners:
            query = sql.SQL("SELECT id FROM {} ORDER BY id").format(
                sql.Identifier("senses", owners[table.name])
            )
            for (id,) in connection.execute(query).fetchall():
                yield {
                    "table": f"{table.name}_{id}",
                    "columns": columns,
                    "owner": [owners[table.name], id],
                }
        elif table is not tables.release:
            yield {"table": table.name, "columns": columns}


def _copy(part: dict[str, Any], direction: str) -> sql.Composed:
    return sql.SQL("COPY {} ({}) {} (FORMAT binary)").format(
        sql.Identifier("senses", part["table"]),
        sql.SQL(", ").join(map(sql.Identifier, part["columns"])),
        sql.SQL(direction),
    )


def backup(database: Database, file: Path, progress: Progress) -> None:
    with (
        connect(database.url()) as connection,
        long_transaction(connection),
        replacing(file) as staging,
    ):
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        staging.touch(0o600)  # it holds users' text
        parts = list(_parts(connection))
        # A snapshot doesn't keep a table from being dropped; a removal must wait for us.
        names = sql.SQL(", ").join(sql.Identifier("senses", part["table"]) for part in parts)
        connection.execute(sql.SQL("LOCK {} IN ACCESS SHARE MODE").format(names))
        manifest = {"version": __version__, "revision": schema.revision(connection), "parts": parts}
        with zipfile.ZipFile(staging, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(_MANIFEST, json.dumps(manifest))
            for done, part in enumerate(parts):
                progress("Backing up", done, len(parts))
                is_dense = "embedding" in part["columns"]  # vectors don't shrink
                archive.compression = zipfile.ZIP_STORED if is_dense else zipfile.ZIP_DEFLATED
                with (
                    connection.cursor().copy(_copy(part, "TO STDOUT")) as copy,
                    io.BufferedWriter(
                        archive.open(part["table"], "w", force_zip64=True), 1 << 20
                    ) as entry,
                ):
                    entry.writelines(copy)


def restore(database: Database, file: Path, progress: Progress) -> None:
    """Fill an empty store, in one transaction, at the backup's revision; then upgrade it."""
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["revision"] not in schema.revisions():
                raise InputError(
                    f"{file} was written by senses {manifest['version']}. Upgrade senses to restore it."
                )
            schema.upgrade(database, manifest["revision"])
            with connect(database.url()) as connection, long_transaction(connection):
                _fill(connection, archive, manifest["parts"], progress)
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, json.JSONDecodeError) as error:
        raise InputError(
            f"{file} is damaged, or wasn't written by `senses db backup`: {error}"
        ) from error
    schema.upgrade(database)
    with connect(database.url()) as connection:
        for (job,) in connection.execute("SELECT id FROM senses.job").fetchall():
            ledger.summarise(connection, job)


def _fill(
    connection: Connection,
    archive: zipfile.ZipFile,
    parts: list[dict[str, Any]],
    progress: Progress,
) -> None:
    connection.execute("LOCK senses.wordnet IN EXCLUSIVE MODE")
    if connection.execute("SELECT FROM senses.wordnet").rowcount:
        raise InputError(
            "This store isn't empty. Restore into a new database, or a new SENSES_HOME."
        )
    owners = list(dict.fromkeys(tuple(part["owner"]) for part in parts if "owner" in part))
    for kind, id in owners:
        partitions.create(connection, kind, id)
    for done, part in enumerate(parts):
        progress("Restoring", done, len(parts))
        with (
            archive.open(part["table"]) as entry,
            connection.cursor().copy(_copy(part, "FROM STDIN")) as copy,
        ):
            shutil.copyfileobj(entry, copy, 1 << 20)
        if "owner" not in part:
            connection.execute(
                sql.SQL("ANALYZE {}").format(sql.Identifier("senses", part["table"]))
            )
    for done, (kind, id) in enumerate(owners):
        progress("Indexing", done, len(owners))
        if kind == "job":
            ledger.publish(connection, id)
            ledger.index_passages(connection, id)
        else:
            models.publish(connection, id)
    for kind in partitions.OWNED:
        restart = (
            "SELECT setval(pg_get_serial_sequence({}, 'id'), coalesce(max(id), 0) + 1) FROM {}"
        )
        connection.execute(
            sql.SQL(restart).format(f"senses.{kind}", sql.Identifier("senses", kind))
        )
