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

from senses.db import copy, partitions
from senses.db.connection import Connection, long_transaction
from senses.db.schema import vector_schema
from senses.errors import InputError
from senses.runtime.arrays import Array
from senses.runtime.defaults import INDEXED_WORDS

DEFAULT = "default"
MOST_DIMENSIONS = 4000  # the most that pgvector indexes
_BLOCK = 20_000
_KEYS = {"synset_vector": "synset", "word_vector": "word", "sense_vector": "word, synset"}
_NUMBERS = {"synset_vector": ["id"], "word_vector": ["rank"], "sense_vector": []}


@dataclass(frozen=True)
class Model:
    id: int
    name: str
    kind: str
    dimensions: int
    digest: str


def find(connection: Connection, name: str) -> Model:
    query = "SELECT id, name, kind, dimensions, digest FROM senses._model_named(%s)"
    return connection.cursor(row_factory=class_row(Model)).execute(query, [name]).fetchall()[0]


def synset_names(connection: Connection) -> list[str]:
    """List every synset, in order of id."""
    query = "SELECT ARRAY(SELECT name FROM senses.synset ORDER BY id)"
    return list(connection.execute(query, binary=True).fetchall()[0][0])


def exists(connection: Connection, name: str) -> bool:
    return bool(connection.execute("SELECT FROM senses.model WHERE name = %s", [name]).rowcount)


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
        self.rows = dict.fromkeys(_KEYS, 0)
        self.dimensions = 0

    def add_synsets(self, vectors: Array) -> None:
        """Add (synsets, dimensions), a row for each of WordNet's."""
        ids = np.arange(len(vectors), dtype=np.int32)
        self._add("synset_vector", vectors, {"id": ids, "synset": synset_names(self._connection)})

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
) -> Iterator[ModelWriter]:
    """Create a model in one transaction; it is indexed and appears when the block ends."""
    with long_transaction(connection):
        check_new_name(connection, name)
        new_id = "SELECT nextval(pg_get_serial_sequence('senses.model', 'id'))"
        id = 1 if name == DEFAULT else connection.execute(new_id).fetchall()[0][0]
        partitions.create(connection, "model", id)
        writer = ModelWriter(connection, id)
        yield writer
        if not any(writer.rows.values()):
            raise InputError(f"{origin} gives no vectors.")
        connection.execute(
            """INSERT INTO senses.model (id, name, kind, dimensions, origin, settings,
                   synsets, words, word_senses, indexed_words, digest)
               VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)""",
            [
                *(id, name, kind, writer.dimensions, origin, Jsonb(dict(settings))),
                *(*writer.rows.values(), indexed_words, writer.digest.hexdigest()),
            ],
        )
        publish(connection, id)


def publish(connection: Connection, id: int) -> None:
    """Index a model's filled tables, attach them, and create its views."""
    query = "SELECT dimensions, indexed_words FROM senses.model WHERE id = %s"
    dimensions, indexed_words = connection.execute(query, [id]).fetchall()[0]
    pgvector = vector_schema(connection)
    typed = sql.SQL("embedding::{}.halfvec({})").format(pgvector, dimensions)
    connection.execute("SET LOCAL maintenance_work_mem = '1GB'")  # HNSW crawls once it spills
    for parent, key in _KEYS.items():
        table = partitions.table(parent, id)
        some = sql.SQL("WHERE rank <= {}" if parent == "word_vector" else "").format(indexed_words)
        view = sql.Identifier("senses", f"{parent}s" if id == 1 else f"{parent}s_{id}")
        # First, as the planner's count of rows sets the size of a hash index.
        partitions.analyse(connection, parent, id, [*key.split(", "), "model", *_NUMBERS[parent]])
        by_key = ["CREATE UNIQUE INDEX ON {table} ({key})"]
        if parent == "synset_vector":
            by_key = ["CREATE INDEX ON {table} USING hash (synset)", "CREATE INDEX ON {table} (id)"]
        for statement in [
            *by_key,
            # At the default of 64, searches lose their way among WordNet's tight clusters.
            """CREATE INDEX ON {table} USING hnsw (({typed}) {pgvector}.halfvec_cosine_ops)
               WITH (ef_construction = 128) {some}""",
        ]:
            connection.execute(
                sql.SQL(statement).format(
                    table=table, key=sql.SQL(key), typed=typed, pgvector=pgvector, some=some
                )
            )
        if id != 1:  # the default model's views stand in the .sql files
            extra = {"word_vector": ", rank", "sense_vector": ", count"}.get(parent, "")
            connection.execute(
                sql.SQL("CREATE VIEW {} AS SELECT {}, {} AS embedding{} FROM {}").format(
                    view, sql.SQL(key), typed, sql.SQL(extra), table
                )
            )
    partitions.attach(connection, "model", id)


def synset_matrix(connection: Connection, model: Model) -> Array:
    """Read a model's vectors as (synsets, dimensions), with zeros where it has none."""
    table = partitions.table("synset_vector", model.id)
    query = sql.SQL("SELECT id, embedding FROM {}").format(table)
    ids, vectors = copy.read_vectors(connection, query)
    count = connection.execute("SELECT count(*) FROM senses.synset").fetchall()[0][0]
    matrix = np.zeros((count, model.dimensions), np.float32)
    matrix[ids] = vectors.reshape(-1, model.dimensions)
    return matrix


def remove(connection: Connection, name: str) -> Model:
    if name == DEFAULT:
        raise InputError("The default model is part of the store, and can't be removed.")
    model = find(connection, name)
    with connection.transaction():
        for parent in _KEYS:
            view = sql.Identifier("senses", f"{parent}s_{model.id}")
            connection.execute(sql.SQL("DROP VIEW {}").format(view))
        connection.execute("DELETE FROM senses.model WHERE id = %s", [model.id])
    partitions.drop_ownerless(connection, "model")
    return model
