"""Handing batches to workers, here or on a cluster, and following their progress."""

import functools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager
from typing import NamedTuple

from senses.annotations.packing import Passages
from senses.errors import SensesError
from senses.jobs.plan import Batch
from senses.jobs.work import Assignment, Sections, Totals
from senses.runtime.workers import process_pool
from senses.wsd.sections import SECTION, section_bounds

_SMALL = 10_000  # characters
_REPORT_EVERY = 0.5  # seconds


class Workers(NamedTuple):
    executor: Executor
    slots: int  # tasks that run at once
    threads: int = 1  # that a task may use
    stays: Callable[[Batch], bool] = lambda batch: False  # whether threads here do a batch instead


@contextmanager
def _thread_pool(threads: int) -> Iterator[Executor]:
    pool = ThreadPoolExecutor(threads)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def in_this_process(threads: int) -> Iterator[Workers]:
    with _thread_pool(1) as pool:
        yield Workers(pool, 1, threads)


@contextmanager
def in_processes(count: int, *, keep_small: bool) -> Iterator[Workers]:
    """With `keep_small`, this process does a trickle's batches, as a worker may not be warm yet."""
    with process_pool(count) as pool:
        for _ in range(count):  # they start, and import, while this process prepares
            pool.submit(section_bounds, "")
        yield Workers(pool, count, stays=lambda batch: keep_small and batch.size < _SMALL)


@contextmanager
def in_threads(count: int) -> Iterator[Workers]:
    """Kernels release the GIL and markup's parsers don't, so processes start only for markup."""
    with process_pool(count) as pool:
        yield Workers(pool, count, stays=lambda batch: not any(batch.markups))


@contextmanager
def on_cluster(address: str) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError:
        raise SensesError(
            "--scheduler needs the `cluster` extra: pip install 'dask[distributed]'"
        ) from None
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise SensesError(f"Can't reach the Dask scheduler at {address}: {error}") from error
    with client:
        try:
            slots = max(sum(client.nthreads().values()), 2)  # type: ignore[no-untyped-call]
            yield Workers(client.get_executor(pure=False), slots)  # type: ignore[no-untyped-call]
        except (distributed.KilledWorker, CancelledError) as error:
            raise SensesError(
                f"The cluster gave up on a batch ({type(error).__name__}). Run the same command again to go on."
            ) from error


def complete(
    batches: Iterable[Batch | None],
    assignment: Assignment,
    workers: Workers,
    position: Callable[[], int],
) -> Iterator[tuple[Totals, float]]:
    """Keep the workers fed. Yield, now and then, the totals and the bytes of the corpus that are done."""
    running: dict[Future[Totals], tuple[int, int]] = {}  # its tasks, and bytes yet to be counted
    totals, read, done = Totals(), 0, 0.0

    def spread(
        executor: Executor,
        size: int,
        annotate: Callable[[Sections], Passages],
        sections: list[Sections],
    ) -> Iterator[Passages]:
        nonlocal done
        for part in executor.map(annotate, sections):
            done += size / len(sections)
            yield part

    def collect(most: int) -> Iterator[tuple[Totals, float]]:
        nonlocal totals, done
        while running:
            is_full = sum(tasks for tasks, _ in running.values()) > most
            for future in wait(running, _REPORT_EVERY if is_full else 0, FIRST_COMPLETED).done:
                totals = Totals(*map(sum, zip(totals, future.result(), strict=True)))
                done += running.pop(future)[1]
            yield totals, done
            if not is_full:
                return

    # A huge document's sections go to the workers; a thread here gathers and commits them.
    with _thread_pool(workers.slots) as gatherers, _thread_pool(workers.slots) as here:
        for batch in batches:
            if batch:
                if batch.must_follow:
                    yield from collect(most=0)
                size, read = position() - read, position()
                executor = here if workers.stays(batch) else workers.executor
                if batch.is_huge:
                    mapper = functools.partial(spread, executor, size)
                    future = gatherers.submit(assignment.complete, batch, mapper)
                    running[future] = (batch.size // SECTION + 1, 0)
                else:
                    running[executor.submit(assignment.complete, batch)] = (1, size)
            yield from collect(most=2 * workers.slots)
        yield from collect(most=0)
