"""Interlingual ids, for the editions whose files have none.

The Collaborative Interlingual Index began by numbering WordNet 3.0's synsets: adjectives, adverbs,
verbs and then nouns, each in order of offset.
"""

import logging
from collections import defaultdict
from collections.abc import Mapping

from senses.db.connection import Connection
from senses.db.copy import copy_rows
from senses.db.statements import statements
from senses.errors import SensesError
from senses.wordnet.princeton import IndexedSense, Offset, sense_index

log = logging.getLogger(__name__)

_SQL = statements("languages")


def numbers_by_offset(index: Mapping[str, IndexedSense]) -> dict[Offset, int]:
    """Number the synsets of WordNet 3.0's sense index."""
    offsets = {sense.offset for sense in index.values()}
    in_order = sorted(offsets, key=lambda offset: ("arvn".index(offset[1]), offset[0]))
    return {offset: number for number, offset in enumerate(in_order, 1)}


def followed(index: Mapping[str, IndexedSense], synsets: Mapping[str, int]) -> dict[int, int]:
    """Follow each id's sense keys into another edition. One whose keys part ways is left out."""
    numbers = numbers_by_offset(index)
    found = defaultdict(set)
    for key in index.keys() & synsets.keys():
        found[numbers[index[key].offset]].add(synsets[key])
    return {number: found[number].pop() for number in sorted(found) if len(found[number]) == 1}


def complete(connection: Connection) -> None:
    """Give the store its interlingual ids, unless it has them or came from a WN-LMF file."""
    connection.execute(_SQL["lock_languages"])
    edition, needs_ids = connection.execute(_SQL["needs_ids"]).fetchall()[0]
    if not needs_ids:
        return
    if edition == "3.0":
        connection.execute(_SQL["number_wordnet_30"])
    else:
        try:
            index = sense_index("3.0")
        except SensesError as error:
            log.warning(
                "Interlingual ids need WordNet 3.0. Run `senses load-wordnet` again for them. %s",
                error,
            )
            return
        ids = followed(index, dict(connection.execute(_SQL["synsets_by_key"]).fetchall()))
        copy_rows(connection, "interlingual_id", ["number", "synset"], ids.items())
    connection.execute(_SQL["analyse_ids"])
