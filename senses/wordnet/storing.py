"""Writing WordNet's records to their tables."""

from collections.abc import Collection, Sequence

from senses.db.connection import Connection
from senses.db.copy import copy_rows
from senses.wordnet import information, taxonomy
from senses.wordnet.forms import WordForm, word_forms
from senses.wordnet.reading import Relation, Sense, Synset, WordNet


def store(
    connection: Connection,
    wordnet: WordNet,
    synsets: Sequence[Synset],
    senses: Sequence[Sense],
    relations: list[Relation],
    stop_words: Collection[str],
) -> None:
    relations = taxonomy.without_cycles(relations, len(synsets))
    places = taxonomy.places(synsets, relations)
    antonyms = taxonomy.antonyms(synsets, relations)
    described = ["name", "pos", "wordnet_offset", "lexname", "lemmas", "definition", "examples"]
    copy_rows(
        connection,
        "synset",
        ["id", *described, *taxonomy.Place._fields, "antonyms"],
        ((i, *synsets[i], *place, antonyms[i]) for i, place in enumerate(places)),
    )
    copy_rows(
        connection,
        "sense",
        [*Sense._fields, "synset_name", "pos"],
        ((*sense, synsets[sense.synset].name, synsets[sense.synset].pos) for sense in senses),
    )
    copy_rows(connection, "relation", Relation._fields, relations)
    copy_rows(connection, "word_form", WordForm._fields, word_forms(wordnet, stop_words))
    connection.execute("ANALYZE senses.synset, senses.sense, senses.relation, senses.word_form")
    information.store_intrinsic(connection)
