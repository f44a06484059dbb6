"""Reading a job back, a document at a time, as arrays."""

from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow
from psycopg import sql

from senses.annotations import packing
from senses.annotations.layout import elements, lengths
from senses.db import partitions
from senses.db.connection import connect, long_transaction
from senses.db.statements import statements
from senses.runtime.arrays import Array, offsets_of
from senses.wsd.inventory import Inventory
from senses.wsd.sections import SECTION, section_bounds
from senses.wsd.tokens import tokenise

_SQL = statements("annotations")
_BLOCK = 2_000_000  # characters


class StoredDocuments(NamedTuple):
    """Whole documents. Positions count within each document, as in the view `annotations`."""

    names: list[str]
    texts: list[str]
    metadata: list[str]  # JSON
    bounds: Array  # (documents + 1,) into the rest
    starts: Array
    ends: Array
    tokens: Array
    sentences: Array
    senses: Array
    confidences: Array
    origins: Array  # places in layout.ORIGINS
    first_char: int = 0  # where the text starts, if it is one section of a long document
    first_sentence: int = 0

    def owners(self) -> Array:
        """Return each annotation's document."""
        return np.repeat(np.arange(len(self.names)), np.diff(self.bounds))

    def spans(self) -> tuple[Array, Array]:
        """Return each annotation's start and end in the concatenation of the texts."""
        shifts = offsets_of(np.fromiter(map(len, self.texts), np.int64))[self.owners()]
        shifts -= self.first_char
        return self.starts + shifts, self.ends + shifts

    def cut(self, starts: Array, ends: Array) -> Any:
        """Return spans of that concatenation, which follow one another, as an Arrow array."""
        text = np.frombuffer("".join(self.texts).encode(), np.uint8)
        # Spans and the gaps between them alternate, so their bounds make one array of strings.
        cuts = np.append(np.stack([starts, ends], 1), sum(map(len, self.texts)))
        extra = np.flatnonzero(text & 0xC0 == 0x80)  # bytes that start no character
        cuts += np.searchsorted(extra - np.arange(len(extra)), cuts, "right")
        pieces = pyarrow.LargeStringArray.from_buffers(
            len(cuts) - 1, pyarrow.py_buffer(cuts), pyarrow.py_buffer(text)
        )
        return pieces.take(np.arange(0, len(pieces), 2)).cast(pyarrow.string())

    def words(self) -> Any:
        return self.cut(*self.spans())


_NONE = np.zeros(0, np.int64)
NO_DOCUMENTS = StoredDocuments._make(
    [[], [], [], np.zeros(1, np.int64), *[_NONE] * 5, np.zeros(0), _NONE, 0, 0]
)


def read_job(
    url: str, name: str, inventory: Inventory, *, by_name: bool = False
) -> Iterator[StoredDocuments]:
    """Yield a job in blocks, from one snapshot, in the order of reading or by name.

    A document of several sections is a block of its own.
    """
    senses = np.zeros((len(inventory.synset_names), int(inventory.members.max()) + 1), np.int32)
    senses[inventory.synsets, inventory.members] = np.arange(len(inventory.synsets))
    with connect(url) as connection, long_transaction(connection):
        [(job, shelf, is_reordered)] = connection.execute(_SQL["find_job"], [name])
        order = "d.name" if by_name else "coalesce(place, id)" if is_reordered else "id"
        tables = {parent: partitions.table(parent, shelf) for parent in partitions.OWNED["job"]}
        connection.execute(_SQL["prefer_index_order"])
        with connection.cursor("job", binary=True) as cursor:
            cursor.itersize = 2000
            cursor.execute(_SQL["read_job"].format(job=job, order=sql.SQL(order), **tables))
            documents: list[list[Any]] = []
            length = 0
            for _, rows in groupby(cursor, itemgetter(0)):
                document = list(rows)
                size = sum(len(row[2]) for row in document)
                if size > SECTION and documents:
                    yield _unpack(documents, senses)
                    documents, length = [], 0
                documents.append(document)
                length += 100 + size
                if length > _BLOCK or size > SECTION:
                    yield _unpack(documents, senses)
                    documents, length = [], 0
            if documents:
                yield _unpack(documents, senses)


def in_sections(blocks: Iterable[StoredDocuments], characters: Array) -> Iterator[StoredDocuments]:
    """Cut huge documents where they were annotated: their lines would outweigh them many times."""
    for block in blocks:
        text, sentence = block.texts[0], 0
        if len(text) <= SECTION:
            yield block
            continue
        cuts = section_bounds(text, block.starts, block.ends)
        firsts = pairwise(np.searchsorted(block.starts, cuts))
        for (start, end), (low, high) in zip(pairwise(cuts), firsts, strict=True):
            texts, bounds = [text[start:end]], np.array([0, high - low])
            columns = (column[low:high] for column in block[4:-2])
            yield StoredDocuments._make(
                [block.names, texts, block.metadata, bounds, *columns, start, sentence]
            )
            sentence += int(tokenise(texts, characters).sentences.max(initial=-1)) + 1


def _unpack(documents: list[list[Any]], senses: Array) -> StoredDocuments:
    rows = [row for document in documents for row in document]
    synsets = [row[3] for row in rows]
    counts = lengths(synsets, ">i4")
    start, token, sentence = np.repeat(np.array([row[5:] for row in rows]), counts, axis=0).T
    details = packing.unpack(elements((row[4] for row in rows), ">i8"))
    return StoredDocuments(
        [document[0][0] for document in documents],
        ["".join(row[2] for row in document) for document in documents],
        [document[0][1] for document in documents],
        offsets_of(counts)[offsets_of(np.array([len(document) for document in documents]))],
        start + details.start,
        start + details.start + details.length,
        token + details.token,
        sentence + details.sentence,
        senses[elements(synsets, ">i4"), details.member],
        details.confidence,
        details.origin,
    )
