"""The tables of users' lexicons. Their synsets, senses and forms lie in WordNet's tables."""

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import Column, DateTime, Identity, Integer, PrimaryKeyConstraint, Table, func

from senses.db.tables.base import NAME, metadata, owner, required

lexicon = Table(
    "lexicon",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    required("name", NAME, unique=True),
    required("created_at", DateTime(timezone=True), server_default=func.now()),
    comment="The sets of words and senses that users have added.",
)
own_gloss = Table(
    "own_gloss",
    metadata,
    Column("synset", Integer, primary_key=True, autoincrement=False),
    required("embedding", HALFVEC(), comment="Three vectors, end to end"),
    comment="An added synset's gloss and its surroundings, as they were when it was added.",
)
job_revision = Table(
    "job_revision",
    metadata,
    owner("job"),
    required("revision", Integer),
    PrimaryKeyConstraint("job"),
    comment="The revision of the lexicons that all of a job's documents have met. No row means 0.",
)
