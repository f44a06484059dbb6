"""Writing a model out in word2vec's format."""

from pathlib import Path
from typing import Any

from psycopg import sql
from sqlalchemy import ClauseElement, Select, Table, Text, cast, func, literal, select
from sqlalchemy.engine import make_url

from senses.db import copy
from senses.db.connection import Connection
from senses.db.statements import statements
from senses.db.tables.models import sense_vector, synset_vector, word_vector
from senses.db.tables.wordnet import synset
from senses.errors import InputError
from senses.runtime.folders import replacing
from senses.vectors import files, models

_OFFSET = func.lpad(cast(synset.c.wordnet_offset, Text), 8, "0")
_KEYS: dict[str, tuple[Table, Select[Any]]] = {
    "words": (word_vector, select(word_vector.c.word).order_by(word_vector.c.rank)),
    "senses": (
        sense_vector,
        select(func.concat_ws("#", sense_vector.c.word, _OFFSET, synset.c.pos))
        .join_from(sense_vector, synset, synset.c.name == sense_vector.c.synset)
        .order_by(sense_vector.c.count.desc(), sense_vector.c.word, sense_vector.c.synset),
    ),
    "synsets": (synset_vector, select(synset_vector.c.synset).order_by(synset_vector.c.id)),
}
"""Each kind of key, with its table of vectors and the query that lists it in the file's order."""


def export_model(
    connection: Connection, name: str, path: Path, *, keys: str | None, binary: bool
) -> int:
    """Write a model's words, senses or synsets, and return how many."""
    model = models.find(connection, name)
    keys = keys or {"encoder": "synsets"}.get(model.kind, model.kind)
    if keys not in _KEYS:
        raise InputError(f"A model's keys are {', '.join(_KEYS)}; not {keys!r}.")
    table, listed = _KEYS[keys]
    listed = listed.where(table.c.model == model.id)
    embeddings = listed.with_only_columns(literal(0), table.c.embedding)
    with connection.transaction():
        connection.execute(statements("backup")["take_snapshot"])  # a lexicon may add synsets
        names = [name for (name,) in connection.execute(_compiled(listed))]
        _, vectors = copy.read_vectors(connection, _compiled(embeddings))
    if not names:
        raise InputError(f"The model {name!r} has no vectors of {keys}.")
    with replacing(path) as staging:
        return files.write_vectors(staging, names, vectors, binary=binary)


def _compiled(query: ClauseElement) -> sql.SQL:
    """Write the values in, as COPY takes no parameters."""
    dialect, options = make_url("postgresql+psycopg://").get_dialect()(), {"literal_binds": True}
    return sql.SQL(str(query.compile(dialect=dialect, compile_kwargs=options)))
