"""What the declarations of all tables share, and the table that names the release."""

from typing import Any

from sqlalchemy import (
    Column,
    ForeignKey,
    Integer,
    MetaData,
    Table,
    Text,
)

metadata = MetaData(schema="senses")
NAME = Text(collation="C")  # compares fastest, and sorts alike on every server


def required(name: str, *arguments: Any, **options: Any) -> Column[Any]:
    return Column(name, *arguments, nullable=False, **options)


def owner(name: str) -> Column[Any]:
    return required(name, Integer, ForeignKey(f"senses.{name}.id", ondelete="CASCADE"))


release = Table(
    "release",
    metadata,
    required("version", Text),
    required("routines", Text),
    comment="The release that installed the views and functions, and their digest. One row.",
)
