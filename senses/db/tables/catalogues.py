"""The table of the metadata that users give to documents."""

from sqlalchemy import Column, PrimaryKeyConstraint, Table, Text
from sqlalchemy.dialects.postgresql import JSONB

from senses.db.tables.base import NAME, metadata, owner, required

catalogue = Table(
    "catalogue",
    metadata,
    owner("job"),
    required("document", NAME),
    required("fields", JSONB),
    Column("own", JSONB, comment="The document's metadata without these fields"),
    Column("file", Text, comment="The table, which is no part of the corpus"),
    PrimaryKeyConstraint("job", "document"),
    comment="Metadata from users' tables, which is laid over a document's own.",
)
