"""`load-language`: another language's words for the store's synsets, in one transaction."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from senses.db.connection import Connection, long_transaction
from senses.db.statements import statements
from senses.errors import InputError
from senses.runtime.progress import Progress
from senses.wordnet import interlingual, omw
from senses.wordnet.lmf_files import is_lmf
from senses.wordnet.princeton import Offset, sense_index

_SQL = statements("languages")
_LONGEST_WORD = 500  # characters; a form must fit an index


def load_language(connection: Connection, code: str, file: Path | None, progress: Progress) -> None:
    """Add a language's words, in place of any that it had."""
    if not re.fullmatch("[a-z]{2,3}([_-][a-z0-9]{1,20})?", code) and file:
        raise InputError(f"{code!r} is no language's code. Give one such as ita, or ita_mine.")
    if code in ("en", "eng"):
        raise InputError("English is there already. Add words to it with `senses lexicon add`.")
    progress("Fetching the words", 0, None)
    file = file or omw.tab_file(code)
    words: list[omw.Word[Any]]
    synsets: Mapping[Any, int]
    if is_lmf(file):
        credit, words = omw.read_lmf(file, code)
        synsets = _by_number(connection)
    else:
        credit, words = omw.read_tab(file, code)
        synsets = _by_offset(connection, {word.synset for word in words}, file)
    words = [word for word in words if word.synset in synsets and len(word.form) <= _LONGEST_WORD]
    if not words:
        raise InputError(f"{file} has no word for any synset of this store.")
    columns = {
        "forms": [word.form for word in words],
        "lemmas": [word.lemma for word in words],
        "synsets": [synsets[word.synset] for word in words],
    }
    progress("Storing the words", 0, None)
    with long_transaction(connection):
        remove_language(connection, code)
        connection.execute(_SQL["insert_words"], {"code": code, **columns})
        connection.execute(_SQL["insert_language"], {"code": code, **credit._asdict()})
        connection.execute(_SQL["analyse_words"])


def remove_language(connection: Connection, code: str) -> None:
    with connection.transaction():
        connection.execute(_SQL["lock_languages"])
        connection.execute(_SQL["remove_language"], {"code": code})


def _by_number(connection: Connection) -> dict[int, int]:
    with long_transaction(connection):
        interlingual.complete(connection)
    return dict(connection.execute(_SQL["synsets_by_number"]).fetchall())


def _by_offset(connection: Connection, wanted: set[Offset], file: Path) -> dict[Offset, int]:
    """Map WordNet 3.0's offsets to the store's synsets; in another edition, by interlingual id."""
    if connection.execute(statements("wordnet")["edition"]).fetchall()[0][0] == "3.0":
        rows = connection.execute(_SQL["synsets_by_offset"])
        known = synsets = {(offset, pos): id for offset, pos, id in rows}
    else:
        known, ours = interlingual.numbers_by_offset(sense_index("3.0")), _by_number(connection)
        synsets = {offset: ours[number] for offset, number in known.items() if number in ours}
    # Of another edition's offsets, a few would match by accident, and give wrong words.
    if (matched := len(wanted & known.keys())) < 0.8 * len(wanted):
        raise InputError(
            f"Only {matched:,} of the {len(wanted):,} offsets in {file} are those of WordNet 3.0."
        )
    return synsets
