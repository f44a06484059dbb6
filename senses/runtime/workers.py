"""Pools of threads, and of worker processes that end with their parent."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager

import loky

from senses.errors import SensesError

# One worker a core already fills the machine.
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
# glibc would return each batch's arrays to the kernel, and fault them in again for the next.
_KEEP_MEMORY = dict.fromkeys(["MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"], str(1 << 28))
# loky would take the shared tables, as they are paged in, for a leak.
_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e12"}


def cores() -> int:
    """Count the cores that this process may use, under a container's quota too."""
    return int(loky.cpu_count())


@contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    """Run workers until the block ends; work that is unfinished by then is dropped."""
    # A worker of multiprocessing's Pool may have no children, lest they outlive it. Ours don't.
    this = multiprocessing.current_process()
    was_daemon, this.daemon = this.daemon, False
    pool = loky.ProcessPoolExecutor(
        workers,
        initializer=_follow,
        initargs=(os.getpid(),),
        env=_ONE_THREAD | _KEEP_MEMORY | _NO_RESTARTS,
    )
    try:
        yield pool
    except BrokenExecutor as error:
        raise SensesError(
            "A worker process was killed, perhaps for want of memory. "
            "Run the same command again to go on."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)
        this.daemon = was_daemon


def thread_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Map in order, on a few threads. `Executor.map` would read every item first."""
    threads = min(cores(), 4)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _follow(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=watch, daemon=True).start()
