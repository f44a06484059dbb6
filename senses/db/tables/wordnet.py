"""The tables of WordNet."""

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import (
    REAL,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    PrimaryKeyConstraint,
    SmallInteger,
    Table,
    Text,
)
from sqlalchemy.dialects.postgresql import ARRAY

from senses.db.tables.base import NAME, metadata, required


def _added_by(table: str) -> tuple[Column[int], Index]:
    column = Column("lexicon", Integer, comment="The lexicon that added it; NULL for WordNet's")
    return column, Index(f"{table}_by_lexicon", "lexicon", postgresql_where="lexicon IS NOT NULL")


wordnet = Table(
    "wordnet",
    metadata,
    required("edition", Text),
    required("digest", Text),
    required("text_centre", ARRAY(REAL)),
    required("word_centre", ARRAY(REAL)),
    required(
        "class_bounds", ARRAY(Integer), comment="Where the ids of n, v, a and r begin and end"
    ),
    required("stop_words", ARRAY(Text), comment="What query_senses and contexts pass over"),
    required("revision", Integer, server_default="0", comment="Counts the changes to lexicons"),
    Column("own_digest", Text, comment="New with each revision; NULL while there is no lexicon"),
    comment="The loaded edition, and the means that centre the encoder's vectors. One row.",
)
synset = Table(
    "synset",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    required("name", NAME),
    required("pos", NAME),
    required("wordnet_offset", Integer),
    required("lexname", NAME),
    required("ancestors", ARRAY(Integer), comment="Itself included; deepest first, then by name"),
    required("distances", ARRAY(SmallInteger), comment="Fewest edges up to each ancestor"),
    required("depths", ARRAY(SmallInteger), comment="Most edges from each ancestor to a root"),
    Column("root_distance", SmallInteger, comment="Edges to the virtual root"),
    Column("taxonomy_depth", SmallInteger, comment="Leacock and Chodorow's D"),
    required("antonyms", ARRAY(Integer), comment="Direct, and through adjective clusters"),
    required("lemmas", ARRAY(Text)),
    required("definition", Text),
    required("examples", ARRAY(Text)),
    required("descendants", ARRAY(Integer), comment="Without itself; in order of id"),
    *_added_by("synset"),
    Index("synset_by_name", "name", unique=True),
    # Fetching rows by name is most of a measure's time, and a hash takes a third less than a tree.
    Index("synset_by_name_hash", "name", postgresql_using="hash"),
    Index("synset_by_offset", "wordnet_offset"),
    comment="WordNet's synsets, each with its hypernym closure.",
)
sense = Table(
    "sense",
    metadata,
    required("synset", Integer),
    required("member", SmallInteger, comment="The lemma's place in its synset, from 0"),
    required("synset_name", NAME),
    required("pos", NAME),
    required("lemma", NAME),
    required("spelling", Text),
    required("sense_key", NAME),
    Column("other_key", NAME, comment="NLTK's key for a second spelling, as of Earth and earth"),
    required("rank", SmallInteger),
    required("tag_count", Integer),
    *_added_by("sense"),
    Column("revision", Integer, comment="The revision of the lexicons that added it"),
    PrimaryKeyConstraint("synset", "member"),
    Index("sense_by_key", "sense_key", unique=True),
    Index("sense_by_other_key", "other_key", postgresql_where="other_key IS NOT NULL"),
    Index("sense_by_lemma", "lemma"),
    comment="A lemma in a synset.",
)
word_form = Table(
    "word_form",
    metadata,
    required("form", NAME),
    required("position", SmallInteger),
    required("lemma", NAME),
    required("pos", NAME),
    required("plausible", Boolean),
    required("own", Boolean, server_default="false", comment="Whether a lexicon added it"),
    PrimaryKeyConstraint("form", "position"),
    Index("word_form_if_own", "lemma", postgresql_where="own"),
    comment="Morphy's rules and exception lists, expanded.",
)
relation = Table(
    "relation",
    metadata,
    required("source", Integer),
    required("kind", NAME),
    required("target", Integer),
    Column("source_lemma", NAME),
    Column("target_lemma", NAME),
    *_added_by("relation"),
    Index("relation_by_source", "source"),
    Index("relation_by_target", "target"),
    comment="WordNet's pointers.",
)
gloss_vector = Table(
    "gloss_vector",
    metadata,
    Column("synset", Integer, primary_key=True, autoincrement=False),
    required("embedding", HALFVEC()),
    comment="The encoder's centred vector of each gloss, before smoothing.",
)
information_content = Table(
    "information_content",
    metadata,
    required("key", NAME, comment="The synset's name, and then the source's"),
    required("source", NAME),
    required("synset", NAME),
    required("pos", NAME),
    Column("content", Double, comment="Infinite if never counted; NULL outside the taxonomies"),
    required(
        "ancestors", ARRAY(Integer), comment="Those that were counted, most informative first"
    ),
    required("contents", ARRAY(Double)),
    Index("information_content_by_key", "key", postgresql_using="hash"),
    comment="Information content: a row a source and synset.",
)
