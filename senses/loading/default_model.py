"""Computing and storing the default model: a vector for each synset and each lemma."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager, suppress

import numpy as np

from senses.db import copy
from senses.db.connection import Connection, connect
from senses.db.statements import statements
from senses.encoders import checkpoints, encoder
from senses.errors import SensesError
from senses.loading.profiles import Links, profiles
from senses.runtime.arrays import Array, unit
from senses.runtime.progress import Progress, duration
from senses.tagging import derived
from senses.vectors import graph, models
from senses.wordnet.reading import Sense, Synset, WordNet
from senses.wsd import weights
from senses.wsd.candidates import find_candidates

log = logging.getLogger(__name__)

_SQL = statements("wordnet")
_TEXTS_A_TASK = 1000
_INDEXED_WORDS = 50_000
_HNSW_EFFORT = 80  # enough, as `add_synsets` starts with a sample of all the synsets
# The whole load's time, as multiples of the time that one core needs for all the glosses.
_SHARED_WORK, _SERIAL_WORK = 1.3, 0.3

_Task = Future[tuple[Array, float]]


class Encodings:
    """The encoder's vectors of glosses and of words, which workers compute from the start."""

    def __init__(self, wordnet: WordNet, pool: Executor) -> None:
        glosses = [
            f"{', '.join(synset.lemmas).replace('_', ' ')}: {synset.definition}"
            for synset in wordnet.synsets
        ]
        self.glosses = _submitted(pool, glosses)
        self._length = sum(map(len, glosses)) / sum(map(len, glosses[:_TEXTS_A_TASK]))
        self.words = _commonest_first(wordnet.senses)
        # A rare phrase has one sense, and the text of that sense's gloss starts with the phrase.
        self.spelled = [
            rank for rank, word in enumerate(self.words) if rank < _INDEXED_WORDS or "_" not in word
        ]
        self.spellings = _submitted(pool, [self.words[i].replace("_", " ") for i in self.spelled])

    def announce_duration(self, cores: int) -> None:
        """Judge this machine by the first task."""
        seconds = self.glosses[0].result()[1] * self._length * (_SHARED_WORK / cores + _SERIAL_WORK)
        if len(self.glosses) > 1:
            log.info("Loading WordNet will take about %s, once.", duration(seconds))


def store(
    connection: Connection, url: str, wordnet: WordNet, encodings: Encodings, progress: Progress
) -> tuple[Array, Array]:
    """Write the vectors, and return the means that centre those of texts and of words."""
    synsets, words = wordnet.synsets, encodings.words
    progress("Linking words to glosses", 0, None)
    own_senses, mentions = _senses_and_mentions(connection, synsets, words)
    neighbours = graph.neighbour_matrix(wordnet.relations, len(synsets))
    glosses, text_centre = _centred(encodings.glosses, "Encoding glosses", progress)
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
            effort=_HNSW_EFFORT,
        ) as model,
    ):
        smoothed = graph.smoothed(glosses, neighbours)
        model.add_synsets(smoothed)
        spellings = np.zeros((len(words), glosses.shape[1]), np.float32)
        spellings[encodings.spelled], word_centre = _centred(
            encodings.spellings, "Encoding words", progress
        )
        progress("Storing vectors", 0, None)
        model.add_words(words, profiles(spellings, smoothed, own_senses, mentions))
        rows = len(synsets) + min(len(words), _INDEXED_WORDS)
        until_indexed.enter_context(_index_watched(connection, url, rows, progress))
    return text_centre, word_centre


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


def _submitted(pool: Executor, texts: Sequence[str]) -> list[_Task]:
    starts = range(0, len(texts), _TEXTS_A_TASK)
    return [pool.submit(_timed, encoder.embed, texts[i : i + _TEXTS_A_TASK]) for i in starts]


def _timed(embed: Callable[[Sequence[str]], Array], texts: Sequence[str]) -> tuple[Array, float]:
    encoder.load()
    start = time.process_time()
    return embed(texts), time.process_time() - start


def _centred(tasks: Sequence[_Task], stage: str, progress: Progress) -> tuple[Array, Array]:
    for task in tasks:
        if not task.done():
            progress(stage, sum(other.done() for other in tasks), len(tasks))
        task.result()
    vectors = np.concatenate([task.result()[0] for task in tasks])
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
