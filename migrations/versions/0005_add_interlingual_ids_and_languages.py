"""Add interlingual ids, and other languages' words.

WordNet 3.0 gets its ids here. Another edition's need a download, so `load-wordnet` adds them.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_NAME = sa.Text(collation="C")
_NUMBER_WORDNET_30 = """
INSERT INTO senses.interlingual_id (number, synset)
SELECT row_number() OVER (ORDER BY strpos('arvn', replace(pos, 's', 'a')), wordnet_offset), id
FROM senses.synset
WHERE (SELECT edition = '3.0' AND class_bounds[5] = 117659 FROM senses.wordnet) AND id < 117659;
ANALYZE senses.interlingual_id"""


def _required(name: str, kind: Any, comment: str | None = None) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, autoincrement=False, comment=comment)


def upgrade() -> None:
    op.create_table(
        "interlingual_id",
        _required("number", sa.Integer, "46360 for i46360"),
        _required("synset", sa.Integer),
        sa.PrimaryKeyConstraint("number"),
        comment="Ids of the Collaborative Interlingual Index. A synset that was merged has several.",
        schema="senses",
    )
    op.execute(_NUMBER_WORDNET_30)
    op.create_index("interlingual_id_by_synset", "interlingual_id", ["synset"], schema="senses")
    op.create_table(
        "synset_alias",
        _required("alias", _NAME, "In lower case"),
        _required("synset", sa.Integer),
        sa.PrimaryKeyConstraint("alias"),
        comment="The ids that synsets had in the WN-LMF file that was loaded.",
        schema="senses",
    )
    op.create_table(
        "language",
        _required("code", _NAME),
        *(_required(name, sa.Text) for name in ("wordnet", "url", "licence", "licence_text")),
        _required("citation", sa.Text),
        _required("words", sa.Integer),
        _required("synsets", sa.Integer),
        sa.PrimaryKeyConstraint("code"),
        comment="The languages whose words are loaded, each with the wordnet that gave them.",
        schema="senses",
    )
    op.create_table(
        "foreign_sense",
        _required("language", _NAME),
        _required("form", _NAME, "As senses._foreign_form spells what a user types"),
        _required("synset", sa.Integer),
        _required("lemma", sa.Text),
        _required("is_lemma", sa.Boolean, "False for a further form, such as one without vowels"),
        _required("rank", sa.Integer, "Among the form's senses of one word class"),
        _required("uses", sa.Integer, "The tag counts of the synset's English words, added up"),
        sa.PrimaryKeyConstraint("language", "form", "synset"),
        comment="A form of another language's word, in a synset.",
        schema="senses",
    )
    op.create_index("foreign_sense_by_synset", "foreign_sense", ["synset"], schema="senses")
