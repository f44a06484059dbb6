"""The tables of corrections and pins."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Identity,
    Index,
    Integer,
    PrimaryKeyConstraint,
    Table,
    Text,
    func,
)

from senses.db.tables.base import NAME, metadata, owner, required

correction = Table(
    "correction",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    owner("job"),
    Column("document", NAME, comment="NULL for a pin"),
    Column("start_char", Integer),
    Column("end_char", Integer),
    required("word", Text),
    Column("before", Text, comment="With after, what finds the word again in an edited text"),
    Column("after", Text),
    Column("synset", Integer, comment="NULL for no sense"),
    Column("member", Integer),
    required("lost", Boolean, server_default="false", comment="Its document lacks its text"),
    required("created_at", DateTime(timezone=True), server_default=func.now()),
    Index("correction_by_place", "job", "document", "start_char"),
    comment="The senses that users chose: for one use of a word or, in a pin, for all.",
)
displaced = Table(
    "displaced",
    metadata,
    owner("job"),
    required("document", Integer),
    required("start_char", Integer),
    required("end_char", Integer),
    required("token_index", Integer),
    required("sentence", Integer),
    required("synset", Integer),
    required("member", Integer),
    required("confidence", Integer, comment="As in a passage's details"),
    PrimaryKeyConstraint("job", "document", "start_char"),
    comment="The method's annotations that pins and corrections hide, kept for undoing them.",
)
