"""What the methods need from a store, read once and then cached on disk as arrays."""

import logging
import string
from collections.abc import Callable, Collection, Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np
import xxhash
from psycopg import sql

from senses.db import partitions
from senses.db.connection import Connection, connect
from senses.db.copy import read_vectors
from senses.db.statements import statements
from senses.runtime import folders
from senses.runtime.arrays import Array, cached_arrays, offsets_of
from senses.vectors import models
from senses.wsd import weights
from senses.wsd.inventory import (
    ENGLISH,
    FOREIGN,
    FUNCTION_WORD,
    FormIndex,
    Inventory,
    build_index,
    build_inventory,
)
from senses.wsd.tokens import character_table

log = logging.getLogger(__name__)


_SQL = statements("derived")


def read_inventory(connection: Connection) -> Inventory:
    rows = connection.execute(_SQL["senses"], binary=True).fetchall()
    return build_inventory(rows, models.synset_names(connection))


def read_index(connection: Connection, inventory: Inventory, loose: Collection[str]) -> FormIndex:
    forms = connection.execute(_SQL["forms"]).fetchall()
    flagged = {
        FUNCTION_WORD: [*weights.word_list("function_words"), *string.ascii_lowercase],
        ENGLISH: weights.word_list("english_words"),
        FOREIGN: weights.word_list("foreign_words"),
    }
    return build_index(inventory, forms, flagged, character_table(), weights.stop_words(), loose)


class DerivedTables:
    def __init__(self, url: str) -> None:
        self.url = url
        self.digest = self.rows(_SQL["digest"])[0][0]
        self.describe = cache(self._describe)

    def rows(self, query: str | sql.SQL | sql.Composed, *parameters: Any) -> list[Any]:
        with connect(self.url) as connection:
            statement = query.encode() if isinstance(query, str) else query
            return connection.execute(statement, parameters or None, binary=True).fetchall()

    def cached(
        self,
        name: str,
        key: object,
        compute: Callable[[], Mapping[str, Array]],
        *,
        quiet: bool = False,
    ) -> dict[str, Array]:
        """Return arrays that follow from this store's WordNet and from `key`."""
        digest = xxhash.xxh3_64_hexdigest(repr((self.digest, key)).encode())
        folder = folders.derived(f"{name}-{digest}")
        if not quiet and not folder.exists():
            log.info("Building the %s tables, once", name.partition("-")[0])
        return cached_arrays(folder, compute)

    def _read(self, reader: Callable[..., Any], *arguments: Any) -> Any:
        with connect(self.url) as connection:
            return reader(connection, *arguments)

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory(
            **self.cached("inventory", None, lambda: self._read(read_inventory)._asdict())
        )

    @cached_property
    def _definitions(self) -> dict[str, Array]:
        def read() -> dict[str, Array]:
            rows = self.rows(_SQL["definitions"])
            texts = [text.encode() for (text,) in rows]
            lengths = np.array(list(map(len, texts)))
            return {"text": np.frombuffer(b"".join(texts), np.uint8), "bounds": offsets_of(lengths)}

        return self.cached("definition", None, read)

    def _describe(self, sense: int) -> tuple[str, str, str, str, str]:
        """Return a sense's lemma, part of speech, synset, key and definition."""
        inventory, synset = self.inventory, self.inventory.synsets[sense]
        start, end = self._definitions["bounds"][synset : synset + 2]
        definition = self._definitions["text"][start:end].tobytes().decode()
        name = inventory.synset_name(sense)
        return (
            inventory.lemma(sense),
            name.rsplit(".", 2)[1],
            name,
            inventory.key(sense),
            definition,
        )

    @cached_property
    def index(self) -> FormIndex:
        """The forms that every method but MSSA looks for."""
        loose = weights.word_list("loose_phrases")

        def build() -> Any:
            return self._read(read_index, self.inventory, loose)._asdict()

        return FormIndex(**self.cached("index", None, build))

    def paper_index(self, stop_words: Collection[str]) -> FormIndex:
        """The forms that MSSA looks for: NLTK's readings of single words."""

        def build() -> dict[str, Array]:
            forms = self.rows(_SQL["single_forms"])
            stops = {FUNCTION_WORD: [word for word in stop_words if word.isalpha()]}
            characters = character_table(letters_only=True)
            return build_index(self.inventory, forms, stops, characters)._asdict()

        return FormIndex(**self.cached("paper-index", sorted(stop_words), build))

    def synset_vectors(self, model: str = models.DEFAULT) -> Array:
        with connect(self.url) as connection:
            return models.synset_matrix(connection, models.find(connection, model))

    def vectors_of(self, synsets: list[int], name: str) -> Array:
        """Return a model's vectors of some synsets, with zeros where it has none."""
        with connect(self.url) as connection:
            model = models.find(connection, name)
            table = partitions.table("synset_vector", model.id)
            places, found = read_vectors(
                connection, _SQL["vectors_of"].format(ids=synsets, table=table)
            )
        vectors = np.zeros((len(synsets), model.dimensions), np.float32)
        vectors[places] = found.reshape(-1, model.dimensions)
        return vectors

    def gloss_features(self) -> Array:
        """Return (synsets, 3 * 384): each gloss's vector, and those one and two steps away."""
        from senses.vectors import graph

        with connect(self.url) as connection:
            _, glosses = read_vectors(connection, _SQL["gloss_vectors"])
        relations = self.rows(_SQL["relations"])
        neighbours = graph.neighbour_matrix(relations, len(glosses))
        return np.hstack([glosses, *graph.surroundings(glosses, neighbours)])

    def lexicographer_files(self) -> Array:
        """Number each synset's lexicographer file, alike in every edition."""
        from senses.wordnet.lexnames import LEXNAMES

        names = self.rows(_SQL["lexnames"])
        return np.array([LEXNAMES.index(name) for (name,) in names])
