"""Roles that can run every query and change nothing."""

from psycopg import sql

from senses.db.connection import Connection
from senses.db.schema import vector_schema
from senses.errors import InputError


def grant_reader(
    connection: Connection, role: str, password: str | None, *, may_create: bool
) -> None:
    """Let a role read the store, with the jobs and models that are added later."""
    name = sql.Identifier(role)
    if role in ("", connection.info.user) or len(role.encode()) > 63:
        raise InputError("Name a role other than the store's owner, in 1 to 63 bytes.")
    with connection.transaction():
        if not connection.execute("SELECT FROM pg_roles WHERE rolname = %s", [role]).rowcount:
            query = "SELECT rolsuper OR rolcreaterole FROM pg_roles WHERE rolname = current_user"
            if not may_create or not connection.execute(query).fetchall()[0][0]:
                raise InputError(
                    f"There is no role {role!r}. Have an administrator run `CREATE ROLE "
                    f"{name.as_string(connection)} LOGIN PASSWORD …`, then run this again without a password."
                )
            connection.execute(sql.SQL("CREATE ROLE {} LOGIN").format(name))
        if password:  # hashed here, so that the server's log can't get it
            hashed = connection.pgconn.encrypt_password(
                password.encode(), role.encode(), b"scram-sha-256"
            )
            connection.execute(sql.SQL("ALTER ROLE {} PASSWORD {}").format(name, hashed.decode()))
        pgvector = vector_schema(connection)
        for statement in [
            "GRANT USAGE ON SCHEMA senses, {pgvector} TO {role}",
            "GRANT SELECT ON ALL TABLES IN SCHEMA senses TO {role}",
            "GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA senses TO {role}",
            "ALTER DEFAULT PRIVILEGES IN SCHEMA senses GRANT SELECT ON TABLES TO {role}",
            "ALTER DEFAULT PRIVILEGES IN SCHEMA senses GRANT EXECUTE ON FUNCTIONS TO {role}",
        ]:
            connection.execute(sql.SQL(statement).format(role=name, pgvector=pgvector))
