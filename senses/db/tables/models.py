"""The tables of vector models."""

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import (
    BigInteger,
    Column,
    DateTime,
    Identity,
    Integer,
    Table,
    Text,
    func,
)
from sqlalchemy.dialects.postgresql import JSONB

from senses.db.tables.base import NAME, metadata, required

model = Table(
    "model",
    metadata,
    Column("id", Integer, Identity(start=2), primary_key=True, comment="1 is the default model"),
    required("name", NAME, unique=True),
    required("kind", Text),
    required("dimensions", Integer),
    required("origin", Text),
    required("settings", JSONB),
    required("words", Integer),
    required("word_senses", Integer),
    required("synsets", Integer),
    required("indexed_words", Integer),
    required("digest", Text),
    required("created_at", DateTime(timezone=True), server_default=func.now()),
    comment="Vector models. Each owns a partition of each table of vectors.",
)
synset_vector = Table(
    "synset_vector",
    metadata,
    required("model", Integer),
    required("id", Integer, comment="The synset's"),
    required("synset", NAME),
    required("embedding", HALFVEC()),
    postgresql_partition_by="LIST (model)",
    comment="A vector a model and synset.",
)
word_vector = Table(
    "word_vector",
    metadata,
    required("model", Integer),
    required("rank", Integer),
    required("word", NAME),
    required("embedding", HALFVEC()),
    postgresql_partition_by="LIST (model)",
    comment="A vector a model and word, commonest first.",
)
sense_vector = Table(
    "sense_vector",
    metadata,
    required("model", Integer),
    required("count", BigInteger),
    required("word", NAME),
    required("synset", NAME),
    required("embedding", HALFVEC()),
    postgresql_partition_by="LIST (model)",
    comment="A vector a model and word#offset#pos token.",
)
