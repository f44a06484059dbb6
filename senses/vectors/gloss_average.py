"""Synset vectors for a model of words: the mean over each definition, as in the MSSA paper."""

import re
from collections.abc import Collection

import numpy as np
from psycopg import sql
from scipy import sparse

from senses.db import partitions
from senses.db.connection import Connection
from senses.db.copy import read_vectors
from senses.runtime.arrays import Array, offsets_of


def gloss_averages(connection: Connection, model: int, stop_words: Collection[str]) -> Array:
    """Return (synsets, dimensions); a definition with no known word gets zeros."""
    stops = frozenset(stop_words)
    glosses = [
        [
            part
            for run in re.findall(r"\w+", text.lower())
            if run not in stops
            for part in re.split(r"\d+", run)
        ]
        for (text,) in connection.execute("SELECT definition FROM senses.synset ORDER BY id")
    ]
    vocabulary = sorted({word for gloss in glosses for word in gloss})
    query = sql.SQL("""SELECT place::int - 1, embedding
                       FROM unnest({}::text[]) WITH ORDINALITY AS wanted (word, place) JOIN {} USING (word)""")
    places, vectors = read_vectors(
        connection, query.format(vocabulary, partitions.table("word_vector", model))
    )
    rows = {vocabulary[place]: row for row, place in enumerate(places.tolist())}
    known = [[rows[word] for word in gloss if word in rows] for gloss in glosses]
    lengths = np.array([len(gloss) for gloss in known])
    shares = np.repeat(1 / np.maximum(lengths, 1), lengths).astype(np.float32)
    columns = np.array([row for gloss in known for row in gloss], np.int64)
    means = sparse.csr_array((shares, columns, offsets_of(lengths)), (len(known), len(vectors)))
    return np.asarray(means @ vectors)
