"""Bringing some documents' passages, in a job's search index, in line with their text."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from senses.db import copy, partitions
from senses.db.connection import Connection
from senses.db.statements import statements
from senses.runtime.arrays import Array, unit
from senses.search import cutting, tables
from senses.search.tables import Index

_SQL = statements("search")
_SHARE = 50_000  # characters that a thread encodes at a time: under a second's work


class Prepared(NamedTuple):
    """Some documents' new passages."""

    digests: dict[int, bytes | None]  # by document, as it was read; None if there was none
    spans: Array  # (passages, 3) document, start and end
    stems: list[bytes]  # in the binary form of tsvector
    vectors: Array  # (passages, 384)


def refresh(
    connection: Connection,
    job: int,
    documents: Sequence[int],
    threads: int = 1,
    *,
    same_text: bool = False,
) -> None:
    """Update a job's index, if it has one, for documents that were written or removed.

    Call this once, in the transaction that changed them, and before it locks the job's row.
    Documents with the `same_text` as before matter only to an index that is being built.
    """
    if not len(documents):
        return
    connection.execute(_SQL["share_job"], [job])
    index = tables.find(connection, job)
    if index and not (same_text and index.execute(connection, "is_ready").rowcount):
        with ThreadPoolExecutor(threads) as pool:
            write(connection, index, prepare(connection, index, documents, pool.map))


def warm_up(connection: Connection, job: int) -> None:
    """Load the encoder if a job has an index, so that its next change is quick."""
    if tables.find(connection, job):
        encode(["The dog barked."])


def prepare(
    connection: Connection,
    index: Index,
    documents: Sequence[int],
    spread: Callable[..., Iterable[Array]],
) -> Prepared:
    """Read, cut and encode documents. `spread` is a `map`."""
    digests: dict[int, bytes | None] = dict.fromkeys(map(int, documents))
    spans, texts = [], []
    for document, digest, text in _read(connection, index, "texts", list(digests)):
        digests[document] = digest
        for start, end in cutting.spans(text):
            spans.append((document, start, end))
            texts.append(text[start:end])
    shares = np.cumsum([len(text) for text in texts]) // _SHARE
    encoded = spread(
        encode, [texts[slice(*shares.searchsorted([n, n + 1]))] for n in np.unique(shares)]
    )
    stems = [row[0] for row in index.execute(connection, "stems", [texts])]
    centre = np.float32(connection.execute(statements("words")["centres"]).fetchall()[0][0])
    vectors = np.concatenate([np.empty((0, 384), np.float32), *encoded])
    return Prepared(
        digests, np.array(spans, np.int32).reshape(-1, 3), stems, unit(vectors - centre)
    )


def write(connection: Connection, index: Index, new: Prepared) -> None:
    """Replace passages, within the caller's transaction.

    A document that has changed since it was read is left out: what changed it has indexed it.
    """
    index.execute(connection, "share_own_job")
    if not (row := index.execute(connection, "reserve", {"count": len(new.stems)}).fetchone()):
        return
    now = dict(_read(connection, index, "digests", list(new.digests)))
    documents = [id for id, digest in new.digests.items() if now.get(id) == digest]
    if len(kept := np.flatnonzero(np.isin(new.spans[:, 0], documents))):
        names = ("document", "start_char", "end_char")
        columns = {
            "id": copy.numbers(row[0] + kept),
            "index": copy.integers(index.id, len(kept)),
            **dict(zip(names, map(copy.numbers, new.spans[kept].T), strict=True)),
            "embedding": copy.halfvecs(new.vectors[kept]),
            "words": copy.byte_strings([new.stems[i] for i in kept]),
        }
        copy.copy_columns(connection, f"search_passage_{index.id}", columns)
    index.execute(connection, "steer")
    index.execute(connection, "post", {"documents": documents, "first": row[0]})


def _read(connection: Connection, index: Index, statement: str, ids: list[int]) -> list[Any]:
    """Ask about documents. The job is looked up each time, since redoing it changes its id."""
    for job, shelf in index.execute(connection, "home").fetchall():
        documents, texts = (partitions.table(parent, shelf) for parent in ("document", "passage"))
        names = {"job": job, "documents": documents, "texts": texts}
        return index.execute(connection, statement, [ids], **names).fetchall()
    return []


def encode(texts: Sequence[str]) -> Array:
    from senses.encoders import encoder  # a job without an index never needs it

    return encoder.embed(texts)
