"""The ids that synsets have outside the store, and other languages' words for them."""

from sqlalchemy import Boolean, Column, Index, Integer, PrimaryKeyConstraint, Table, Text

from senses.db.tables.base import NAME, metadata, required

interlingual_id = Table(
    "interlingual_id",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False, comment="46360 for i46360"),
    required("synset", Integer),
    Index("interlingual_id_by_synset", "synset"),
    comment="Ids of the Collaborative Interlingual Index. A synset that was merged has several.",
)
synset_alias = Table(
    "synset_alias",
    metadata,
    Column("alias", NAME, primary_key=True, comment="In lower case"),
    required("synset", Integer),
    comment="The ids that synsets had in the WN-LMF file that was loaded.",
)
language = Table(
    "language",
    metadata,
    Column("code", NAME, primary_key=True),
    required("wordnet", Text),
    required("url", Text),
    required("licence", Text),
    required("licence_text", Text),
    required("citation", Text),
    required("words", Integer),
    required("synsets", Integer),
    comment="The languages whose words are loaded, each with the wordnet that gave them.",
)
foreign_sense = Table(
    "foreign_sense",
    metadata,
    required("language", NAME),
    required("form", NAME, comment="As senses._foreign_form spells what a user types"),
    required("synset", Integer),
    required("lemma", Text),
    required("is_lemma", Boolean, comment="False for a further form, such as one without vowels"),
    required("rank", Integer, comment="Among the form's senses of one word class"),
    required("uses", Integer, comment="The tag counts of the synset's English words, added up"),
    PrimaryKeyConstraint("language", "form", "synset"),
    Index("foreign_sense_by_synset", "synset"),
    comment="A form of another language's word, in a synset.",
)
