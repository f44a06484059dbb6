"""Create the tables."""

import sqlalchemy as sa
from alembic import op
from pgvector.sqlalchemy import BIT, HALFVEC
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "document",
        sa.Column("job", sa.Integer(), nullable=False),
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("words", sa.Integer(), nullable=False),
        sa.Column("annotations", sa.Integer(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("metadata", postgresql.JSONB(), nullable=False),
        sa.Column(
            "signs",
            BIT(length=384),
            nullable=True,
            comment="Of the weighted mean of its senses' default vectors",
        ),
        sa.Column(
            "embedding",
            HALFVEC(dim=384),
            nullable=True,
            comment="That mean; a short document's isn't stored",
        ),
        schema="senses",
        comment="A job's documents. A row is also the mark that its document is done.",
        postgresql_partition_by="LIST (job)",
    )
    op.create_table(
        "gloss_vector",
        sa.Column("synset", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("embedding", HALFVEC(), nullable=False),
        sa.PrimaryKeyConstraint("synset"),
        schema="senses",
        comment="The encoder's centred vector of each gloss, before smoothing.",
    )
    op.create_table(
        "information_content",
        sa.Column(
            "key",
            sa.Text(collation="C"),
            nullable=False,
            comment="The synset's name, and then the source's",
        ),
        sa.Column("source", sa.Text(collation="C"), nullable=False),
        sa.Column("synset", sa.Text(collation="C"), nullable=False),
        sa.Column("pos", sa.Text(collation="C"), nullable=False),
        sa.Column(
            "content",
            sa.Double(),
            nullable=True,
            comment="Infinite if never counted; NULL outside the taxonomies",
        ),
        sa.Column(
            "ancestors",
            postgresql.ARRAY(sa.Integer()),
            nullable=False,
            comment="Those that were counted, most informative first",
        ),
        sa.Column("contents", postgresql.ARRAY(sa.Double()), nullable=False),
        schema="senses",
        comment="Information content: a row a source and synset.",
    )
    op.create_index(
        "information_content_by_key",
        "information_content",
        ["key"],
        unique=False,
        schema="senses",
        postgresql_using="hash",
    )
    op.create_table(
        "job",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column(
            "settings",
            postgresql.JSONB(),
            nullable=False,
            comment="What decides the senses; it can't change",
        ),
        sa.Column("corpus", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column(
            "run",
            sa.Integer(),
            server_default="0",
            nullable=False,
            comment="Only the latest run may commit",
        ),
        sa.Column("documents", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("words", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("annotations", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
        schema="senses",
        comment="Annotation jobs. Each owns a partition of document and of passage.",
    )
    op.create_table(
        "model",
        sa.Column(
            "id",
            sa.Integer(),
            sa.Identity(always=False, start=2),
            nullable=False,
            comment="1 is the default model",
        ),
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("dimensions", sa.Integer(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("settings", postgresql.JSONB(), nullable=False),
        sa.Column("words", sa.Integer(), nullable=False),
        sa.Column("word_senses", sa.Integer(), nullable=False),
        sa.Column("synsets", sa.Integer(), nullable=False),
        sa.Column("indexed_words", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
        schema="senses",
        comment="Vector models. Each owns a partition of each table of vectors.",
    )
    op.create_table(
        "passage",
        sa.Column("job", sa.Integer(), nullable=False),
        sa.Column("document", sa.Integer(), nullable=False),
        sa.Column("start_char", sa.Integer(), nullable=False),
        sa.Column("token_index", sa.Integer(), nullable=False),
        sa.Column("sentence", sa.Integer(), nullable=False),
        sa.Column("synsets", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column(
            "details",
            postgresql.ARRAY(sa.BigInteger()),
            nullable=False,
            comment="Bit fields; senses._annotation reads them",
        ),
        sa.Column("text", sa.Text(), nullable=False),
        schema="senses",
        comment="Pieces that tile a document, each with its annotations as parallel arrays.",
        postgresql_partition_by="LIST (job)",
    )
    op.create_table(
        "relation",
        sa.Column("source", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(collation="C"), nullable=False),
        sa.Column("target", sa.Integer(), nullable=False),
        sa.Column("source_lemma", sa.Text(collation="C"), nullable=True),
        sa.Column("target_lemma", sa.Text(collation="C"), nullable=True),
        schema="senses",
        comment="WordNet's pointers.",
    )
    op.create_index("relation_by_source", "relation", ["source"], unique=False, schema="senses")
    op.create_index("relation_by_target", "relation", ["target"], unique=False, schema="senses")
    op.create_table(
        "release",
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("routines", sa.Text(), nullable=False),
        schema="senses",
        comment="The release that installed the views and functions, and their digest. One row.",
    )
    op.create_table(
        "sense",
        sa.Column("synset", sa.Integer(), nullable=False),
        sa.Column(
            "member",
            sa.SmallInteger(),
            nullable=False,
            comment="The lemma's place in its synset, from 0",
        ),
        sa.Column("synset_name", sa.Text(collation="C"), nullable=False),
        sa.Column("pos", sa.Text(collation="C"), nullable=False),
        sa.Column("lemma", sa.Text(collation="C"), nullable=False),
        sa.Column("spelling", sa.Text(), nullable=False),
        sa.Column("sense_key", sa.Text(collation="C"), nullable=False),
        sa.Column(
            "other_key",
            sa.Text(collation="C"),
            nullable=True,
            comment="NLTK's key for a second spelling, as of Earth and earth",
        ),
        sa.Column("rank", sa.SmallInteger(), nullable=False),
        sa.Column("tag_count", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("synset", "member"),
        schema="senses",
        comment="A lemma in a synset.",
    )
    op.create_index("sense_by_key", "sense", ["sense_key"], unique=True, schema="senses")
    op.create_index("sense_by_lemma", "sense", ["lemma"], unique=False, schema="senses")
    op.create_index(
        "sense_by_other_key",
        "sense",
        ["other_key"],
        unique=False,
        schema="senses",
        postgresql_where="other_key IS NOT NULL",
    )
    op.create_table(
        "sense_count",
        sa.Column("job", sa.Integer(), nullable=False),
        sa.Column("synset", sa.Integer(), nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.UniqueConstraint("job", "synset"),
        schema="senses",
        comment="Uses of each synset, up to the end of a job's last finished run.",
    )
    op.create_table(
        "sense_vector",
        sa.Column("model", sa.Integer(), nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.Column("word", sa.Text(collation="C"), nullable=False),
        sa.Column("synset", sa.Text(collation="C"), nullable=False),
        sa.Column("embedding", HALFVEC(), nullable=False),
        schema="senses",
        comment="A vector a model and word#offset#pos token.",
        postgresql_partition_by="LIST (model)",
    )
    op.create_table(
        "synset",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("pos", sa.Text(collation="C"), nullable=False),
        sa.Column("wordnet_offset", sa.Integer(), nullable=False),
        sa.Column("lexname", sa.Text(collation="C"), nullable=False),
        sa.Column(
            "ancestors",
            postgresql.ARRAY(sa.Integer()),
            nullable=False,
            comment="Itself included; deepest first, then by name",
        ),
        sa.Column(
            "distances",
            postgresql.ARRAY(sa.SmallInteger()),
            nullable=False,
            comment="Fewest edges up to each ancestor",
        ),
        sa.Column(
            "depths",
            postgresql.ARRAY(sa.SmallInteger()),
            nullable=False,
            comment="Most edges from each ancestor to a root",
        ),
        sa.Column(
            "root_distance", sa.SmallInteger(), nullable=True, comment="Edges to the virtual root"
        ),
        sa.Column(
            "taxonomy_depth", sa.SmallInteger(), nullable=True, comment="Leacock and Chodorow's D"
        ),
        sa.Column(
            "antonyms",
            postgresql.ARRAY(sa.Integer()),
            nullable=False,
            comment="Direct, and through adjective clusters",
        ),
        sa.Column("lemmas", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.Column("examples", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column(
            "descendants",
            postgresql.ARRAY(sa.Integer()),
            nullable=False,
            comment="Without itself; in order of id",
        ),
        sa.PrimaryKeyConstraint("id"),
        schema="senses",
        comment="WordNet's synsets, each with its hypernym closure.",
    )
    op.create_index("synset_by_name", "synset", ["name"], unique=True, schema="senses")
    op.create_index(
        "synset_by_name_hash",
        "synset",
        ["name"],
        unique=False,
        schema="senses",
        postgresql_using="hash",
    )
    op.create_index("synset_by_offset", "synset", ["wordnet_offset"], unique=False, schema="senses")
    op.create_table(
        "synset_vector",
        sa.Column("model", sa.Integer(), nullable=False),
        sa.Column("id", sa.Integer(), nullable=False, comment="The synset's"),
        sa.Column("synset", sa.Text(collation="C"), nullable=False),
        sa.Column("embedding", HALFVEC(), nullable=False),
        schema="senses",
        comment="A vector a model and synset.",
        postgresql_partition_by="LIST (model)",
    )
    op.create_table(
        "word_form",
        sa.Column("form", sa.Text(collation="C"), nullable=False),
        sa.Column("position", sa.SmallInteger(), nullable=False),
        sa.Column("lemma", sa.Text(collation="C"), nullable=False),
        sa.Column("pos", sa.Text(collation="C"), nullable=False),
        sa.Column("plausible", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("form", "position"),
        schema="senses",
        comment="Morphy's rules and exception lists, expanded.",
    )
    op.create_table(
        "word_vector",
        sa.Column("model", sa.Integer(), nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("word", sa.Text(collation="C"), nullable=False),
        sa.Column("embedding", HALFVEC(), nullable=False),
        schema="senses",
        comment="A vector a model and word, commonest first.",
        postgresql_partition_by="LIST (model)",
    )
    op.create_table(
        "wordnet",
        sa.Column("edition", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("text_centre", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column("word_centre", postgresql.ARRAY(sa.REAL()), nullable=False),
        sa.Column(
            "class_bounds",
            postgresql.ARRAY(sa.Integer()),
            nullable=False,
            comment="Where the ids of n, v, a and r begin and end",
        ),
        sa.Column(
            "stop_words",
            postgresql.ARRAY(sa.Text()),
            nullable=False,
            comment="What query_senses and contexts pass over",
        ),
        schema="senses",
        comment="The loaded edition, and the means that centre the encoder's vectors. One row.",
    )
    op.create_table(
        "failure",
        sa.Column("job", sa.Integer(), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("line", sa.BigInteger(), nullable=True),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["job"], ["senses.job.id"], ondelete="CASCADE"),
        schema="senses",
        comment="What the latest run of a job couldn't read.",
    )
    op.create_table(
        "sense_tally",
        sa.Column("job", sa.Integer(), nullable=False),
        sa.Column("synsets", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("counts", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.ForeignKeyConstraint(["job"], ["senses.job.id"], ondelete="CASCADE"),
        schema="senses",
        comment="A batch's changes to sense_count, waiting to be merged.",
    )
