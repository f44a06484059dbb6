"""Running a job: plan batches, hand them to workers, then index."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import chain
from typing import Any

from senses import workers as processes
from senses.annotator import Annotator, Recipe
from senses.db.connection import Connection, connect
from senses.errors import InputError, SensesError
from senses.jobs import ledger, passages
from senses.jobs.corpora import Corpus
from senses.jobs.plan import Batch, Planner, Stored
from senses.jobs.work import Assignment, Totals
from senses.progress import Progress
from senses.resources import Resources

log = logging.getLogger(__name__)

_QUICK_METHODS = ("fast", "first-sense", "mssa", "mssa-d")
_QUICK_BATCH, _SLOW_BATCH = 3_000_000, 150_000  # characters: a fraction of a second, and a second
_SMALL_CORPUS = 1_500_000  # bytes that take less time than starting the workers would save
_LONG_JOB = 600  # seconds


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
    workers = workers or processes.cores()
    method = recipe.name if recipe else "import"
    name = job if job is not None else _default_name(corpus, recipe)
    is_quick = not recipe or method in _QUICK_METHODS
    is_small = corpus.size is not None and corpus.size < _SMALL_CORPUS
    pool: AbstractContextManager[tuple[Executor | None, int]] = nullcontext((None, 1))
    if scheduler:
        pool = _cluster(scheduler)
    elif workers > 1 and not is_small:
        pool = _processes(workers)
    with pool as (executor, slots), connect(url) as connection:
        progress("Preparing", 0, None)
        settings = _warm_up(url, recipe) | corpus.settings
        items = iter(corpus.items)
        if not corpus.is_live:
            items = _not_empty(items, corpus)
        id = ledger.create(connection, name, settings, corpus.origins, named=job is not None)
        with ledger.claimed(url, id):
            run = ledger.start(connection, id, corpus.origins)
            stored = {row[0]: Stored(*row[1:]) for row in ledger.stored_documents(connection, id)}
            if corpus.is_live:  # its readers can't wait for the end
                ledger.index_passages(connection, id)
            planner = Planner(stored, _QUICK_BATCH if is_quick else _SLOW_BATCH)
            assignment = Assignment(url, recipe, settings, run, 1 if executor else workers)
            batches = _recording_failures(
                planner.batches(items, live=corpus.is_live), connection, id
            )
            totals = _sum(
                _complete(batches, assignment, executor, slots, corpus), corpus, method, progress
            )
            if not planner.seen and not planner.failures:
                raise _nothing_to_read(corpus)
            absent = [document.id for name, document in stored.items() if name not in planner.seen]
            pruned = ledger.prune(connection, run, absent, planner.failed_files) if prune else 0
            progress("Indexing", 0, None)
            index(url, id)
            ledger.finish(connection, run)
    counts = (planner.unchanged, planner.renamed, pruned, planner.failures)
    return JobSummary(name, method, *totals, *counts, round(time.monotonic() - began, 2))


def index(url: str, job: int) -> None:
    def on_own_connection(step: Callable[[Connection, int], None]) -> None:
        with connect(url) as connection:
            step(connection, job)

    with ThreadPoolExecutor() as threads:
        list(threads.map(on_own_connection, [ledger.index_passages, ledger.summarise]))


def _default_name(corpus: Corpus, recipe: Recipe | None) -> str:
    if recipe is None:
        return f"{corpus.name}-import"
    return "-".join(
        [corpus.name, recipe.name, *([recipe.model] if recipe.model != "default" else [])]
    )


def _warm_up(url: str, recipe: Recipe | None) -> dict[str, Any]:
    """Build the caches and compile the kernels here, so that the workers don't each do it."""
    resources = Resources(url)
    if recipe is None:
        return {"method": "import"}
    annotator = Annotator(resources, recipe)
    if isinstance(recipe.method, str):
        passages.pack(annotator.annotate(["The dog barked."]), resources)
    return annotator.settings


def _nothing_to_read(corpus: Corpus) -> InputError:
    return InputError(
        f"There is nothing to read in {', '.join(corpus.origins) or 'the corpus'}: it is empty, or "
        "holds only blank files, hidden files, or headers with no records."
    )


def _not_empty(items: Iterator[Any], corpus: Corpus) -> Iterator[Any]:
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


def _complete(
    batches: Iterable[Batch | None],
    assignment: Assignment,
    executor: Executor | None,
    slots: int,
    corpus: Corpus,
) -> Iterator[tuple[Totals, int]]:
    """Keep the workers fed; yield each batch's totals, and the bytes of the corpus that it covers."""
    running: dict[Future[Totals], int] = {}
    position = 0

    def collect(most: int) -> Iterator[tuple[Totals, int]]:
        while running:
            timeout = None if len(running) > most else 0
            done = wait(running, timeout, FIRST_COMPLETED).done
            if not done:
                return
            yield from ((future.result(), running.pop(future)) for future in done)

    for batch in batches:
        if batch:
            covered, position = corpus.position() - position, corpus.position()
            if batch.is_huge:
                yield assignment.complete(batch, executor.map if executor else map), covered
            elif executor:
                running[executor.submit(assignment.complete, batch)] = covered
            else:
                yield assignment.complete(batch), covered
        yield from collect(most=2 * slots)
    yield from collect(most=0)


def _sum(
    results: Iterable[tuple[Totals, int]], corpus: Corpus, method: str, progress: Progress
) -> Totals:
    totals, done, began, advised = Totals(), 0, time.monotonic(), method != "contextual"
    for result, covered in results:
        totals, done = Totals(*map(sum, zip(totals, result, strict=True))), done + covered
        progress("Annotating", done if corpus.size else totals.words, corpus.size)
        elapsed = time.monotonic() - began
        estimate = elapsed * corpus.size / done if corpus.size and done and elapsed > 5 else elapsed
        if estimate > _LONG_JOB and not advised and not corpus.is_live:
            advised = True
            log.warning(
                "This job will take about %d minutes or more. --method fast is some 50 times as "
                "quick, and gets about 8 more words in 100 wrong.",
                estimate / 60,
            )
    return totals


@contextmanager
def _processes(workers: int) -> Iterator[tuple[Executor, int]]:
    with processes.process_pool(workers) as pool:
        for _ in range(workers):  # they start, and import, while this process prepares
            pool.submit(passages.sections, "")
        yield pool, workers


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        import distributed
    except ImportError:
        raise SensesError(
            "--scheduler needs the `cluster` extra: pip install '.[cluster]'"
        ) from None
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise SensesError(f"Can't reach the Dask scheduler at {address}: {error}") from error
    with client:
        try:
            yield client.get_executor(pure=False), max(sum(client.nthreads().values()), 2)  # type: ignore[no-untyped-call]
        except (distributed.KilledWorker, CancelledError) as error:
            raise SensesError(
                f"The cluster gave up on a batch ({type(error).__name__}). Run the same command again to go on."
            ) from error
