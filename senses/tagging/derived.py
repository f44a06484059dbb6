"""What the methods need from a store, read once and then cached on disk as arrays."""

import logging
import string
from collections.abc import Callable, Collection, Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np
import xxhash
from psycopg import sql

from senses.db.connection import Connection, connect
from senses.db.copy import read_vectors
from senses.runtime import folders
from senses.runtime.arrays import Array, cached_arrays, offsets_of
from senses.vectors import models
from senses.wsd import weights
from senses.wsd.inventory import FormIndex, Inventory, build_index, build_inventory
from senses.wsd.tokens import character_table

log = logging.getLogger(__name__)


def read_inventory(connection: Connection) -> Inventory:
    query = """SELECT synset, member, replace(pos, 's', 'a'), lemma, spelling, sense_key, rank, tag_count
               FROM senses.sense"""
    return build_inventory(connection.execute(query).fetchall(), models.synset_names(connection))


def read_index(connection: Connection, inventory: Inventory, without: Collection[str]) -> FormIndex:
    query = """SELECT form, lemma, pos FROM senses.word_form
               WHERE plausible AND lemma NOT IN (SELECT unnest(%s::text[])) ORDER BY form, position"""
    forms = connection.execute(query, [list(without)]).fetchall()
    function_words = [*weights.word_list("function_words"), *string.ascii_lowercase]
    return build_index(inventory, forms, function_words, character_table(), weights.stop_words())


class DerivedTables:
    def __init__(self, url: str) -> None:
        self.url = url
        query = "SELECT w.digest || m.digest FROM senses.wordnet w, senses.model m WHERE id = 1"
        self._digest = self.rows(query)[0][0]
        self.describe = cache(self._describe)

    def rows(self, query: str, *parameters: Any) -> list[Any]:
        with connect(self.url) as connection:
            return connection.execute(query.encode(), parameters, binary=True).fetchall()

    def cached(
        self, name: str, key: object, compute: Callable[[], Mapping[str, Array]]
    ) -> dict[str, Array]:
        """Return arrays that follow from this store's WordNet and from `key`."""
        digest = xxhash.xxh3_64_hexdigest(repr((self._digest, key)).encode())
        folder = folders.derived(f"{name}-{digest}")
        if not folder.exists():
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
            rows = self.rows("SELECT definition FROM senses.synset ORDER BY id")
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
        return self.index_without(weights.word_list("loose_phrases"))

    def index_without(self, phrases: Collection[str]) -> FormIndex:
        def build() -> Any:
            return self._read(read_index, self.inventory, phrases)._asdict()

        return FormIndex(**self.cached("index", phrases, build))

    def paper_index(self, stop_words: Collection[str]) -> FormIndex:
        """The forms that MSSA looks for: NLTK's readings of single words."""

        def build() -> dict[str, Array]:
            forms = self.rows("""SELECT form, lemma, pos FROM senses.word_form
                                 WHERE form ~ '^[a-z]{2,}$' ORDER BY form, position""")
            stops = [word for word in stop_words if word.isalpha()]
            characters = character_table(letters_only=True)
            return build_index(self.inventory, forms, stops, characters)._asdict()

        return FormIndex(**self.cached("paper-index", sorted(stop_words), build))

    def synset_vectors(self, model: str = models.DEFAULT) -> Array:
        with connect(self.url) as connection:
            return models.synset_matrix(connection, models.find(connection, model))

    def gloss_features(self) -> Array:
        """Return (synsets, 3 * 384): each gloss's vector, and those one and two steps away."""
        from senses.vectors import graph

        query = sql.SQL("SELECT synset, embedding FROM senses.gloss_vector ORDER BY synset")
        with connect(self.url) as connection:
            _, glosses = read_vectors(connection, query)
        relations = self.rows("SELECT source, kind, target FROM senses.relation")
        neighbours = graph.neighbour_matrix(relations, len(glosses))
        return np.hstack([glosses, *graph.surroundings(glosses, neighbours)])

    def lexicographer_files(self) -> Array:
        """Number each synset's lexicographer file, alike in every edition."""
        from senses.wordnet.lexnames import LEXNAMES

        names = self.rows("SELECT lexname FROM senses.synset ORDER BY id")
        return np.array([LEXNAMES.index(name) for (name,) in names])
