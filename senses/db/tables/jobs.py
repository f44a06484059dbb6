"""The tables of jobs, their documents and their passages."""

from pgvector.sqlalchemy import BIT, HALFVEC
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    Identity,
    Index,
    Integer,
    LargeBinary,
    PrimaryKeyConstraint,
    Table,
    Text,
    func,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from senses.db.tables.base import NAME, metadata, owner, required

job = Table(
    "job",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    Column("name", NAME, unique=True, comment="NULL hides the job from readers"),
    required("settings", JSONB, comment="What decides the senses; it can't change"),
    required("corpus", ARRAY(Text)),
    required("run", Integer, server_default="0", comment="Only the latest run may commit"),
    required("documents", BigInteger, server_default="0"),
    required("words", BigInteger, server_default="0"),
    required("annotations", BigInteger, server_default="0"),
    required("created_at", DateTime(timezone=True), server_default=func.now()),
    Column("finished_at", DateTime(timezone=True)),
    required("shelf", Integer),
    Column("hidden_name", NAME, comment="The name of a job that is being removed"),
    Column(
        "replaces", Integer, comment="The job that this one redoes, and whose name it will take"
    ),
    required(
        "reordered",
        Boolean,
        server_default="false",
        comment="Whether any of its documents has a place",
    ),
    required(
        "wear",
        BigInteger,
        server_default="0",
        comment="Documents changed by name since its tables were vacuumed",
    ),
    comment="Annotation jobs. Each is on a shelf: a partition of document and of passage.",
)
source = Table(
    "source",
    metadata,
    owner("job"),
    required("id", Integer),
    required("address", Text),
    required("root", Text, comment="The folder that a file was found in or below"),
    required("name", Text),
    PrimaryKeyConstraint("job", "id"),
    comment="The files, queries and streams that a job's documents came from.",
)
failure = Table(
    "failure",
    metadata,
    owner("job"),
    required("file", Text),
    Column("line", BigInteger),
    required("cause", Text),
    Column("document", Text, comment="The key of a followed table's row"),
    Index("failure_by_document", "document", postgresql_using="hash"),
    comment="What the latest run of a job couldn't read.",
)
sense_count = Table(
    "sense_count",
    metadata,
    required("job", Integer),  # no foreign key, whose check would double the time of a merge
    required("synset", Integer),
    required("count", BigInteger),
    PrimaryKeyConstraint("job", "synset"),
    comment="Uses of each synset, up to the end of a job's last finished run.",
)
sense_tally = Table(
    "sense_tally",
    metadata,
    owner("job"),
    required("synsets", ARRAY(Integer)),
    required("counts", ARRAY(Integer)),
    comment="A batch's changes to sense_count, waiting to be merged.",
)
document = Table(
    "document",
    metadata,
    required("shelf", Integer),
    required("id", Integer),
    required("words", Integer),
    required("annotations", Integer),
    required("digest", LargeBinary),
    required("name", NAME),
    required("file", Text),
    required("metadata", JSONB),
    Column("signs", BIT(384), comment="Of the weighted mean of its senses' default vectors"),
    Column("embedding", HALFVEC(384), comment="That mean; a short document's isn't stored"),
    required("job", Integer),
    required("source", Integer),
    Column("key", NAME, comment="What its source calls it, where another document has that name"),
    Column("place", Double, comment="Its place in the order of reading, where that isn't its id"),
    postgresql_partition_by="LIST (shelf)",
    comment="A job's documents. A row is also the mark that its document is done.",
)
passage = Table(
    "passage",
    metadata,
    required("shelf", Integer),
    required("document", Integer),
    required("start_char", Integer),
    required("token_index", Integer),
    required("sentence", Integer),
    required("synsets", ARRAY(Integer)),
    required("details", ARRAY(BigInteger), comment="Bit fields; senses._annotation reads them"),
    required("text", Text),
    required("job", Integer),
    postgresql_partition_by="LIST (shelf)",
    comment="Pieces that tile a document, each with its annotations as parallel arrays.",
)
