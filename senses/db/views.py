"""The public views as SQLAlchemy tables, for queries of your own.

>>> from sqlalchemy import select
>>> from senses.db.views import synsets
>>> with store.engine().connect() as connection:
...     connection.scalar(select(synsets.c.wordnet_offset).where(synsets.c.name == "dog.n.01"))
2084071
"""

import re
from importlib import resources
from typing import Any

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import BigInteger, Boolean, Column, DateTime, Double, Integer, MetaData, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

metadata = MetaData(schema="senses")
_TYPES: dict[str, Any] = {
    **dict.fromkeys(
        ["wordnet_offset", "depth", "rank", "tag_count", "dimensions", "indexed_words"], Integer
    ),
    **dict.fromkeys(
        ["sentence", "token_index", "start_char", "end_char", "synsets", "word_senses"], Integer
    ),
    **dict.fromkeys(["documents", "words", "annotations", "failures", "count"], BigInteger),
    **dict.fromkeys(["line", "id", "pending"], BigInteger),
    **dict.fromkeys(["examples", "lemmas", "corpus"], ARRAY(Text)),
    **dict.fromkeys(["metadata", "settings"], JSONB),
    **dict.fromkeys(["created_at", "finished_at"], DateTime(timezone=True)),
    **dict.fromkeys(["confidence", "content", "lag"], Double),
    "instance": Boolean,
    "embedding": HALFVEC(384),
}
_DEFINITION = re.compile(r"CREATE OR REPLACE VIEW senses\.([a-z]\w*|%I) AS\s")
_ASIDE = re.compile(r"--.*|'[^']*'")
_INNERMOST = re.compile(r"\([^()]*\)|\[[^][]*\]")


def _columns(query: str) -> list[str]:
    """Name the columns of the query that a text starts with: the last word of each expression."""
    query, is_nested = query.partition(";")[0], 1
    while is_nested:
        query, is_nested = _INNERMOST.subn(" ", query)
    selected = re.split(r"\b(?:SELECT|(?<!DISTINCT )FROM)\b", query)[1]
    expressions = re.sub(r"::[\w.]+", "", selected).split(",")
    return [re.findall(r"\w+", expression)[-1] for expression in expressions]


def _declare_views() -> None:
    """Take the views and their columns from db/sql, which is their one definition."""
    for file in resources.files("senses.db").joinpath("sql").iterdir():
        _, *parts = _DEFINITION.split(_ASIDE.sub("", file.read_text("utf-8")))
        for view, query in zip(parts[::2], parts[1::2], strict=True):
            for name in ("annotations", "occurrences") if view == "%I" else (view,):
                Table(name, metadata, *(Column(c, _TYPES.get(c, Text)) for c in _columns(query)))


def __getattr__(name: str) -> Table:
    if (table := metadata.tables.get(f"senses.{name}")) is None:
        raise AttributeError(f"There is no view {name!r}.")
    return table


_declare_views()
__all__ = ["metadata", *(table.name for table in metadata.sorted_tables)]
