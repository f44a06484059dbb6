"""A whole store as one file: a ZIP of each table's binary COPY, taken from one snapshot.

`pg_dump` would tie the file to its server's version and to pgvector's schema.
"""

import io
import json
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NotRequired, TypedDict

from psycopg import sql

from senses import __version__
from senses.db import partitions, schema, tables
from senses.db.connection import Connection, Database, connect, long_transaction
from senses.db.statements import statements
from senses.errors import InputError
from senses.jobs import ledger
from senses.runtime.folders import replacing
from senses.runtime.progress import Progress
from senses.search import tables as search_tables
from senses.vectors import models

_MANIFEST = "manifest.json"
_SQL, _PARTITIONS = statements("backup"), statements("partitions")


class Part(TypedDict):
    """A table, as the manifest describes it."""

    table: str
    columns: list[str]
    owner: NotRequired[
        tuple[str, int]
    ]  # of a partition: "job" or "model", and the number in its name


def _named(table: str) -> sql.Identifier:
    return sql.Identifier("senses", table)


def _parts(connection: Connection) -> Iterator[Part]:
    """Describe each table that holds data, owners before what they own."""
    kinds = {parent: kind for kind, parents in partitions.OWNED.items() for parent in parents}
    for table in sorted(tables.metadata.sorted_tables, key=lambda table: table.name in kinds):
        columns = table.columns.keys()
        if kind := kinds.get(table.name):
            for id in partitions.owners(connection, kind):
                yield Part(table=f"{table.name}_{id}", columns=columns, owner=(kind, id))
        elif table is not tables.release:
            yield Part(table=table.name, columns=columns)


def _copy(statement: str, part: Part) -> sql.Composed:
    columns = sql.SQL(", ").join(map(sql.Identifier, part["columns"]))
    return _SQL[statement].format(table=_named(part["table"]), columns=columns)


def backup(database: Database, file: Path, progress: Progress) -> None:
    with (
        connect(database.url()) as connection,
        long_transaction(connection),
        replacing(file) as staging,
    ):
        connection.execute(_SQL["take_snapshot"])
        staging.touch(0o600)  # it holds users' text
        parts = list(_parts(connection))
        names = sql.SQL(", ").join(_named(part["table"]) for part in parts)
        connection.execute(_SQL["keep_tables"].format(tables=names))
        manifest = {"version": __version__, "revision": schema.revision(connection), "parts": parts}
        with zipfile.ZipFile(staging, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(_MANIFEST, json.dumps(manifest))
            for done, part in enumerate(parts):
                progress("Backing up", done, len(parts))
                is_dense = "embedding" in part["columns"]  # vectors don't shrink
                archive.compression = zipfile.ZIP_STORED if is_dense else zipfile.ZIP_DEFLATED
                with (
                    connection.cursor().copy(_copy("copy_out", part)) as copy,
                    io.BufferedWriter(
                        archive.open(part["table"], "w", force_zip64=True), 1 << 20
                    ) as entry,
                ):
                    entry.writelines(copy)


def restore(database: Database, file: Path, progress: Progress) -> None:
    """Fill an empty store, all or nothing.

    The rows go into the tables of the backup's own revision, which are then upgraded like any
    store's. So a revision finds partitions that have no indexes, and no views or functions.
    Today's code meets the tables only after that, to index them.
    """
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            revision = manifest["revision"]
            if schema.Release(revision, manifest["version"], None).is_newer():
                raise InputError(
                    f"{file} was written by senses {manifest['version']}. Upgrade senses to restore it."
                )
            with schema.migrating(database) as migration:
                connection = migration.connection
                with _emptied_for(revision, migration):
                    migration.upgrade(revision)
                    _fill(connection, archive, manifest["parts"], progress)
                    migration.upgrade()
                _index(connection, progress)
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, json.JSONDecodeError) as error:
        raise InputError(
            f"{file} is damaged, or wasn't written by `senses db backup`: {error}"
        ) from error
    with connect(database.url()) as connection:
        for (job,) in connection.execute(_SQL["jobs"]).fetchall():
            ledger.summarise(connection, job)
        ledger.clear(connection, patience=0)  # a revision may have left emptied tables


@contextmanager
def _emptied_for(revision: str, migration: schema.Migration) -> Iterator[None]:
    """Refuse a store that holds anything. Drop empty tables that are later than a revision."""
    connection = migration.connection
    if found := schema.revision(connection):
        connection.execute(_SQL["keep_loaders_out"])
        if schema.loaded_edition(connection):
            raise InputError(
                "This store isn't empty. Restore into a new database, or a new SENSES_HOME."
            )
    if not found or found <= revision:
        yield
        return
    migration.upgrade()  # after which the tables are those that we declare
    views = set(connection.execute(_SQL["views"]))
    ours = sql.SQL(", ").join(_named(table.name) for table in tables.metadata.sorted_tables)
    connection.execute(_SQL["drop_tables"].format(tables=ours))
    yield
    if lost := sorted(name for (name,) in views - set(connection.execute(_SQL["views"]))):
        raise InputError(
            f"This backup's tables are older than the store's, on which your {', '.join(lost)} "
            "depends. Restore into a new database, or drop that first and create it again afterwards."
        )


def _fill(
    connection: Connection,
    archive: zipfile.ZipFile,
    parts: list[Part],
    progress: Progress,
) -> None:
    """Copy the rows in, going only by the manifest and by the tables that are there."""
    for done, part in enumerate(parts):
        progress("Restoring", done, len(parts))
        table = _named(part["table"])
        if "owner" in part:
            parent = _named(part["table"].rpartition("_")[0])
            [(key,)] = connection.execute(_PARTITIONS["key_column"], [parent.as_string()])
            names = {"table": table, "parent": parent, "owner": part["owner"][1]}
            connection.execute(_PARTITIONS["create"].format(key=sql.Identifier(key), **names))
        with (
            archive.open(part["table"]) as entry,
            connection.cursor().copy(_copy("copy_in", part)) as copy,
        ):
            shutil.copyfileobj(entry, copy, 1 << 20)
        if "owner" in part:
            connection.execute(_PARTITIONS["attach"].format(**names))
        else:
            connection.execute(_SQL["analyse"].format(table=table))
            _continue_ids(connection, table)


def _continue_ids(connection: Connection, table: sql.Identifier) -> None:
    name = table.as_string(connection)
    for (column,) in connection.execute(_SQL["identity_columns"], [name]).fetchall():
        names = {"table": table, "name": name, "column": sql.Identifier(column)}
        connection.execute(_SQL["continue_identity"].format(column_name=column, **names))


def _index(connection: Connection, progress: Progress) -> None:
    """Give each job's and model's tables the indexes and views that a new one's get."""
    owners = [(kind, id) for kind in partitions.OWNED for id in partitions.owners(connection, kind)]
    for done, (kind, id) in enumerate(owners):
        progress("Indexing", done, len(owners))
        for parent in partitions.OWNED[kind]:
            table = partitions.table(parent, id)
            connection.execute(_SQL["detach"].format(parent=_named(parent), table=table))
            # A revision may have made some, which would then be there twice.
            indexes = connection.execute(statements("jobs")["indexes"], [table.as_string()])
            for (index,) in indexes.fetchall():
                connection.execute(_SQL["drop_index"].format(index=_named(index)))
        if kind == "job":
            ledger.publish(connection, id)
            ledger.index_passages(connection, id)
        elif kind == "search":
            search_tables.publish(connection, id)
        else:
            models.publish(connection, id)
