"""The two parts of a store that methods' tables derive from: WordNet, and the lexicons.

WordNet's tables take long to build and never change. The lexicons' are built anew for each
revision, by the same code, and then joined to them.
"""

import logging
import string
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash
from psycopg import sql

from senses.db import partitions
from senses.db.connection import Connection, connect
from senses.db.copy import read_vectors
from senses.db.statements import statements
from senses.errors import SensesError
from senses.runtime import folders
from senses.runtime.arrays import Array, cached_arrays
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
Compute = Callable[[], Mapping[str, Array]]


class State(NamedTuple):
    """What a store held at one moment."""

    digest: str  # of WordNet and the default model
    first_own: int  # the id that follows WordNet's synsets
    revision: int
    own_digest: str | None
    end: int  # the id that follows all synsets
    lexicons: list[int]


class LexiconRemovedError(SensesError):
    """A lexicon went while tables that hold it were being built."""


def fetch(url: str, query: str | sql.SQL | sql.Composed, *parameters: Any) -> list[Any]:
    with connect(url) as connection:
        statement = query.encode() if isinstance(query, str) else query
        return connection.execute(statement, parameters or None, binary=True).fetchall()


def vectors_of(url: str, synsets: list[int], name: str) -> Array:
    """Return a model's vectors of some synsets, with zeros where it has none."""
    with connect(url) as connection:
        model = models.find(connection, name)
        table = partitions.table("synset_vector", model.id)
        query = _SQL["vectors_of"].format(ids=synsets, table=table)
        places, found = read_vectors(connection, query)
    vectors = np.zeros((len(synsets), model.dimensions), np.float32)
    vectors[places] = found.reshape(-1, model.dimensions)
    return vectors


def read_inventory(connection: Connection) -> Inventory:
    """Read WordNet's senses, without those of lexicons."""
    rows = connection.execute(_SQL["senses"], binary=True).fetchall()
    [(names,)] = connection.execute(_SQL["synset_names"], binary=True)
    return build_inventory(rows, names)


def read_index(connection: Connection, inventory: Inventory, loose: Collection[str]) -> FormIndex:
    forms = connection.execute(_SQL["forms"]).fetchall()
    flagged = {
        FUNCTION_WORD: [*weights.word_list("function_words"), *string.ascii_lowercase],
        ENGLISH: weights.word_list("english_words"),
        FOREIGN: weights.word_list("foreign_words"),
    }
    return build_index(inventory, forms, flagged, character_table(), weights.stop_words(), loose)


class Part:
    """Senses, with their synsets numbered from 0. Each array of synsets has a row for each of `ids`."""

    ids: Array
    inventory: Inventory
    index: FormIndex

    def __init__(self, url: str, state: State) -> None:
        self.url, self.state = url, state

    def folder(self, name: str, key: object) -> Path:
        raise NotImplementedError

    def cached(self, name: str, key: object, compute: Compute) -> dict[str, Array]:
        return cached_arrays(self.folder(name, key), compute)

    def column(self, name: str) -> list[Any]:
        """Return the `definition` or the `lexname` of each synset."""
        query = _SQL["synset_column"].format(column=sql.Identifier(name))
        return list(fetch(self.url, query, self.ids.tolist())[0][0])

    def lexicographer_files(self) -> Array:
        """Number each synset's lexicographer file, alike in every edition."""
        from senses.wordnet.lexnames import LEXNAMES

        numbers = {name: number for number, name in enumerate(LEXNAMES)}
        return np.array([numbers.get(name, 0) for name in self.column("lexname")])

    def synset_vectors(self, model: str = models.DEFAULT) -> Array:
        return vectors_of(self.url, self.ids.tolist(), model)

    def gloss_features(self) -> Array:
        """Return (synsets, 3 * 384): each gloss's vector, and those one and two steps away."""
        raise NotImplementedError


def _folder_name(name: str, *keys: object) -> str:
    return f"{name}-{xxhash.xxh3_64_hexdigest(repr(keys).encode())}"


class WordNetPart(Part):
    def folder(self, name: str, key: object) -> Path:
        return folders.derived(_folder_name(name, self.state.digest, key))

    def cached(self, name: str, key: object, compute: Compute) -> dict[str, Array]:
        if not self.folder(name, key).exists():
            log.info("Building the %s tables, once", name.partition("-")[0])
        return super().cached(name, key, compute)

    @cached_property
    def ids(self) -> Array:  # type: ignore[override]
        return np.arange(self.state.first_own)

    def _read(self, reader: Callable[..., Any], *arguments: Any) -> Any:
        with connect(self.url) as connection:
            return reader(connection, *arguments)._asdict()

    @cached_property
    def inventory(self) -> Inventory:  # type: ignore[override]
        return Inventory(**self.cached("inventory", None, lambda: self._read(read_inventory)))

    @cached_property
    def index(self) -> FormIndex:  # type: ignore[override]
        def build() -> Any:
            return self._read(read_index, self.inventory, weights.word_list("loose_phrases"))

        return FormIndex(**self.cached("index", None, build))

    def paper_index(self, stop_words: Collection[str]) -> FormIndex:
        def build() -> dict[str, Array]:
            forms = fetch(self.url, _SQL["single_forms"])
            stops = {FUNCTION_WORD: [word for word in stop_words if word.isalpha()]}
            characters = character_table(letters_only=True)
            return build_index(self.inventory, forms, stops, characters)._asdict()

        return FormIndex(**self.cached("paper-index", sorted(stop_words), build))

    def synset_vectors(self, model: str = models.DEFAULT) -> Array:
        with connect(self.url) as connection:
            return models.synset_matrix(connection, models.find(connection, model))[: len(self.ids)]

    def gloss_features(self) -> Array:
        from senses.vectors import graph

        with connect(self.url) as connection:
            _, glosses = read_vectors(connection, _SQL["gloss_vectors"].format(end=len(self.ids)))
        neighbours = graph.neighbour_matrix(fetch(self.url, _SQL["relations"]), len(glosses))
        return np.hstack([glosses, *graph.surroundings(glosses, neighbours)])


class OwnPart(Part):
    """The lexicons as they were at a revision. Later additions change none of the rows that it reads.

    Its synsets are those from `first_own` on, and then those of WordNet's that got new words.
    """

    def folder(self, name: str, key: object) -> Path:
        revision = _folder_name("revision", self.state.digest, self.state.own_digest)
        return folders.passing(revision) / _folder_name(name, key)

    def cached(self, name: str, key: object, compute: Compute) -> dict[str, Array]:
        def checked() -> Mapping[str, Array]:
            try:
                return compute()
            finally:
                if not fetch(self.url, _SQL["has_lexicons"], self.state.lexicons)[0][0]:
                    raise LexiconRemovedError("A lexicon has just been removed. Try again.")

        return super().cached(name, key, checked)

    @cached_property
    def _senses(self) -> dict[str, Array]:
        def read() -> dict[str, Array]:
            rows = fetch(self.url, _SQL["own_senses"], self.state.revision)
            first, end = self.state.first_own, self.state.end
            ids = [*range(first, end), *sorted({row[0] for row in rows if row[0] < first})]
            places = {id: place for place, id in enumerate(ids)}
            names = [name for (name,) in fetch(self.url, _SQL["own_names"], ids)]
            own = build_inventory([(places[row[0]], *row[1:9]) for row in rows], names)
            by_key = {row[5].encode(): (row[6], row[9]) for row in rows}
            ranks, revisions = np.array([by_key[key] for key in own.keys.tolist()], np.int32).T
            return {**own._asdict(), "ids": np.array(ids), "rank": ranks, "revision": revisions}

        return self.cached("senses", None, read)

    @cached_property
    def ids(self) -> Array:  # type: ignore[override]
        return self._senses["ids"]

    @property
    def revisions(self) -> Array:
        """The revision that added each sense."""
        return self._senses["revision"]

    @cached_property
    def inventory(self) -> Inventory:  # type: ignore[override]
        return Inventory(*(self._senses[name] for name in Inventory._fields))

    def in_the_store(self) -> Inventory:
        """Return the senses with the store's ids and ranks, and only the new synsets' names."""
        return self.inventory._replace(
            synsets=self.ids[self.inventory.synsets].astype(np.int32),
            ranks=self._senses["rank"],
            synset_names=self.inventory.synset_names[: self.state.end - self.state.first_own],
        )

    @cached_property
    def index(self) -> FormIndex:  # type: ignore[override]
        def build() -> dict[str, Array]:
            from senses.wordnet.forms import is_findable

            rows = fetch(self.url, _SQL["own_forms"], self.state.revision, False)
            forms = [row for row in rows if is_findable(row[1])]
            characters, stops = character_table(), weights.stop_words()
            return build_index(self.inventory, forms, {}, characters, stops)._asdict()

        return FormIndex(**self.cached("own-index", None, build))

    def paper_index(self) -> FormIndex:
        forms = fetch(self.url, _SQL["own_forms"], self.state.revision, True)
        return build_index(self.inventory, forms, {}, character_table(letters_only=True))

    def gloss_features(self) -> Array:
        """WordNet's synsets get zeros, as its own tables have their rows."""
        first, end = self.state.first_own, self.state.end
        with connect(self.url) as connection:
            ids, found = read_vectors(connection, _SQL["own_glosses"].format(end=end))
            width = 3 * models.find(connection, models.DEFAULT).dimensions
        features = np.zeros((len(self.ids), width), np.float32)
        features[ids - first] = found.reshape(-1, width)
        return features
