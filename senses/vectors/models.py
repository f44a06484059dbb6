"""Vector models in the store: written whole or not at all, read back, and removed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import xxhash
from psycopg import sql
from psycopg.rows import class_row
from psycopg.types.json import Jsonb

from senses.db import copy, hnsw, partitions
from senses.db.connection import Connection, long_transaction
from senses.db.schema import vector_schema
from senses.db.statements import statements
from senses.errors import InputError
from senses.runtime.arrays import Array
from senses.runtime.defaults import INDEXED_WORDS

DEFAULT = "default"
MOST_DIMENSIONS = 4000  # the most that pgvector indexes
_BLOCK = 20_000
_SQL = statements("models")
_TABLES = {
    "synset_vector": ["synset", "id"],
    "word_vector": ["word", "rank"],
    "sense_vector": ["word", "synset"],
}
"""A model's tables, each with the columns that queries choose rows by."""


@dataclass(frozen=True)
class Model:
    id: int
    name: str
    kind: str
    dimensions: int
    digest: str


def find(connection: Connection, name: str) -> Model:
    cursor = connection.cursor(row_factory=class_row(Model))
    return cursor.execute(_SQL["find"], [name]).fetchall()[0]


def synset_names(connection: Connection) -> list[str]:
    """List every synset, in order of id."""
    return list(connection.execute(_SQL["synset_names"], binary=True).fetchall()[0][0])


def exists(connection: Connection, name: str) -> bool:
    return bool(connection.execute(_SQL["exists"], [name]).rowcount)


def check_new_name(connection: Connection, name: str) -> None:
    if not re.fullmatch(r"[^\x00-\x1f]{1,200}", name):
        raise InputError("A model's name has 1 to 200 characters, and no control characters.")
    if exists(connection, name):
        raise InputError(
            f"There is a model named {name!r}. Choose another name, or remove that model first."
        )


class ModelWriter:
    """Adds vectors to a new model. Zero vectors have no direction, and are left out."""

    def __init__(self, connection: Connection, id: int) -> None:
        self._connection, self.id = connection, id
        self.digest = xxhash.xxh3_128()
        self.rows = dict.fromkeys(_TABLES, 0)
        self.dimensions = 0

    def add_synsets(self, vectors: Array) -> None:
        """Add (synsets, dimensions), a row for each of WordNet's."""
        # WordNet goes topic by topic. HNSW links the topics better if a sample of all comes first.
        ids = np.argsort(np.arange(len(vectors)) % 8 > 0, kind="stable").astype(np.int32)
        names = synset_names(self._connection)
        columns = {"id": ids, "synset": [names[id] for id in ids.tolist()]}
        self._add("synset_vector", vectors[ids], columns)

    def add_words(self, words: Sequence[str], vectors: Array) -> None:
        ranks = np.arange(len(words), dtype=np.int32) + self.rows["word_vector"] + 1
        self._add("word_vector", vectors, {"word": words, "rank": ranks.astype(np.int32)})

    def add_senses(
        self, words: Sequence[str], synsets: Sequence[str], counts: Array, vectors: Array
    ) -> None:
        columns = {"word": words, "synset": synsets, "count": counts.astype(np.int64)}
        self._add("sense_vector", vectors, columns)

    def _add(self, table: str, vectors: Array, columns: Mapping[str, Any]) -> None:
        self.dimensions = vectors.shape[1]
        if not 0 < self.dimensions <= MOST_DIMENSIONS:
            raise InputError(f"Vectors have 1 to {MOST_DIMENSIONS:,} dimensions.")
        for start in range(0, len(vectors), _BLOCK):
            with np.errstate(over="ignore"):
                block = vectors[start : start + _BLOCK].astype(np.float16)
            if not np.isfinite(block).all():
                raise InputError("A vector holds NaN or a number beyond ±65,504.")
            kept = np.flatnonzero((block.view(np.uint16) & 0x7FFF).any(axis=1))
            if not len(kept):
                continue
            encoded = {"embedding": copy.halfvecs(block[kept])}
            for name, values in columns.items():
                if isinstance(values, np.ndarray):
                    encoded[name] = copy.numbers(values[start + kept])
                else:
                    encoded[name] = copy.texts(values[i] for i in (start + kept).tolist())
            for column in encoded.values():
                self.digest.update(column[-1].data.data)
            encoded["model"] = copy.integers(self.id, len(kept))
            copy.copy_columns(self._connection, f"{table}_{self.id}", encoded)
            self.rows[table] += len(kept)


@contextmanager
def writing(
    connection: Connection,
    name: str,
    *,
    kind: str,
    origin: str,
    settings: Mapping[str, Any],
    indexed_words: int = INDEXED_WORDS,
    index_later: bool = False,
) -> Iterator[ModelWriter]:
    """Create a model in one transaction; it is indexed and appears when the block ends."""
    with long_transaction(connection):
        check_new_name(connection, name)
        id = 1 if name == DEFAULT else connection.execute(_SQL["new_id"]).fetchall()[0][0]
        partitions.create(connection, "model", id)
        writer = ModelWriter(connection, id)
        yield writer
        if not any(writer.rows.values()):
            raise InputError(f"{origin} gives no vectors.")
        connection.execute(
            _SQL["insert"],
            [
                *(id, name, kind, writer.dimensions, origin, Jsonb(dict(settings))),
                *(*writer.rows.values(), indexed_words, writer.digest.hexdigest()),
            ],
        )
        publish(connection, id, index_later=index_later)


def publish(connection: Connection, id: int, *, index_later: bool = False) -> None:
    """Index a model's filled tables, attach them, and create its views.

    With `index_later`, the HNSW indexes are left to `hnsw.start_missing`.
    """
    [(dimensions,)] = connection.execute(_SQL["dimensions"], [id])
    for parent, index in hnsw.planned(connection, id).items():
        names = {
            "table": partitions.table(parent, id),
            "pgvector": vector_schema(connection),
            "dimensions": dimensions,
        }
        # First, as the planner's count of rows sets the size of a hash index.
        partitions.analyse(connection, parent, id, [*_TABLES[parent], "model"])
        connection.execute(_SQL[f"index_{parent}"].format(**names))
        if not index_later:
            hnsw.build(connection, index)
        if id != hnsw.DEFAULT_MODEL:  # its views stand in the .sql files
            connection.execute(_SQL[f"view_{parent}"].format(view=_view(parent, id), **names))
    partitions.attach(connection, "model", id)


def _view(parent: str, id: int) -> sql.Identifier:
    return sql.Identifier("senses", f"{parent}s_{id}")


def synset_matrix(connection: Connection, model: Model) -> Array:
    """Read a model's vectors as (synsets, dimensions), with zeros where it has none."""
    table = partitions.table("synset_vector", model.id)
    ids, vectors = copy.read_vectors(connection, _SQL["synset_vectors"].format(table=table))
    count = connection.execute(_SQL["count_synsets"]).fetchall()[0][0]
    matrix = np.zeros((count, model.dimensions), np.float32)
    matrix[ids] = vectors.reshape(-1, model.dimensions)
    return matrix


def remove(connection: Connection, name: str) -> Model:
    if name == DEFAULT:
        raise InputError("The default model is part of the store, and can't be removed.")
    model = find(connection, name)
    with connection.transaction():
        for parent in _TABLES:
            connection.execute(_SQL["drop_view"].format(view=_view(parent, model.id)))
        connection.execute(_SQL["delete"], [model.id])
    partitions.drop_ownerless(connection, "model")
    return model
