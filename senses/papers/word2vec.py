"""Synset2Vec: training vectors on a job with gensim."""

import dataclasses
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
import pyarrow
from pyarrow import compute

from senses.annotations.reading import StoredDocuments, read_job
from senses.db.connection import connect
from senses.db.statements import statements
from senses.errors import InputError
from senses.export import strings
from senses.export.formats import Formatter, sense_tokens
from senses.runtime import folders, gensim_build, workers
from senses.runtime.progress import Progress
from senses.tagging.derived import DerivedTables
from senses.vectors import models
from senses.vectors.files import Block
from senses.vectors.transfer import ModelSummary, store_model
from senses.wsd.weights import stop_words

# gensim fills a batch with lines until it has passed 10,000 tokens, and then trains on only the
# first 10,000 that it knows. With lines this short, and a fifth of each unknown, that is all of them.
_LONGEST_LINE, _TOKENS_A_FILLER, _FILLER = 2000, 4, " #"
_SHORTEST_ARTICLE = 50  # words
_WORD = re.compile(r"[^\W\d_]+")
_SQL = statements("training")


class Job(NamedTuple):
    settings: dict[str, Any]
    documents: int
    words: int
    digest: str  # changes when its documents do


def stored_job(url: str, name: str) -> Job:
    with connect(url) as connection:
        return Job(*connection.execute(_SQL["job"], [name]).fetchall()[0])


@dataclass(frozen=True)
class TrainingOptions:
    """The defaults are those of Ruas et al., and gensim's where they name none."""

    dimensions: int = 300
    window: int = 15
    min_count: int | None = None  # 10; for words, the second paper's "more than ten"
    epochs: int = 5
    skip_gram: bool = False
    seed: int = 1
    words: bool = False

    def for_gensim(self) -> dict[str, Any]:
        min_count = (11 if self.words else 10) if self.min_count is None else self.min_count
        if (
            min(self.dimensions, self.window, min_count, self.epochs) < 1
            or not 0 <= self.seed < 2**32
        ):
            raise InputError(
                "Dimensions, window, minimum count and epochs must be positive, and the seed 0 or more."
            )
        if self.dimensions > models.MOST_DIMENSIONS:
            raise InputError(f"Vectors have {models.MOST_DIMENSIONS:,} dimensions at most.")
        # Mudigonda and Sharma keep gensim's negative sampling; Ruas et al. use hierarchical softmax.
        objective = {"hs": 0, "negative": 5} if self.words else {"hs": 1, "negative": 0}
        shape = {"vector_size": self.dimensions, "window": self.window, "min_count": min_count}
        return (
            shape
            | objective
            | {"epochs": self.epochs, "sg": int(self.skip_gram), "seed": self.seed}
        )

    def record(self, job: str) -> dict[str, Any]:
        """Return what a model's settings say of how it was trained."""
        return dataclasses.asdict(self) | {"min_count": self.for_gensim()["min_count"], "job": job}


def train(
    derived: DerivedTables,
    job: str,
    name: str,
    options: TrainingOptions,
    threads: int | None,
    progress: Progress,
    *,
    replace: bool = False,
) -> ModelSummary:
    """Train a new model or, with `replace`, one that takes another's place once it is trained."""
    gensim_build.provide()
    from gensim.models import Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec

    class Reporter(CallbackAny2Vec):  # type: ignore[misc]
        epochs = 0

        def on_epoch_end(self, model: Any) -> None:
            self.epochs += 1
            progress("Training", self.epochs, options.epochs)

    settings = options.for_gensim()
    if not replace:
        with connect(derived.url) as connection:
            models.check_new_name(connection, name)
    source = stored_job(derived.url, job)
    blocks = _reporting(read_job(derived.url, job, derived.inventory), source.documents, progress)
    tokens = _cleaned_words(derived) if options.words else sense_tokens(derived)
    model = Word2Vec(workers=threads or workers.cores(), **settings)
    folders.make_folder(folders.cache())
    with tempfile.TemporaryDirectory(dir=folders.cache()) as scratch:  # /tmp may be memory
        corpus = Path(scratch, "corpus.txt")
        counts, fillers = write_corpus(workers.thread_map(tokens, blocks), corpus)
        if sum(count >= settings["min_count"] for count in counts.values()) < 2:
            raise InputError(
                f"The job {job!r} is too small: under two tokens occur {settings['min_count']} times. "
                "Lower --min-count."
            )
        model.build_vocab_from_freq(counts)
        progress("Training", 0, options.epochs)
        model.train(
            corpus_file=str(corpus),
            total_words=counts.total() + fillers,
            epochs=options.epochs,
            callbacks=[Reporter()],
        )
    block = Block(model.wv.index_to_key, model.wv.vectors, model.wv.expandos["count"])
    recorded = options.record(job) | {"job_digest": source.digest, "tokens": counts.total()}
    with connect(derived.url) as connection:
        if replace:
            models.remove(connection, name)
        return store_model(
            connection, name, [block], origin=f"job {job}", settings=recorded, progress=progress
        )


def _reporting(
    blocks: Iterable[StoredDocuments], total: int, progress: Progress
) -> Iterator[StoredDocuments]:
    done = 0
    for block in blocks:
        yield block
        progress("Reading the job", done := done + len(block.names), total)


def write_corpus(blocks: Iterable[Any], file: Path) -> tuple[Counter[str], int]:
    """Write Arrow lists of tokens. Count the tokens, and the fillers among them."""
    counts: Counter[str] = Counter()
    fillers = 0
    with file.open("wb") as output:
        for lists in blocks:
            tokens, bounds = lists.values, lists.offsets.to_numpy()
            counted = (column.to_pylist() for column in tokens.value_counts().flatten())
            for token, count in zip(*counted, strict=True):
                counts[token] = counts.get(token, 0) + count
            cuts = [
                cut for low, high in pairwise(bounds) for cut in range(low, high, _LONGEST_LINE)
            ]
            lines = pyarrow.ListArray.from_arrays([*cuts, len(tokens)], tokens)
            padding = -(-np.diff(lines.offsets) // _TOKENS_A_FILLER)
            ends = compute.binary_repeat(_FILLER, padding)
            strings.write(strings.joined(compute.binary_join(lines, " "), ends, "\n"), output)
            fillers += int(padding.sum())
    return counts, fillers


def _cleaned_words(derived: DerivedTables) -> Formatter:
    """Clean as Mudigonda and Sharma do: no short or numbered articles, no stop words, and lemmas."""
    lemmas = dict(derived.rows(_SQL["lemmas"].as_string()))
    stops = frozenset(stop_words())

    def lists(block: StoredDocuments) -> Any:
        texts = []
        for metadata, text in zip(block.metadata, block.texts, strict=True):
            words, title = _WORD.findall(text.lower()), orjson.loads(metadata).get("title")
            if title is None or (len(words) >= _SHORTEST_ARTICLE and not str(title)[:1].isdigit()):
                kept = (word for word in words if len(word) > 1 and word not in stops)
                texts.append([lemmas.get(word, word) for word in kept])
        return pyarrow.array(texts, pyarrow.list_(pyarrow.string()))

    return lists
