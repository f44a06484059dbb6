"""What the keys of a vector file stand for: words, words in a sense, or synsets."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from senses.db.connection import Connection
from senses.db.statements import statements
from senses.vectors.files import Block
from senses.wordnet import offsets

LONGEST = 500  # characters of a key, which must fit an index
_SENSE_KEY = re.compile(r"(.+)%[1-5]:\d\d:\d\d:.*")
_SENSE_NUMBER = re.compile(r"(.+)#[nvasr]#\d+")
_SYNSET_NAME = re.compile(r".+\.[nvasr]\.\d+|i\d+|oewn-\d{8}-[nvasr]")
_CONCEPT = re.compile(r"/c/([\w-]+)/(.+)")  # ConceptNet Numberbatch's /c/en/dog
_TAGGED = re.compile(
    r"(.+)[_|](?:NOUN|VERB|ADJ|ADV|PROPN|NUM|ADP|AUX|DET|PRON|PART|INTJ|[CS]?CONJ|SYM|PUNCT|X)"
)


class Meaning(NamedTuple):
    word: str  # empty, where the key stands for the whole synset
    synset: str


def kind_of(keys: Sequence[str]) -> str:
    """Say whether most of the keys are "senses", "synsets" or "words"."""
    if 2 * sum(bool(_word_of(key)) for key in keys) >= len(keys):
        return "senses"
    synsets = sum(bool(_SYNSET_NAME.fullmatch(key) or offsets.parse_bare(key)) for key in keys)
    return "synsets" if 2 * synsets >= len(keys) else "words"


def _word_of(key: str) -> str:
    match = (
        offsets.TOKEN.fullmatch(key) or _SENSE_KEY.fullmatch(key) or _SENSE_NUMBER.fullmatch(key)
    )
    return match[1].lower() if match else ""


def meanings(
    connection: Connection, keys: Sequence[str], origin: str, edition: str | None
) -> list[Meaning | None]:
    """Find each key in the loaded WordNet. Offsets are those of `edition`."""
    by_offset = {
        key: offset
        for key in keys
        if (offset := parsed[1] if (parsed := offsets.parse(key)) else offsets.parse_bare(key))
    }
    known = offsets.synsets_by_offset(connection, edition) if by_offset else {}
    synsets = {key: known[offset] for key, offset in by_offset.items() if offset in known}
    offsets.check_match(len(synsets), len(by_offset), origin, edition)
    named = [key for key in keys if key not in by_offset and "\0" not in key]
    synsets.update(connection.execute(statements("transfer")["synsets_named"], [named]).fetchall())
    return [
        Meaning(_word_of(key), synsets[key]) if key in synsets and len(key) <= LONGEST else None
        for key in keys
    ]


def distinct_words(blocks: Iterable[Block]) -> Iterator[tuple[list[str], list[int], Block]]:
    """Yield the words that each block adds, and their rows in it.

    `/c/en/dog` is "dog", and other languages are left out. In a model whose keys are tagged, the
    first of `bark_NOUN` and `bark_VERB` is "bark", being the commoner, and the second keeps its tag.
    """
    seen: set[str] = set()
    is_tagged = None
    for block in blocks:
        if is_tagged is None:
            is_tagged = 2 * sum(bool(_TAGGED.fullmatch(key)) for key in block.keys) > len(
                block.keys
            )
        words, rows = [], []
        for row, key in enumerate(block.keys):
            if key.startswith("/c/") and (concept := _CONCEPT.fullmatch(key)):
                key = concept[2] if concept[1] == "en" else ""
            elif is_tagged and (tagged := _TAGGED.fullmatch(key)):
                word = tagged[1].replace("::", "_")
                key = key if word in seen else word
            if key not in seen and 0 < len(key) <= LONGEST and "\0" not in key:
                seen.add(key)
                words.append(key)
                rows.append(row)
        yield words, rows, block
