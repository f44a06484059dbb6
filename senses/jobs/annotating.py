"""What every kind of run does: hire workers, see its batches committed, and index the result."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from senses.annotations import packing
from senses.corpus.documents import ReadOptions
from senses.db.connection import connect
from senses.errors import InputError
from senses.jobs import dispatch, kept_weights, ledger
from senses.jobs.plan import Batch
from senses.jobs.work import Assignment, Totals
from senses.runtime import workers as processes
from senses.runtime.progress import Progress
from senses.tagging.annotator import METHODS, Annotator, Recipe
from senses.tagging.derived import DerivedTables
from senses.wsd.custom import CustomMethod

log = logging.getLogger(__name__)

_QUICK_METHODS = ("fast", "first-sense", "mssa", "mssa-d", "import")
# Characters in a batch: a fraction of a second's work for a quick method, and a second's for others.
_QUICK_BATCH, _SLOW_BATCH, _ACCURATE_BATCH = 3_000_000, 150_000, 30_000
# Bytes that take less time than worker processes would save, by a slow and by a quick method.
SMALL_CORPUS, _MODEST_CORPUS = 1_500_000, 120_000_000
BYTES_A_WORD = 6
_LONG_JOB, _SETTLED = 600, 15  # seconds; an estimate is trusted after the second
_MERGE_EVERY = 100  # batches of a live stream
_QUICKER = {
    "contextual": "--method fast is 70 to 200 times as quick, but gets more words wrong.",
    "accurate": "--method contextual is about five times as quick, and --method fast hundreds of "
    "times, but they get more words wrong.",
}


@dataclass(frozen=True)
class JobSummary:
    """What one run did."""

    job: str
    method: str
    documents: int  # annotated in this run
    words: int
    annotations: int
    unchanged: int = 0
    renamed: int = 0  # added under another name, as theirs was taken
    pruned: int = 0
    failures: int = 0
    seconds: float = 0
    added: int = 0
    replaced: int = 0
    not_english: int = 0  # stored, but given no senses


def batch_size(method: str) -> int:
    if method in _QUICK_METHODS:
        return _QUICK_BATCH
    return _ACCURATE_BATCH if method == "accurate" else _SLOW_BATCH


def hire(
    method: str,
    size: int | None,
    *,
    workers: int | None,
    scheduler: str | None,
    is_live: bool = False,
) -> AbstractContextManager[dispatch.Workers]:
    """Choose where the work is done, for a corpus of `size` bytes."""
    if workers is not None and workers < 1:
        raise InputError("--workers must be at least 1.")
    if scheduler:
        return dispatch.on_cluster(scheduler)
    count, bytes = workers or processes.cores(), math.inf if size is None else size
    if count == 1 or bytes < SMALL_CORPUS:
        return dispatch.in_this_process(count)
    if (
        workers is None
        and method in _QUICK_METHODS
        and method in METHODS
        and bytes < _MODEST_CORPUS
    ):
        return dispatch.in_threads(count)
    return dispatch.in_processes(count, keep_small=is_live and method in METHODS)


def recipe_of(
    record: ledger.Record, method: str | CustomMethod | None, options: Mapping[str, Any]
) -> Recipe:
    """Return the recipe that a job was made with, but for the method and options that are given."""
    settings = record.settings
    if method is None and settings["method"] not in METHODS:
        raise InputError(
            f"The job {record.name!r} was made by {settings['method']!r}, which is no method of "
            "this release. To replace its senses all the same, name a method with --method."
        )
    own: dict[str, Any] = {}
    if method in (None, settings["method"]):
        own = {key: settings[key] for key in ("model", "window") if key in settings}
        if "stop_words" in settings:
            own["stopwords"] = settings["stop_words"].split()
    return Recipe.of(method or settings["method"], **(own | dict(options)))


def settings_for(url: str, recipe: Recipe, record: ledger.Record) -> dict[str, Any]:
    """Return what a job records when a recipe runs on it. How its corpus was read stays as it was."""
    reading = {key: value for key, value in record.settings.items() if key in ReadOptions._fields}
    return warm_up(url, recipe) | reading


def warm_up(url: str, recipe: Recipe | None) -> dict[str, Any]:
    """Build the caches and compile the kernels here, so that the workers don't each do it."""
    derived = DerivedTables(url)
    if recipe is None:
        return {"method": "import"}
    annotator = Annotator(derived, recipe)
    kept_weights.keep(recipe)
    if isinstance(recipe.method, str):
        packing.pack(annotator.annotate(["The dog barked."]), derived)
    return annotator.settings


def commit_all(
    batches: Iterable[Batch | None],
    assignment: Assignment,
    workers: dispatch.Workers,
    progress: Progress,
    *,
    size: int | None,
    position: Callable[[], int],
    is_live: bool = False,
) -> Totals:
    """Have the batches annotated and committed, and show how far that has come."""
    work = _keeping_books(batches, assignment, is_live=is_live)
    totals, began = Totals(), time.monotonic()
    advice = None if is_live else _QUICKER.get(assignment.settings["method"])
    for totals, done in dispatch.complete(work, assignment, workers, position):
        progress("Annotating", done if size else totals.words, size)
        elapsed = time.monotonic() - began
        estimate = elapsed / (done / size if size and done and elapsed > _SETTLED else 1)
        if estimate > _LONG_JOB and advice:
            log.warning("This job will take about %d minutes or more. %s", estimate / 60, advice)
            advice = None
    return totals


def _keeping_books(
    batches: Iterable[Batch | None], assignment: Assignment, *, is_live: bool
) -> Iterator[Batch | None]:
    """Record failures. No connection is kept meanwhile, as a server may end one that is idle."""
    count, job = 0, assignment.run.job
    for batch in batches:
        if batch and batch.failures:
            with connect(assignment.url) as connection:
                ledger.add_failures(connection, job, batch.failures)
        if batch and is_live and (count := count + 1) % _MERGE_EVERY == 0:
            with connect(assignment.url) as connection:
                ledger.merge_counts(connection, job)
        if batch and batch.must_follow:
            batch.keep_latest()
        yield batch if batch and batch.entries else None


def index(url: str, job: ledger.Job, progress: Progress) -> None:
    def summarise() -> None:
        with connect(url) as second:
            ledger.summarise(second, job.id)

    progress("Indexing", 0, None)
    with ThreadPoolExecutor(1) as thread:
        summarising = thread.submit(summarise)
        with connect(url) as connection:
            ledger.index_passages(connection, job.shelf)
        summarising.result()
