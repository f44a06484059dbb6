"""Writing WordNet's records to their tables."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from senses.db.connection import Connection
from senses.db.copy import copy_rows
from senses.db.statements import statements
from senses.runtime.progress import Progress
from senses.wordnet import information, taxonomy
from senses.wordnet.forms import WordForm, word_forms
from senses.wordnet.reading import Relation, Sense, WordNet

_SQL = statements("wordnet")


def store(
    connection: Connection, wordnet: WordNet, stop_words: Collection[str], progress: Progress
) -> None:
    synsets = wordnet.synsets
    relations = taxonomy.without_cycles(wordnet.relations, len(synsets))
    places = taxonomy.places(synsets, relations)
    antonyms = taxonomy.antonyms(synsets, relations)
    described = ["name", "pos", "wordnet_offset", "lexname", "lemmas", "definition", "examples"]
    tables: dict[str, tuple[Sequence[str], Iterable[Sequence[Any]]]] = {
        "synset": (
            ["id", *described, *taxonomy.Place._fields, "antonyms"],
            ((i, *synsets[i], *place, antonyms[i]) for i, place in enumerate(places)),
        ),
        "sense": (
            [*Sense._fields, "synset_name", "pos"],
            ((*sense, *synsets[sense.synset][:2]) for sense in wordnet.senses),
        ),
        "relation": (Relation._fields, relations),
        "word_form": (WordForm._fields, word_forms(wordnet, stop_words)),
        "interlingual_id": (["number", "synset"], wordnet.interlingual_ids.items()),
        "synset_alias": (["alias", "synset"], wordnet.aliases.items()),
    }
    for done, (table, (columns, rows)) in enumerate(tables.items()):
        progress("Storing WordNet", done, len(tables) + 1)
        copy_rows(connection, table, columns, rows)
    progress("Storing WordNet", len(tables), len(tables) + 1)
    connection.execute(_SQL["analyse_records"])
    information.store_intrinsic(connection)
