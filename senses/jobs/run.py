"""Running a job: plan batches, hand them to workers, then index."""

import logging
import math
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain
from typing import Any

from senses.annotations import packing
from senses.db.connection import Connection, connect
from senses.errors import InputError
from senses.jobs import dispatch, ledger
from senses.jobs.corpora import Corpus
from senses.jobs.plan import Batch, Planner, Stored
from senses.jobs.work import Assignment, Totals
from senses.runtime import workers as processes
from senses.runtime.progress import Progress
from senses.tagging.annotator import METHODS, Annotator, Recipe
from senses.tagging.derived import DerivedTables

log = logging.getLogger(__name__)

_QUICK_METHODS = ("fast", "first-sense", "mssa", "mssa-d")
_QUICK_BATCH, _SLOW_BATCH = 3_000_000, 150_000  # characters: a fraction of a second, and a second
# Bytes that take less time than worker processes would save, by a slow and by a quick method.
_SMALL_CORPUS, _MODEST_CORPUS = 1_500_000, 120_000_000
_LONG_JOB, _SETTLED = 600, 15  # seconds; an estimate is trusted after the second


@dataclass(frozen=True)
class JobSummary:
    """What one run did."""

    job: str
    method: str
    documents: int  # annotated in this run
    words: int
    annotations: int
    unchanged: int
    renamed: int
    pruned: int
    failures: int
    seconds: float


def run_job(
    url: str,
    corpus: Corpus,
    recipe: Recipe | None,
    *,
    job: str | None,
    workers: int | None = None,
    scheduler: str | None = None,
    prune: bool = False,
    progress: Progress,
) -> JobSummary:
    """Bring a job up to date with its corpus. Without a recipe, documents bring their senses."""
    began = time.monotonic()
    if workers is not None and workers < 1:
        raise InputError("--workers must be at least 1.")
    method = recipe.name if recipe else "import"
    name = job if job is not None else _default_name(corpus, recipe)
    is_quick = not recipe or method in _QUICK_METHODS
    hiring = dispatch.on_cluster(scheduler) if scheduler else _hire(corpus, method, workers)
    with hiring as hired, connect(url) as connection:
        progress("Preparing", 0, None)
        settings = _warm_up(url, recipe) | corpus.settings
        items = iter(corpus.items) if corpus.is_live else _not_empty(corpus)
        id = ledger.create(connection, name, settings, corpus.origins)
        with ledger.claimed(url, id):
            run = ledger.start(connection, id, settings, corpus.origins, named=job is not None)
            stored = {row[0]: Stored(*row[1:]) for row in ledger.stored_documents(connection, id)}
            if corpus.is_live:  # its readers can't wait for the end
                ledger.index_passages(connection, id)
            planner = Planner(stored, _QUICK_BATCH if is_quick else _SLOW_BATCH)
            planned = planner.batches(items, live=corpus.is_live)
            batches = _recording_failures(planned, connection, id)
            assignment = Assignment(url, recipe, settings, run, hired.threads)
            reports = dispatch.complete(batches, assignment, hired, corpus.position)
            totals = _follow(reports, corpus, method, progress)
            if not planner.seen and not planner.failures:
                raise _nothing_to_read(corpus)
            absent = [document.id for name, document in stored.items() if name not in planner.seen]
            pruned = ledger.prune(connection, run, absent, planner.failed_files) if prune else 0
            progress("Indexing", 0, None)
            with connect(url) as second, ThreadPoolExecutor(1) as thread:
                summarising = thread.submit(ledger.summarise, second, id)
                ledger.index_passages(connection, id)
                summarising.result()
            ledger.finish(connection, run)
    counts = (planner.unchanged, planner.renamed, pruned, planner.failures)
    return JobSummary(name, method, *totals, *counts, round(time.monotonic() - began, 2))


def _hire(
    corpus: Corpus, method: str, workers: int | None
) -> AbstractContextManager[dispatch.Workers]:
    count, size = workers or processes.cores(), math.inf if corpus.size is None else corpus.size
    if count == 1 or size < _SMALL_CORPUS:
        return dispatch.in_this_process(count)
    if workers is None and method in _QUICK_METHODS and size < _MODEST_CORPUS:
        return dispatch.in_threads(count)
    return dispatch.in_processes(count, keep_small=corpus.is_live and method in METHODS)


def _default_name(corpus: Corpus, recipe: Recipe | None) -> str:
    if recipe is None:
        return f"{corpus.name}-import"
    model = "" if recipe.model == "default" else f"-{recipe.model}"
    return f"{corpus.name}-{recipe.name}{model}"


def _warm_up(url: str, recipe: Recipe | None) -> dict[str, Any]:
    """Build the caches and compile the kernels here, so that the workers don't each do it."""
    derived = DerivedTables(url)
    if recipe is None:
        return {"method": "import"}
    annotator = Annotator(derived, recipe)
    if isinstance(recipe.method, str):
        packing.pack(annotator.annotate(["The dog barked."]), derived)
    return annotator.settings


def _nothing_to_read(corpus: Corpus) -> InputError:
    return InputError(
        f"There is nothing to read in {', '.join(corpus.origins) or 'the corpus'}: it is empty, or "
        "holds only blank files, hidden files, or headers with no records."
    )


def _not_empty(corpus: Corpus) -> Iterator[Any]:
    items = iter(corpus.items)
    if (first := next(items, None)) is None:
        raise _nothing_to_read(corpus)
    return chain([first], items)


def _recording_failures(
    batches: Iterable[Batch | None], connection: Connection, job: int
) -> Iterator[Batch | None]:
    for batch in batches:
        if batch and batch.failures:
            ledger.add_failures(connection, job, batch.failures)
        yield batch if batch and batch.names else None


def _follow(
    reports: Iterable[tuple[Totals, float]], corpus: Corpus, method: str, progress: Progress
) -> Totals:
    """Show progress, and return the last totals."""
    totals, began, advised = Totals(), time.monotonic(), method != "contextual" or corpus.is_live
    for totals, done in reports:
        progress("Annotating", done if corpus.size else totals.words, corpus.size)
        elapsed = time.monotonic() - began
        share = done / corpus.size if corpus.size and done and elapsed > _SETTLED else 1
        estimate = elapsed / share
        if estimate > _LONG_JOB and not advised:
            advised = True
            log.warning(
                "This job will take about %d minutes or more. --method fast is 80 to 200 times "
                "as quick, and gets about 5 more words in 100 wrong.",
                estimate / 60,
            )
    return totals
