"""Computing and storing the default model: a vector for each synset and each lemma."""

import logging
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from senses.db import copy
from senses.db.connection import Connection, connect
from senses.db.statements import statements
from senses.encoders import checkpoints, encoder
from senses.errors import SensesError
from senses.loading.profiles import Links, profiles
from senses.runtime.arrays import Array, unit
from senses.runtime.progress import Progress, duration
from senses.tagging import parts
from senses.vectors import graph, models
from senses.wordnet.reading import Sense, Synset, WordNet
from senses.wsd import weights
from senses.wsd.candidates import find_candidates
from senses.wsd.inventory import FormIndex, Inventory

log = logging.getLogger(__name__)

_SQL = statements("wordnet")
_TEXTS_A_TASK = 1000
_INDEXED_WORDS = 50_000
_EARLY_WORDS = 45_000  # about as many as one more core encodes while WordNet is read
_FEW_SYNSETS = 5000  # their indexes take a second, which isn't worth putting off
# The whole load's time, as multiples of the time that one core needs for all the glosses.
_SHARED_WORK, _SERIAL_WORK, _INDEXING_WORK = 1.6, 0.1, 0.25

_Task = Future[tuple[Array, float]]


class Loaded(NamedTuple):
    """What storing the model has computed, and the rest of the load needs."""

    text_centre: Array
    word_centre: Array
    inventory: Inventory
    forms: FormIndex


class Spellings(NamedTuple):
    """Words, and the tasks that encode them."""

    words: list[str]
    tasks: list[_Task]


def start_on_words(source: Path, pool: Executor) -> Spellings:
    """Give the workers some words from the index files, so that none idles while WordNet is read."""
    words = list(dict.fromkeys(islice(_single_words(source), _EARLY_WORDS)))
    return Spellings(words, _submitted(pool, words))


class Encodings:
    """The encoder's vectors of glosses and of words, which workers compute from the start."""

    def __init__(
        self,
        wordnet: WordNet,
        pool: Executor,
        early: Spellings,
        *,
        embedded: bool,
    ) -> None:
        glosses = [
            f"{', '.join(synset.lemmas).replace('_', ' ')}: {synset.definition}"
            for synset in wordnet.synsets
        ]
        self.glosses = _submitted(pool, glosses)
        self._length = sum(map(len, glosses)) / sum(map(len, glosses[:_TEXTS_A_TASK]))
        self.index_later = embedded and len(glosses) > _FEW_SYNSETS
        self.words, begun = _commonest_first(wordnet.senses), set(early.words)
        # A rare phrase has one sense, and the text of that sense's gloss starts with the phrase.
        later = [
            word
            for rank, word in enumerate(self.words)
            if (rank < _INDEXED_WORDS or "_" not in word) and word not in begun
        ]
        tasks = _submitted(pool, [word.replace("_", " ") for word in later])
        self.spellings = Spellings(early.words + later, early.tasks + tasks)

    def announce_duration(self, cores: int) -> None:
        """Judge this machine by the first glosses."""
        work = _SHARED_WORK / cores + _SERIAL_WORK + (0 if self.index_later else _INDEXING_WORK)
        seconds = self.glosses[0].result()[1] * self._length * work
        if len(self.glosses) > 1:
            log.info("Loading WordNet will take about %s, once.", duration(seconds))


def write(
    connection: Connection, url: str, wordnet: WordNet, encodings: Encodings, progress: Progress
) -> Loaded:
    """Write the vectors, inside the caller's transaction."""
    synsets, words = wordnet.synsets, encodings.words
    progress("Linking words to glosses", 0, None)
    inventory = parts.read_inventory(connection)
    index = parts.read_index(connection, inventory, weights.word_list("loose_phrases"))
    places = {word: place for place, word in enumerate(words)}
    own_senses, mentions = _senses_and_mentions(inventory, index, synsets, places)
    neighbours = graph.neighbour_matrix(wordnet.relations, len(synsets))
    glosses, text_centre = _centred(_awaited(encodings.glosses, "Encoding glosses", progress))
    ids = copy.numbers(np.arange(len(synsets), dtype=np.int32))
    copy.copy_columns(
        connection, "gloss_vector", {"synset": ids, "embedding": copy.halfvecs(glosses)}
    )
    with (
        ExitStack() as until_indexed,
        models.writing(
            connection,
            models.DEFAULT,
            kind="encoder",
            origin=checkpoints.DEFAULT,
            settings={},
            indexed_words=_INDEXED_WORDS,
            index_later=encodings.index_later,
        ) as model,
    ):
        smoothed = graph.smoothed(glosses, neighbours)
        model.add_synsets(smoothed)
        spellings, word_centre = _by_word(encodings.spellings, places, progress)
        progress("Storing vectors", 0, None)
        model.add_words(words, profiles(spellings, smoothed, own_senses, mentions))
        if not encodings.index_later:
            rows = len(synsets) + min(len(words), _INDEXED_WORDS)
            until_indexed.enter_context(_index_watched(connection, url, rows, progress))
    return Loaded(text_centre, word_centre, inventory, index)


def _single_words(source: Path) -> Iterator[str]:
    """Yield the first word of each line in a folder's indexes, but for phrases and the licence."""
    for file in (source / f"index.{name}" for name in ("noun", "verb", "adj")):
        if file.is_file():
            yield from re.findall(r"(?m)^([^\s_]+) ", file.read_text("utf-8", "replace"))


def _by_word(
    encoded: Spellings, places: Mapping[str, int], progress: Progress
) -> tuple[Array, Array]:
    """Return each word's centred vector, or zeros where it wasn't encoded, and the centre."""
    vectors = _awaited(encoded.tasks, "Encoding words", progress)
    rows = np.array([places.get(word, -1) for word in encoded.words])  # an index may list more
    spellings = np.zeros((len(places), vectors.shape[1]), np.float32)
    spellings[rows[rows >= 0]], centre = _centred(vectors[rows >= 0])
    return spellings, centre


def _commonest_first(senses: Sequence[Sense]) -> list[str]:
    weight: Counter[str] = Counter()
    for sense in senses:
        weight[sense.lemma] += sense.tag_count + 1
    return sorted(weight, key=lambda w: (-weight[w], "_" in w, len(w), w))


def _senses_and_mentions(
    inventory: Inventory, index: FormIndex, synsets: Sequence[Synset], places: Mapping[str, int]
) -> tuple[Links, Links]:
    """Link each word to its own synsets, and to those whose gloss may mean it."""
    lemmas = np.array([places[inventory.lemma(sense)] for sense in range(len(inventory.ranks))])
    likelihoods = (1 + inventory.counts) ** 0.4 / inventory.ranks**0.6
    found = find_candidates(
        ["; ".join([synset.definition, *synset.examples]) for synset in synsets], index
    )
    owners = np.repeat(np.arange(len(found.firsts)), np.diff(found.offsets))
    shares = likelihoods[found.senses] / np.bincount(owners, likelihoods[found.senses])[owners]
    glosses = np.repeat(np.arange(len(synsets)), np.diff(found.bounds))[owners]
    return (likelihoods, lemmas, inventory.synsets), (shares, lemmas[found.senses], glosses)


def _submitted(pool: Executor, texts: Sequence[str]) -> list[_Task]:
    starts = range(0, len(texts), _TEXTS_A_TASK)
    return [pool.submit(_timed, encoder.embed, texts[i : i + _TEXTS_A_TASK]) for i in starts]


def _timed(embed: Callable[[Sequence[str]], Array], texts: Sequence[str]) -> tuple[Array, float]:
    encoder.load()
    start = time.process_time()
    return embed(texts), time.process_time() - start


def _awaited(tasks: Sequence[_Task], stage: str, progress: Progress) -> Array:
    for task in tasks:
        if not task.done():
            progress(stage, sum(other.done() for other in tasks), len(tasks))
        task.result()
    return np.concatenate([task.result()[0] for task in tasks])


def _centred(vectors: Array) -> tuple[Array, Array]:
    centre = vectors.mean(axis=0)
    return unit(vectors - centre), centre


@contextmanager
def _index_watched(
    connection: Connection, url: str, rows: int, progress: Progress
) -> Iterator[None]:
    """Report on the indexes from a thread, since their statements return only at the end."""
    process = connection.execute(_SQL["process_id"]).fetchall()[0]
    finished = threading.Event()

    def watch() -> None:
        indexed: Counter[int] = Counter()
        with suppress(SensesError), connect(url) as other:  # the server may allow no second one
            while not finished.wait(0.5):
                indexed |= Counter(dict(other.execute(_SQL["indexed_rows"], process).fetchall()))
                progress("Indexing vectors", min(indexed.total(), rows), rows)

    progress("Indexing vectors", 0, rows)
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join(1)
