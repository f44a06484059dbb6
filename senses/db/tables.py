"""The tables, as SQLAlchemy declares them. `senses.db.views` has the relations to query."""

from typing import Any

from pgvector.sqlalchemy import BIT, HALFVEC
from sqlalchemy import (
    REAL,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    PrimaryKeyConstraint,
    SmallInteger,
    Table,
    Text,
    func,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

metadata = MetaData(schema="senses")
_NAME = Text(collation="C")  # compares fastest, and sorts alike on every server


def _required(name: str, *arguments: Any, **options: Any) -> Column[Any]:
    return Column(name, *arguments, nullable=False, **options)


def _owner(name: str) -> Column[Any]:
    return _required(name, Integer, ForeignKey(f"senses.{name}.id", ondelete="CASCADE"))


release = Table(
    "release",
    metadata,
    _required("version", Text),
    _required("routines", Text),
    comment="The release that installed the views and functions, and their digest. One row.",
)
wordnet = Table(
    "wordnet",
    metadata,
    _required("edition", Text),
    _required("digest", Text),
    _required("text_centre", ARRAY(REAL)),
    _required("word_centre", ARRAY(REAL)),
    _required(
        "class_bounds", ARRAY(Integer), comment="Where the ids of n, v, a and r begin and end"
    ),
    _required("stop_words", ARRAY(Text), comment="What query_senses and contexts pass over"),
    comment="The loaded edition, and the means that centre the encoder's vectors. One row.",
)
synset = Table(
    "synset",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    _required("name", _NAME),
    _required("pos", _NAME),
    _required("wordnet_offset", Integer),
    _required("lexname", _NAME),
    _required("ancestors", ARRAY(Integer), comment="Itself included; deepest first, then by name"),
    _required("distances", ARRAY(SmallInteger), comment="Fewest edges up to each ancestor"),
    _required("depths", ARRAY(SmallInteger), comment="Most edges from each ancestor to a root"),
    Column("root_distance", SmallInteger, comment="Edges to the virtual root"),
    Column("taxonomy_depth", SmallInteger, comment="Leacock and Chodorow's D"),
    _required("antonyms", ARRAY(Integer), comment="Direct, and through adjective clusters"),
    _required("lemmas", ARRAY(Text)),
    _required("definition", Text),
    _required("examples", ARRAY(Text)),
    _required("descendants", ARRAY(Integer), comment="Without itself; in order of id"),
    Index("synset_by_name", "name", unique=True),
    # Fetching rows by name is most of a measure's time, and a hash takes a third less than a tree.
    Index("synset_by_name_hash", "name", postgresql_using="hash"),
    Index("synset_by_offset", "wordnet_offset"),
    comment="WordNet's synsets, each with its hypernym closure.",
)
sense = Table(
    "sense",
    metadata,
    _required("synset", Integer),
    _required("member", SmallInteger, comment="The lemma's place in its synset, from 0"),
    _required("synset_name", _NAME),
    _required("pos", _NAME),
    _required("lemma", _NAME),
    _required("spelling", Text),
    _required("sense_key", _NAME),
    Column("other_key", _NAME, comment="NLTK's key for a second spelling, as of Earth and earth"),
    _required("rank", SmallInteger),
    _required("tag_count", Integer),
    PrimaryKeyConstraint("synset", "member"),
    Index("sense_by_key", "sense_key", unique=True),
    Index("sense_by_other_key", "other_key", postgresql_where="other_key IS NOT NULL"),
    Index("sense_by_lemma", "lemma"),
    comment="A lemma in a synset.",
)
word_form = Table(
    "word_form",
    metadata,
    _required("form", _NAME),
    _required("position", SmallInteger),
    _required("lemma", _NAME),
    _required("pos", _NAME),
    _required("plausible", Boolean),
    PrimaryKeyConstraint("form", "position"),
    comment="Morphy's rules and exception lists, expanded.",
)
relation = Table(
    "relation",
    metadata,
    _required("source", Integer),
    _required("kind", _NAME),
    _required("target", Integer),
    Column("source_lemma", _NAME),
    Column("target_lemma", _NAME),
    Index("relation_by_source", "source"),
    Index("relation_by_target", "target"),
    comment="WordNet's pointers.",
)
gloss_vector = Table(
    "gloss_vector",
    metadata,
    Column("synset", Integer, primary_key=True, autoincrement=False),
    _required("embedding", HALFVEC()),
    comment="The encoder's centred vector of each gloss, before smoothing.",
)
information_content = Table(
    "information_content",
    metadata,
    _required("key", _NAME, comment="The synset's name, and then the source's"),
    _required("source", _NAME),
    _required("synset", _NAME),
    _required("pos", _NAME),
    Column("content", Double, comment="Infinite if never counted; NULL outside the taxonomies"),
    _required(
        "ancestors", ARRAY(Integer), comment="Those that were counted, most informative first"
    ),
    _required("contents", ARRAY(Double)),
    Index("information_content_by_key", "key", postgresql_using="hash"),
    comment="Information content: a row a source and synset.",
)

model = Table(
    "model",
    metadata,
    Column("id", Integer, Identity(start=2), primary_key=True, comment="1 is the default model"),
    _required("name", _NAME, unique=True),
    _required("kind", Text),
    _required("dimensions", Integer),
    _required("origin", Text),
    _required("settings", JSONB),
    _required("words", Integer),
    _required("word_senses", Integer),
    _required("synsets", Integer),
    _required("indexed_words", Integer),
    _required("digest", Text),
    _required("created_at", DateTime(timezone=True), server_default=func.now()),
    comment="Vector models. Each owns a partition of each table of vectors.",
)
synset_vector = Table(
    "synset_vector",
    metadata,
    _required("model", Integer),
    _required("id", Integer, comment="The synset's"),
    _required("synset", _NAME),
    _required("embedding", HALFVEC()),
    postgresql_partition_by="LIST (model)",
    comment="A vector a model and synset.",
)
word_vector = Table(
    "word_vector",
    metadata,
    _required("model", Integer),
    _required("rank", Integer),
    _required("word", _NAME),
    _required("embedding", HALFVEC()),
    postgresql_partition_by="LIST (model)",
    comment="A vector a model and word, commonest first.",
)
sense_vector = Table(
    "sense_vector",
    metadata,
    _required("model", Integer),
    _required("count", BigInteger),
    _required("word", _NAME),
    _required("synset", _NAME),
    _required("embedding", HALFVEC()),
    postgresql_partition_by="LIST (model)",
    comment="A vector a model and word#offset#pos token.",
)

job = Table(
    "job",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    Column("name", _NAME, unique=True, comment="NULL hides the job from readers"),
    _required("settings", JSONB, comment="What decides the senses; it can't change"),
    _required("corpus", ARRAY(Text)),
    _required("run", Integer, server_default="0", comment="Only the latest run may commit"),
    _required("documents", BigInteger, server_default="0"),
    _required("words", BigInteger, server_default="0"),
    _required("annotations", BigInteger, server_default="0"),
    _required("created_at", DateTime(timezone=True), server_default=func.now()),
    Column("finished_at", DateTime(timezone=True)),
    _required("shelf", Integer),
    Column("hidden_name", _NAME, comment="The name of a job that is being removed"),
    Column(
        "replaces", Integer, comment="The job that this one redoes, and whose name it will take"
    ),
    _required(
        "reordered",
        Boolean,
        server_default="false",
        comment="Whether any of its documents has a place",
    ),
    comment="Annotation jobs. Each is on a shelf: a partition of document and of passage.",
)
source = Table(
    "source",
    metadata,
    _owner("job"),
    _required("id", Integer),
    _required("address", Text),
    _required("root", Text, comment="The folder that a file was found in or below"),
    _required("name", Text),
    PrimaryKeyConstraint("job", "id"),
    comment="The files, queries and streams that a job's documents came from.",
)
failure = Table(
    "failure",
    metadata,
    _owner("job"),
    _required("file", Text),
    Column("line", BigInteger),
    _required("cause", Text),
    comment="What the latest run of a job couldn't read.",
)
sense_count = Table(
    "sense_count",
    metadata,
    _required("job", Integer),  # no foreign key, whose check would double the time of a merge
    _required("synset", Integer),
    _required("count", BigInteger),
    PrimaryKeyConstraint("job", "synset"),
    comment="Uses of each synset, up to the end of a job's last finished run.",
)
sense_tally = Table(
    "sense_tally",
    metadata,
    _owner("job"),
    _required("synsets", ARRAY(Integer)),
    _required("counts", ARRAY(Integer)),
    comment="A batch's changes to sense_count, waiting to be merged.",
)
document = Table(
    "document",
    metadata,
    _required("shelf", Integer),
    _required("id", Integer),
    _required("words", Integer),
    _required("annotations", Integer),
    _required("digest", LargeBinary),
    _required("name", _NAME),
    _required("file", Text),
    _required("metadata", JSONB),
    Column("signs", BIT(384), comment="Of the weighted mean of its senses' default vectors"),
    Column("embedding", HALFVEC(384), comment="That mean; a short document's isn't stored"),
    _required("job", Integer),
    _required("source", Integer),
    Column("key", _NAME, comment="What its source calls it, where another document has that name"),
    Column("place", Double, comment="Its place in the order of reading, where that isn't its id"),
    postgresql_partition_by="LIST (shelf)",
    comment="A job's documents. A row is also the mark that its document is done.",
)
passage = Table(
    "passage",
    metadata,
    _required("shelf", Integer),
    _required("document", Integer),
    _required("start_char", Integer),
    _required("token_index", Integer),
    _required("sentence", Integer),
    _required("synsets", ARRAY(Integer)),
    _required("details", ARRAY(BigInteger), comment="Bit fields; senses._annotation reads them"),
    _required("text", Text),
    _required("job", Integer),
    postgresql_partition_by="LIST (shelf)",
    comment="Pieces that tile a document, each with its annotations as parallel arrays.",
)
