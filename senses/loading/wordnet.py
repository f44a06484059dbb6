"""`load-wordnet`: WordNet and the default model, in one transaction.

Workers fetch the files, encode the texts, and at last prepare the default method. This process
reads and stores meanwhile.
"""

import gc
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from senses.db import copy, schema
from senses.db.connection import Connection, Database, connect, long_transaction
from senses.db.statements import statements
from senses.encoders import encoder
from senses.errors import InputError
from senses.loading import default_model, preparing
from senses.runtime import workers
from senses.runtime.progress import Progress
from senses.wordnet import interlingual, oewn, sources, storing
from senses.wordnet.lmf_reading import read_lmf
from senses.wordnet.reading import WordNet, edition_of, read_wordnet, word_class
from senses.wsd import weights

_SQL = statements("wordnet")
_LOAD_LOCK = 0x53454E53_0002


@dataclass(frozen=True)
class WordNetSummary:
    edition: str
    synsets: int
    senses: int
    changed: bool


def load_wordnet(
    database: Database, edition: str | None, source: Path | None, progress: Progress, *, wait: bool
) -> WordNetSummary:
    edition, wordnet = _requested(edition, source, progress)
    with workers.process_pool(workers.cores()) as pool:
        if database.embedded and not database.embedded.data.exists():
            # These run while PostgreSQL installs. If one fails, it is tried again below.
            if source is None:
                pool.submit(_downloaded, edition or "3.0")
            pool.submit(encoder.compiled)
        schema.upgrade(database)
        url = database.url()
        with connect(url) as connection, long_transaction(connection):
            if changed := _is_empty(connection, edition, wordnet):
                progress("Fetching WordNet and the encoder", 0, None)
                compiling = pool.submit(encoder.compiled)
                source = source or _downloaded(edition or "3.0")
                early = default_model.start_on_words(source, pool)
                with _collector_paused():
                    progress("Reading WordNet", 0, None)
                    if wordnet is None:
                        wordnet = (
                            read_wordnet(source) if source.is_dir() else read_lmf(source, edition)
                        )
                    compiling.result()
                    embedded = bool(database.embedded)
                    encodings = default_model.Encodings(wordnet, pool, early, embedded=embedded)
                    loaded = _load(connection, url, wordnet, encodings, progress)
            interlingual.complete(connection)
            name, synsets, senses = connection.execute(_SQL["summary"]).fetchall()[0]
        if database.embedded:  # another server's users may be on other machines
            preparing.finish(url, loaded if changed else None, pool, progress, wait=wait)
    return WordNetSummary(name, synsets, senses, changed)


def _requested(
    edition: str | None, source: Path | None, progress: Progress
) -> tuple[str | None, WordNet | None]:
    """Check what is asked for before anything is installed. A file has to be read for that."""
    if source is None:
        if edition not in (None, *sources.EDITIONS) and edition not in oewn.editions():
            known = dict.fromkeys([*sources.EDITIONS, *oewn.editions()])
            raise InputError(f"No edition {edition!r}. The editions are {', '.join(known)}.")
        return edition, None
    if not source.is_dir():
        progress("Reading WordNet", 0, None)
        with _collector_paused():
            wordnet = read_lmf(source, edition)
        return wordnet.edition, wordnet
    if edition not in (None, found := edition_of(source)):
        raise InputError(f"{source} holds WordNet {found}, not {edition}.")
    return found, None


def _downloaded(edition: str) -> Path:
    return sources.edition_folder(edition) if edition in sources.EDITIONS else oewn.file(edition)


def _is_empty(connection: Connection, edition: str | None, read: WordNet | None) -> bool:
    """Wait for any other load, and refuse a second edition."""
    connection.execute(_SQL["lock"], [_LOAD_LOCK])
    loaded = connection.execute(_SQL["edition"]).fetchone()
    if loaded and edition not in (None, loaded[0]):
        raise InputError(
            f"This store holds WordNet {loaded[0]}, and a store holds one edition. "
            f"Load {edition} into another database, or another SENSES_HOME."
        )
    if loaded and read and read.digest != loaded[1]:
        raise InputError(
            f"This store holds another WordNet {edition} than this file does, and its wordnet can't be "
            "changed. Load the file into another database, or add words with `senses lexicon add`."
        )
    return not loaded


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Python would search millions of records for cycles, again and again, and find none."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _load(
    connection: Connection,
    url: str,
    wordnet: WordNet,
    encodings: default_model.Encodings,
    progress: Progress,
) -> default_model.Loaded:
    encodings.announce_duration(workers.cores())
    storing.store(connection, wordnet, weights.stop_words(), progress)
    loaded = default_model.write(connection, url, wordnet, encodings, progress)
    sizes = Counter(word_class(synset.pos) for synset in wordnet.synsets)
    described = {
        "edition": wordnet.edition,
        "digest": wordnet.digest,
        "text_centre": loaded.text_centre.tolist(),
        "word_centre": loaded.word_centre.tolist(),
        "class_bounds": [0, *accumulate(sizes[name] for name in "nvar")],
        "stop_words": list(weights.stop_words()),
    }
    copy.copy_rows(connection, "wordnet", list(described), [list(described.values())])
    connection.execute(_SQL["analyse_descriptions"])
    return loaded
