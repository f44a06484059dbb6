"""Synset vectors for a model of words: the mean over each definition, as in the MSSA paper."""

import re
from collections.abc import Collection, Iterable

import numpy as np
from scipy import sparse

from senses.db import partitions
from senses.db.connection import Connection
from senses.db.copy import read_vectors
from senses.db.statements import statements
from senses.runtime.arrays import Array, offsets_of

_SQL = statements("models")


def gloss_averages(
    connection: Connection,
    model: int,
    stop_words: Collection[str],
    definitions: Iterable[str] | None = None,
) -> Array:
    """Return a row a definition, by default a synset's. One with no known word gets zeros."""
    if definitions is None:
        definitions = (text for (text,) in connection.execute(_SQL["definitions"]))
    stops = frozenset(stop_words)
    glosses = [
        [
            part
            for run in re.findall(r"\w+", text.lower())
            if run not in stops
            for part in re.split(r"\d+", run)
        ]
        for text in definitions
    ]
    vocabulary = sorted({word for gloss in glosses for word in gloss})
    table = partitions.table("word_vector", model)
    query = _SQL["vectors_of_words"].format(words=vocabulary, table=table)
    places, vectors = read_vectors(connection, query)
    rows = {vocabulary[place]: row for row, place in enumerate(places.tolist())}
    known = [[rows[word] for word in gloss if word in rows] for gloss in glosses]
    lengths = np.array([len(gloss) for gloss in known])
    shares = np.repeat(1 / np.maximum(lengths, 1), lengths).astype(np.float32)
    columns = np.array([row for gloss in known for row in gloss], np.int64)
    means = sparse.csr_array((shares, columns, offsets_of(lengths)), (len(known), len(vectors)))
    return np.asarray(means @ vectors)
