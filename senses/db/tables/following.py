"""The tables that jobs follow, and the queues of their rows."""

from typing import Any

from sqlalchemy import Column, DateTime, ForeignKey, Identity, Index, Integer, Table, Text, func
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from senses.db.tables.base import metadata, required

followed = Table(
    "followed",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    # No cascade, which would leave a trigger that fills the queue for nobody.
    required("job", Integer, ForeignKey("senses.job.id"), unique=True),
    required("relation", Text),
    required("key_columns", ARRAY(Text)),
    required("text_column", Text),
    Column(
        "fields", ARRAY(Text), comment="The columns that become metadata; NULL is all the others"
    ),
    Column("layout", JSONB, comment="The table's columns and files, when they were last looked at"),
    comment="The tables that jobs are kept in step with.",
)


def _queue(name: str, comment: str) -> Table:
    """Declare a queue, which users' transactions write to.

    It has no foreign or unique key, which could make them wait or fail, and no sequence, which
    would change what `lastval()` tells them.
    """
    columns: list[Column[Any]] = [
        required("followed", Integer),
        required("queued_at", DateTime(timezone=True), server_default=func.clock_timestamp()),
        Column("key", ARRAY(Text)),
    ]
    index = Index(f"{name}_in_order", "followed", "queued_at")
    return Table(name, metadata, *columns, index, comment=comment)


queued_change = _queue(
    "queued_change", "The keys that triggers have noted. NULL stands for every row."
)
queued_row = _queue("queued_row", "The keys that are left of a pass over a whole table.")
