"""`load-wordnet`: WordNet and the default model, in one transaction."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from itertools import accumulate, islice
from pathlib import Path

import numpy as np
from psycopg import sql

from senses.db import copy, schema
from senses.db.connection import Connection, Database, connect, long_transaction
from senses.encoders import checkpoints, encoder
from senses.errors import InputError
from senses.loading.profiles import Links, profiles
from senses.runtime import workers
from senses.runtime.arrays import Array, unit
from senses.runtime.progress import Progress
from senses.tagging import derived
from senses.vectors import graph, models
from senses.wordnet import sources, storing
from senses.wordnet.reading import Sense, Synset, WordNet, edition_of, open_wordnet, word_class
from senses.wsd import weights
from senses.wsd.candidates import find_candidates

_LOAD_LOCK = 0x53454E53_0002
_TEXTS_A_TASK = 1000
_INDEXED_WORDS = 50_000


@dataclass(frozen=True)
class WordNetSummary:
    edition: str
    synsets: int
    senses: int
    changed: bool


def load_wordnet(
    database: Database, edition: str | None, source: Path | None, progress: Progress
) -> WordNetSummary:
    if source is not None:
        found = edition_of(source)
        if edition not in (None, found):
            raise InputError(f"{source} holds WordNet {found}, not {edition}.")
        edition = found
    elif edition is not None:
        sources.check_edition(edition)
    schema.upgrade(database)
    with connect(database.url()) as connection, long_transaction(connection):
        connection.execute("SELECT pg_advisory_xact_lock(%s)", [_LOAD_LOCK])
        loaded = connection.execute("SELECT edition FROM senses.wordnet").fetchone()
        if loaded and edition not in (None, loaded[0]):
            raise InputError(
                f"This store holds WordNet {loaded[0]}, and a store holds one edition. "
                f"Load {edition} into another database, or another SENSES_HOME."
            )
        if not loaded:
            with open_wordnet(source or sources.edition_folder(edition or "3.0")) as wordnet:
                _load(connection, wordnet, progress)
        summary = """SELECT edition, (SELECT count(*) FROM senses.synset),
                            (SELECT count(*) FROM senses.sense) FROM senses.wordnet"""
        name, synsets, senses = connection.execute(summary).fetchall()[0]
    return WordNetSummary(name, synsets, senses, changed=not loaded)


def _load(connection: Connection, wordnet: WordNet, progress: Progress) -> None:
    progress("Fetching the encoder", 0, None)
    encoder.compiled()
    synsets: list[Synset] = []

    def glosses() -> Iterator[str]:
        for synset in wordnet.synsets():
            synsets.append(synset)
            yield f"{', '.join(synset.lemmas).replace('_', ' ')}: {synset.definition}"

    # The workers encode while this process reads and stores the rest.
    with workers.process_pool(workers.cores()) as pool:
        progress("Reading WordNet", 0, None)
        gloss_tasks = _encode(pool, glosses())
        senses, relations = wordnet.senses_and_relations()
        words = _commonest_first(senses)
        word_tasks = _encode(pool, (word.replace("_", " ") for word in words))
        progress("Storing WordNet", 0, None)
        storing.store(connection, wordnet, synsets, senses, relations, weights.stop_words())
        own_senses, mentions = _senses_and_mentions(connection, synsets, words)
        gloss_vectors, text_centre = _centred(gloss_tasks, "Encoding glosses", progress)
        word_vectors, word_centre = _centred(word_tasks, "Encoding words", progress)
    progress("Indexing vectors", 0, None)
    sizes = Counter(word_class(synset.pos) for synset in synsets)
    described = {
        "edition": wordnet.edition,
        "digest": wordnet.digest(),
        "text_centre": text_centre.tolist(),
        "word_centre": word_centre.tolist(),
        "class_bounds": [0, *accumulate(sizes[name] for name in "nvar")],
        "stop_words": list(weights.stop_words()),
    }
    copy.copy_rows(connection, "wordnet", list(described), [list(described.values())])
    ids = copy.numbers(np.arange(len(synsets), dtype=np.int32))
    copy.copy_columns(
        connection, "gloss_vector", {"synset": ids, "embedding": copy.halfvecs(gloss_vectors)}
    )
    with models.writing(
        connection,
        models.DEFAULT,
        kind="encoder",
        origin=checkpoints.DEFAULT,
        settings={},
        indexed_words=_INDEXED_WORDS,
    ) as model:
        smoothed = graph.smoothed(gloss_vectors, graph.neighbour_matrix(relations, len(synsets)))
        model.add_synsets(smoothed)
        model.add_words(words, profiles(word_vectors, smoothed, own_senses, mentions))
    for table in ("wordnet", "model"):
        connection.execute(sql.SQL("ANALYZE {}").format(sql.Identifier("senses", table)))


def _commonest_first(senses: Sequence[Sense]) -> list[str]:
    weight: Counter[str] = Counter()
    for sense in senses:
        weight[sense.lemma] += sense.tag_count + 1
    return sorted(weight, key=lambda w: (-weight[w], "_" in w, len(w), w))


def _senses_and_mentions(
    connection: Connection, synsets: Sequence[Synset], words: Sequence[str]
) -> tuple[Links, Links]:
    """Link each word to its own synsets, and to those whose gloss may mean it."""
    inventory = derived.read_inventory(connection)
    index = derived.read_index(connection, inventory, weights.word_list("loose_phrases"))
    places = {word: place for place, word in enumerate(words)}
    lemmas = np.array([places[inventory.lemma(sense)] for sense in range(len(inventory.ranks))])
    likelihoods = (1 + inventory.counts) ** 0.4 / inventory.ranks**0.6
    found = find_candidates(
        ["; ".join([synset.definition, *synset.examples]) for synset in synsets], index
    )
    owners = np.repeat(np.arange(len(found.firsts)), np.diff(found.offsets))
    shares = likelihoods[found.senses] / np.bincount(owners, likelihoods[found.senses])[owners]
    glosses = np.repeat(np.arange(len(synsets)), np.diff(found.bounds))[owners]
    return (likelihoods, lemmas, inventory.synsets), (shares, lemmas[found.senses], glosses)


def _encode(pool: Executor, texts: Iterable[str]) -> list[Future[Array]]:
    stream = iter(texts)
    blocks = iter(lambda: list(islice(stream, _TEXTS_A_TASK)), [])
    return [pool.submit(encoder.embed, block) for block in blocks]


def _centred(tasks: Sequence[Future[Array]], stage: str, progress: Progress) -> tuple[Array, Array]:
    blocks = []
    for task in tasks:
        blocks.append(task.result())
        progress(stage, len(blocks), len(tasks))
    vectors = np.concatenate(blocks)
    centre = vectors.mean(axis=0)
    return unit(vectors - centre), centre
