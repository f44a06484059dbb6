"""Indexing the documents that a job already holds."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from senses.db.connection import connect, long_transaction
from senses.errors import SensesError
from senses.runtime.progress import Progress
from senses.search import tables, updating
from senses.search.results import IndexSummary
from senses.search.tables import Index

# Words that each thread encodes between two commits. Larger batches share more of their stems.
_BATCH = 40_000
_DOCUMENT = 20  # what a document counts for besides its words


def build(url: str, job: str, threads: int, progress: Progress) -> IndexSummary:
    """Make a job searchable. Run again, it does what is left; other commands may go on meanwhile."""
    began, documents, words = time.monotonic(), 0, 0
    with connect(url) as connection:
        index = tables.create(connection, job)
    left = _unindexed(url, index)
    while left:  # a second pass finds what was missed while the job was redone
        _add(url, index, left, threads, progress)
        documents += sum(size > 0 for _, size in left)
        words += sum(size for _, size in left)
        left = [(id, size) for id, size in _unindexed(url, index) if size]
    progress("Indexing", 0, None)
    with connect(url) as connection:
        if not (home := index.execute(connection, "home").fetchone()):
            raise SensesError("Another command has just removed this job or its index.")
        tables.index_vectors(connection, home[0])
        [(passages,)] = index.execute(connection, "finish")
        if documents:
            tables.vacuum(connection, home[0])
    return IndexSummary(job, documents, words, passages, round(time.monotonic() - began, 2))


def _unindexed(url: str, index: Index) -> list[tuple[int, int]]:
    with connect(url) as connection, long_transaction(connection):
        return index.execute(connection, "unindexed").fetchall()


def _add(
    url: str,
    index: Index,
    documents: Sequence[tuple[int, int]],
    threads: int,
    progress: Progress,
) -> None:
    """Keep two batches under way, so that one is encoded while the other is read or written."""
    encoders, writers = ThreadPoolExecutor(threads), ThreadPoolExecutor(2)

    def add(batch: Sequence[tuple[int, int]]) -> int:
        with connect(url) as connection, long_transaction(connection):
            ids, sizes = zip(*batch, strict=True)
            prepared = updating.prepare(connection, index, ids, encoders.map)
            updating.write(connection, index, prepared)
        return int(sum(sizes))

    done, total = 0, sum(words for _, words in documents)
    progress("Encoding", done, total)
    updating.encode(["The dog barked."])  # loads the encoder once, for all threads
    try:
        for words in writers.map(add, _batches(documents, _BATCH * threads)):
            progress("Encoding", done := done + words, total)
    finally:
        writers.shutdown(wait=False, cancel_futures=True)
        encoders.shutdown(cancel_futures=True)
        writers.shutdown()


def _batches(
    documents: Sequence[tuple[int, int]], size: int
) -> Iterator[Sequence[tuple[int, int]]]:
    first = filled = 0
    for after, (_, words) in enumerate(documents, 1):
        filled += words + _DOCUMENT
        if filled >= size or after == len(documents):
            yield documents[first:after]
            first, filled = after, 0
