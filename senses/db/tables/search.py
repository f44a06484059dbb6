"""The tables that make a job searchable. They depend on its text, and not on its senses."""

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import BigInteger, Boolean, Column, Identity, Integer, Table, UniqueConstraint
from sqlalchemy.dialects.postgresql import ARRAY, TSVECTOR

from senses.db.tables.base import NAME, metadata, owner, required

search_index = Table(
    "search_index",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    owner("job"),
    required("ready", Boolean, server_default="false", comment="Whether it has every document"),
    required("passages", BigInteger, server_default="0"),
    required("length", BigInteger, server_default="0", comment="The sum of its passages' lengths"),
    required("last_passage", BigInteger, server_default="0", comment="The highest id ever given"),
    UniqueConstraint("job"),
    comment="The searchable jobs. Each owns a partition of search_passage and of search_posting.",
)
search_passage = Table(
    "search_passage",
    metadata,
    required("id", BigInteger),
    required("index", Integer),
    required("document", Integer),
    required("start_char", Integer),
    required("end_char", Integer),
    required("embedding", HALFVEC(384), comment="The encoder's centred unit vector of its text"),
    required("words", TSVECTOR),
    postgresql_partition_by="LIST (index)",
    comment="The stretches of a document that search ranks.",
)
search_posting = Table(
    "search_posting",
    metadata,
    required("index", Integer),
    required("count", Integer, comment="Of its postings; negative where they undo earlier ones"),
    required("stem", NAME),
    required("postings", ARRAY(BigInteger), comment="Bit fields; senses._posting writes them"),
    postgresql_partition_by="LIST (index)",
    comment="The passages that hold each stem, in a few rows a stem.",
)
