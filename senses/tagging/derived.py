"""What the methods need from a store, read once and then cached on disk as arrays."""

from collections.abc import Callable, Collection, Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np
from psycopg import sql

from senses.db.connection import Database
from senses.db.statements import statements
from senses.runtime import patches
from senses.runtime.arrays import Array, offsets_of
from senses.runtime.patches import Patch
from senses.tagging import parts
from senses.tagging.parts import Compute, OwnPart, Part, State, WordNetPart
from senses.vectors import models
from senses.wsd import extending
from senses.wsd.inventory import FormIndex, Inventory

_SQL = statements("derived")
Tables = Mapping[str, Array]
Patcher = Callable[[OwnPart, Tables, Tables], Mapping[str, Patch]]
"""Takes the lexicons, WordNet's tables and the lexicons' tables, and says how to join them."""


def new_synsets(own: OwnPart, table: Array) -> Patch:
    """Make the patch that adds the lexicons' synsets to a table with a row a synset."""
    places = np.arange(own.state.first_own, own.state.end)
    return Patch(places, table[: len(places)])


def _by_synset(own: OwnPart, _: Tables, tables: Tables) -> dict[str, Patch]:
    return {name: new_synsets(own, table) for name, table in tables.items()}


class DerivedTables:
    """The tables of a store as it is when the object is made. `Latest` follows its lexicons."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.state = state = State(*self.rows(_SQL["state"])[0])
        self.digest = state.digest + (state.own_digest or "")
        self.wordnet = WordNetPart(url, state)
        self.own = OwnPart(url, state) if state.own_digest else None
        self.describe = cache(self._describe)

    def rows(self, query: str | sql.SQL | sql.Composed, *parameters: Any) -> list[Any]:
        return parts.fetch(self.url, query, *parameters)

    def cached(self, name: str, key: object, compute: Compute) -> dict[str, Array]:
        """Return arrays that follow from `key` and the store. Any change to a lexicon voids them."""
        return (self.own or self.wordnet).cached(name, key, compute)

    def joined(
        self, name: str, key: object, prepare: Callable[[Part], Tables], patch: Patcher = _by_synset
    ) -> Tables:
        """Prepare WordNet's tables once, and add the lexicons'. By default each has a row a synset."""
        tables, own = self.wordnet.cached(name, key, lambda: prepare(self.wordnet)), self.own
        if own is None:
            return tables
        own.cached(name, key, lambda: patches.as_arrays(patch(own, tables, prepare(own))))
        return patches.patched(self.wordnet.folder(name, key), own.folder(name, key))

    @cached_property
    def inventory(self) -> Inventory:
        if (own := self.own) is None:
            return self.wordnet.inventory

        def join() -> dict[str, Array]:
            return extending.joined_inventory(self.wordnet.inventory, own.in_the_store())._asdict()

        return Inventory(**own.cached("inventory", None, join))

    @cached_property
    def index(self) -> FormIndex:
        """The forms that every method but MSSA looks for."""
        return self._joined_index("index", None, self.wordnet.index, lambda own: own.index)

    def paper_index(self, stop_words: Collection[str]) -> FormIndex:
        """The forms that MSSA looks for: NLTK's readings of single words."""
        index = self.wordnet.paper_index(stop_words)
        return self._joined_index("paper-index", sorted(stop_words), index, OwnPart.paper_index)

    def _joined_index(
        self, name: str, key: object, index: FormIndex, build: Callable[[OwnPart], FormIndex]
    ) -> FormIndex:
        if (own := self.own) is None:
            return index

        def join() -> dict[str, Array]:
            first = len(self.wordnet.inventory.keys)
            return extending.joined_index(index, build(own), self.inventory, first)._asdict()

        return FormIndex(**own.cached(name, key, join))

    @cached_property
    def definitions(self) -> list[Tables]:
        """The definitions of WordNet's synsets and then of any lexicons', each end to end."""

        def read(part: Part) -> Tables:
            texts = [(text or "").encode() for text in part.column("definition")]
            lengths = np.array(list(map(len, texts)))
            return {"text": np.frombuffer(b"".join(texts), np.uint8), "bounds": offsets_of(lengths)}

        def cached(part: Part) -> Tables:
            return part.cached("definition", None, lambda: read(part))

        return [cached(part) for part in (self.wordnet, self.own) if part]

    def load(self) -> object:
        """Read now what tagging needs of the store, whose lexicons may go at any moment."""
        return self.inventory, self.index, self.definitions

    def _describe(self, sense: int) -> tuple[str, str, str, str, str]:
        """Return a sense's lemma, part of speech, synset, key and definition."""
        inventory, synset = self.inventory, int(self.inventory.synsets[sense])
        is_own = synset >= self.state.first_own
        table, place = self.definitions[is_own], synset - is_own * self.state.first_own
        definition = table["text"][slice(*table["bounds"][place : place + 2])].tobytes().decode()
        name = inventory.synset_name(sense)
        pos = name.rsplit(".", 2)[1]
        return inventory.lemma(sense), pos, name, inventory.key(sense), definition

    def _stacked(self, read: Callable[[Part], Array]) -> Array:
        rows = read(self.wordnet)
        if self.own is None:
            return rows
        return np.concatenate([rows, new_synsets(self.own, read(self.own)).rows])

    def synset_vectors(self, model: str = models.DEFAULT) -> Array:
        return self._stacked(lambda part: part.synset_vectors(model))

    def vectors_of(self, synsets: list[int], name: str) -> Array:
        return parts.vectors_of(self.url, synsets, name)

    def gloss_features(self) -> Array:
        return self._stacked(lambda part: part.gloss_features())

    def lexicographer_files(self) -> Array:
        return self._stacked(Part.lexicographer_files)


class Latest:
    """A store's derived tables, which are replaced when any process changes a lexicon."""

    def __init__(self, database: Database) -> None:
        self._database, self._tables = database, DerivedTables(database.url())

    def tables(self) -> DerivedTables:
        [(own_digest,)] = self._database.fetch(_SQL["own_digest"], ())
        if own_digest != self._tables.state.own_digest:
            self._tables = DerivedTables(self._database.url())
        return self._tables
