"""MSSA-NR's loop: annotate with the vectors last trained, and train again."""

import dataclasses
import heapq
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np
import orjson

from senses.annotations.reading import read_job
from senses.corpus.documents import Document
from senses.db.statements import statements
from senses.errors import InputError
from senses.jobs import ledger
from senses.jobs.corpora import Corpus
from senses.jobs.run import run_job
from senses.papers import word2vec
from senses.papers.word2vec import TrainingOptions
from senses.runtime.arrays import Array
from senses.runtime.progress import Progress
from senses.tagging.annotator import Recipe
from senses.tagging.derived import DerivedTables

log = logging.getLogger(__name__)

_SQL = statements("training")


@dataclass(frozen=True)
class Round:
    number: int
    job: str
    model: str
    changed: float | None  # the share of words whose synset differs from the round before


def _origins(job: str) -> list[str]:
    return [f"job {job}"]


def job_as_corpus(derived: DerivedTables, job: str) -> Corpus:
    """Read a job's stored documents again, so that its files aren't needed."""
    done = 0

    def documents() -> Iterator[Document]:
        nonlocal done
        for block in read_job(derived.url, job, derived.inventory):
            for name, text, metadata in zip(block.names, block.texts, block.metadata, strict=True):
                done += len(text)
                yield Document(name, text, orjson.loads(metadata))

    words = word2vec.stored_job(derived.url, job).words
    return Corpus(documents(), job, _origins(job), {}, 6 * words + 1, lambda: min(done, 6 * words))


def refine(
    derived: DerivedTables,
    job: str,
    name: str,
    rounds: int,
    options: TrainingOptions,
    workers: int | None,
    progress: Progress,
) -> list[Round]:
    """Train `name` on `job`, then `name-1r` on the job `name-1r`, and so on.

    What an earlier run made is kept, unless the job has changed since.
    """
    if rounds < 0 or (rounds and options.words):
        raise InputError("--refine takes a positive number, and doesn't go with --words.")
    settings = word2vec.stored_job(derived.url, job).settings
    recipe = Recipe.of(
        "mssa-d" if settings["method"] == "mssa-d" else "mssa",
        window=settings.get("window", 1),
        stopwords=settings["stop_words"].split() if "stop_words" in settings else None,
    )
    results = [Round(0, job, name, None)]
    train_once(derived, job, name, options, workers, progress)
    for number in range(1, rounds + 1):
        before, label = results[-1], f"{name}-{number}r"
        refined = dataclasses.replace(recipe, model=before.model)
        _remove_if_outdated(derived, label, job, before.model)
        run_job(
            derived.url,
            job_as_corpus(derived, job),
            refined,
            job=label,
            workers=workers,
            prune=True,
            progress=progress,
        )
        train_once(derived, label, label, options, workers, progress)
        results.append(Round(number, label, label, changed_share(derived, before.job, label)))
    return results


def train_once(
    derived: DerivedTables,
    job: str,
    name: str,
    options: TrainingOptions,
    workers: int | None,
    progress: Progress,
) -> None:
    """Train, unless an earlier run has made this very model. One of an outdated job is replaced."""
    found = derived.rows(_SQL["model"].as_string(), name)
    stored = found[0][0] if found else {}
    is_ours = options.record(job).items() <= stored.items()
    if is_ours:
        if stored.get("job_digest") == word2vec.stored_job(derived.url, job).digest:
            return
        log.info("The job %r has changed, so the model %r is trained again.", job, name)
    word2vec.train(derived, job, name, options, workers, progress, replace=is_ours)


def _remove_if_outdated(derived: DerivedTables, label: str, job: str, model: str) -> None:
    """Remove a round's job if a model that has since been trained again chose its senses."""
    [(_, digest)] = derived.rows(_SQL["model"].as_string(), model)
    for corpus, name, used in derived.rows(_SQL["model_of_job"].as_string(), label):
        if (corpus, name) == (_origins(job), model) and used != digest:
            ledger.remove(derived.url, label)


def changed_share(derived: DerivedTables, first: str, second: str) -> float | None:
    """Among words that both jobs annotate, return the share with different synsets."""

    def documents(job: str) -> Iterator[tuple[str, Array, Array]]:
        for block in read_job(derived.url, job, derived.inventory, by_name=True):
            synsets = derived.inventory.synsets[block.senses]
            for name, (low, high) in zip(block.names, pairwise(block.bounds), strict=True):
                yield name, block.starts[low:high], synsets[low:high]

    shared = changed = 0
    both = heapq.merge(documents(first), documents(second), key=itemgetter(0))
    for _, group in groupby(both, itemgetter(0)):
        if len(pair := list(group)) == 2:
            (_, starts, synsets), (_, other_starts, other_synsets) = pair
            _, ours, theirs = np.intersect1d(
                starts, other_starts, assume_unique=True, return_indices=True
            )
            shared += len(ours)
            changed += int((synsets[ours] != other_synsets[theirs]).sum())
    return changed / shared if shared else None
