"""The tables that a job or a model owns. Removing one drops them, which frees their space.

They are created apart and then attached, and detached concurrently before they are dropped:
the plain commands would block the readers of every other job and model.
"""

from collections.abc import Iterable

from psycopg import sql

from senses.db.connection import Connection

OWNED = {
    "job": ("document", "passage"),
    "model": ("synset_vector", "word_vector", "sense_vector"),
}


def table(parent: str, owner: int) -> sql.Identifier:
    return sql.Identifier("senses", f"{parent}_{owner}")


def create(connection: Connection, kind: str, owner: int) -> None:
    for parent in OWNED[kind]:
        # The check spares ATTACH a scan; the target keeps whatever fits a page out of TOAST.
        connection.execute(
            sql.SQL(
                "CREATE TABLE {} (LIKE {}, CHECK ({} = {})) WITH (toast_tuple_target = 8160)"
            ).format(
                table(parent, owner), sql.Identifier("senses", parent), sql.Identifier(kind), owner
            )
        )


def attach(connection: Connection, kind: str, owner: int) -> None:
    for parent in OWNED[kind]:
        connection.execute(
            sql.SQL("ALTER TABLE {} ATTACH PARTITION {} FOR VALUES IN ({})").format(
                sql.Identifier("senses", parent), table(parent, owner), owner
            )
        )


def analyse(connection: Connection, parent: str, owner: int, columns: Iterable[str]) -> None:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    connection.execute(sql.SQL("ANALYZE {} ({})").format(table(parent, owner), names))


def drop_ownerless(connection: Connection, kind: str) -> None:
    """Drop the tables of removed jobs or models, and finish any removal that was cut short."""
    query = sql.SQL("""
        SELECT named[1], named[2]::int, inhdetachpending
        FROM pg_class LEFT JOIN pg_inherits ON inhrelid = oid,
             regexp_match(relname, '^(.*)_([0-9]+)$') AS named
        WHERE relnamespace = 'senses'::regnamespace AND relkind = 'r' AND named[1] = ANY (%s)
          AND named[2]::int NOT IN (SELECT id FROM {})
        ORDER BY inhdetachpending DESC""").format(sql.Identifier("senses", kind))
    for parent, owner, pending in connection.execute(query, [list(OWNED[kind])]).fetchall():
        if pending is not None:
            connection.execute(
                sql.SQL("ALTER TABLE {} DETACH PARTITION {} {}").format(
                    sql.Identifier("senses", parent),
                    table(parent, owner),
                    sql.SQL("FINALIZE" if pending else "CONCURRENTLY"),
                )
            )
        connection.execute(sql.SQL("DROP TABLE IF EXISTS {}").format(table(parent, owner)))
