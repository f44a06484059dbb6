"""Add the metadata that users give to documents from a table."""

from alembic import op

revision = "0009"
down_revision = "0008"

_TABLE = """
CREATE TABLE senses.catalogue (
    job integer NOT NULL REFERENCES senses.job ON DELETE CASCADE,
    document text COLLATE "C" NOT NULL,
    fields jsonb NOT NULL,
    own jsonb,
    file text,
    PRIMARY KEY (job, document));
COMMENT ON TABLE senses.catalogue IS 'Metadata from users'' tables, which is laid over a document''s own.';
COMMENT ON COLUMN senses.catalogue.own IS 'The document''s metadata without these fields';
COMMENT ON COLUMN senses.catalogue.file IS 'The table, which is no part of the corpus';
"""


def upgrade() -> None:
    op.execute(_TABLE)
