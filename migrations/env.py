"""Run the revisions, then replace the views and functions, in one transaction."""

from contextlib import nullcontext
from typing import Any

from alembic import context

from senses.db import schema, tables
from senses.db.connection import Database


def is_declared(name: str | None, kind: str, parents: Any) -> bool:
    """Keep other schemas, and the partitions that jobs and models own, out of comparisons."""
    if kind == "table":
        return f"senses.{name}" in tables.metadata.tables
    return kind != "schema" or name == "senses"


given = context.config.attributes.get("migration")  # the `alembic` command brings none
with nullcontext(given) if given else schema.migrating(Database()) as migration:
    # With a role named senses, SQLAlchemy would take our schema for the default one.
    migration.bind.dialect.default_schema_name = "public"
    context.configure(
        migration.bind,
        target_metadata=tables.metadata,
        version_table_schema="senses",
        include_schemas=True,
        include_name=is_declared,
    )
    context.run_migrations()
    migration.install_routines()
