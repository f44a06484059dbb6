"""Run the revisions, then replace the views and functions, in one transaction."""

from typing import Any, cast

from alembic import context

from senses.db import schema, tables
from senses.db.connection import Connection, Database


def is_declared(name: str | None, kind: str, parents: Any) -> bool:
    """Keep other schemas, and the partitions that jobs and models own, out of comparisons."""
    if kind == "table":
        return f"senses.{name}" in tables.metadata.tables
    return kind != "schema" or name == "senses"


engine = schema.engine(context.config.attributes.get("database") or Database())
try:
    with engine.begin() as connection:
        driver = cast(Connection, connection.connection.driver_connection)
        schema.prepare(driver)
        # With a role named senses, SQLAlchemy would take our schema for the default one.
        connection.dialect.default_schema_name = "public"
        context.configure(
            connection,
            target_metadata=tables.metadata,
            version_table_schema="senses",
            include_schemas=True,
            include_name=is_declared,
        )
        context.run_migrations()
        schema.install_routines(driver)
finally:
    engine.dispose()
