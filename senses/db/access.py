"""Roles that can run every query and change nothing."""

from psycopg import sql

from senses.db.connection import Connection
from senses.db.schema import vector_schema
from senses.db.statements import statements
from senses.errors import InputError

_SQL = statements("access")


def grant_reader(
    connection: Connection, role: str, password: str | None, *, may_create: bool
) -> None:
    """Let a role read the store, with the jobs and models that are added later."""
    name = sql.Identifier(role)
    if role in ("", connection.info.user) or len(role.encode()) > 63:
        raise InputError("Name a role other than the store's owner, in 1 to 63 bytes.")
    with connection.transaction():
        if not connection.execute(_SQL["has_role"], [role]).rowcount:
            if not may_create or not connection.execute(_SQL["may_create_roles"]).fetchall()[0][0]:
                raise InputError(
                    f"There is no role {role!r}. Have an administrator run `CREATE ROLE "
                    f"{name.as_string(connection)} LOGIN PASSWORD …`, then run this again without a password."
                )
            connection.execute(_SQL["create_role"].format(role=name))
        if password:  # hashed here, so that the server's log can't get it
            hashed = connection.pgconn.encrypt_password(
                password.encode(), role.encode(), b"scram-sha-256"
            )
            connection.execute(_SQL["set_password"].format(role=name, hashed=hashed.decode()))
        pgvector = vector_schema(connection)
        connection.execute(_SQL["grant_reading"].format(role=name, pgvector=pgvector))
