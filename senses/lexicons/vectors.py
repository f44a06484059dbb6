"""The vectors of new synsets and words, made as WordNet's were and with no training."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from senses.db import copy
from senses.db.connection import Connection
from senses.db.schema import vector_schema
from senses.db.statements import statements
from senses.encoders import encoder
from senses.runtime import workers
from senses.runtime.arrays import Array, unit
from senses.runtime.progress import Progress, silent
from senses.vectors import graph
from senses.vectors.gloss_average import gloss_averages
from senses.wordnet.reading import Synset

_SQL = statements("lexicons")
_BLOCK = 500
_INDEXED_WORDS = 10_000  # of all lexicons; as with WordNet's rarer words, the rest aren't searched


def add_synsets(connection: Connection, synsets: Mapping[int, Synset], progress: Progress) -> None:
    """Store the vectors of synsets whose relations are stored."""
    progress = progress if len(synsets) > _BLOCK else silent
    ids, names = np.array(list(synsets), np.int32), [synset.name for synset in synsets.values()]
    [(centre, stop_words)] = connection.execute(_SQL["centre_and_stop_words"])
    glosses = unit(_encoded(list(synsets.values()), progress) - np.array(centre, np.float32))
    _store(connection, "gloss_vector", ids, glosses)
    near, far = _surroundings(connection, ids)
    _store(connection, "own_gloss", ids, np.hstack([glosses, near, far]))
    _add_to_model(connection, 1, ids, names, unit(glosses + near + 0.5 * far), progress)
    definitions = [synset.definition for synset in synsets.values()]
    for (model,) in connection.execute(_SQL["models_of_words"]).fetchall():
        averages = gloss_averages(connection, model, stop_words, definitions)
        _add_to_model(connection, model, ids, names, averages, progress)


def renew_words(connection: Connection, lemmas: Collection[str]) -> None:
    """Give each of these lemmas that WordNet lacks the mean of its synsets, if it has any."""
    values = {"lemmas": list(lemmas), "indexed": _INDEXED_WORDS}
    connection.execute(_SQL["forget_words"], values)
    connection.execute(_SQL["add_words"].format(pgvector=vector_schema(connection)), values)
    connection.execute(_SQL["count_words"])


def _encoded(synsets: Sequence[Synset], progress: Progress) -> Array:
    texts = [f"{', '.join(y.lemmas).replace('_', ' ')}: {y.definition}" for y in synsets]
    blocks = [texts[start : start + _BLOCK] for start in range(0, len(texts), _BLOCK)]
    vectors: list[Array] = []
    threads = ThreadPoolExecutor(workers.cores())
    try:
        for block in threads.map(encoder.load().embed, blocks):
            vectors.append(block)
            progress("Encoding definitions", len(vectors), len(blocks))
    finally:
        threads.shutdown(cancel_futures=True)
    return np.concatenate(vectors)


def _store(connection: Connection, table: str, ids: Array, vectors: Array) -> None:
    columns = {"synset": copy.numbers(ids), "embedding": copy.halfvecs(vectors)}
    copy.copy_columns(connection, table, columns)


def _surroundings(connection: Connection, ids: Array) -> tuple[Array, Array]:
    """Return `graph.surroundings` of some synsets, from the part of the graph that bears on them."""
    relations = connection.execute(_SQL["two_steps"], [ids.tolist()]).fetchall()
    nodes = sorted({*ids.tolist(), *(end for row in relations for end in (row[0], row[2]))})
    _, glosses = copy.read_vectors(connection, _SQL["glosses"].format(ids=nodes))
    places = {id: place for place, id in enumerate(nodes)}
    edges = [(places[source], kind, places[target]) for source, kind, target in relations]
    near, far = graph.surroundings(glosses, graph.neighbour_matrix(edges, len(nodes)))
    rows = np.searchsorted(nodes, ids)
    return near[rows], far[rows]


def _add_to_model(
    connection: Connection,
    model: int,
    ids: Array,
    names: Sequence[str],
    vectors: Array,
    progress: Progress,
) -> None:
    kept = np.flatnonzero(vectors.astype(np.float16).any(axis=1))
    for start in range(0, len(kept), _BLOCK):
        progress("Indexing vectors", start, len(kept))
        rows = kept[start : start + _BLOCK]
        columns = {
            "model": copy.integers(model, len(rows)),
            "id": copy.numbers(ids[rows]),
            "synset": copy.texts(names[row] for row in rows),
            "embedding": copy.halfvecs(vectors[rows]),
        }
        copy.copy_columns(connection, f"synset_vector_{model}", columns)
    connection.execute(_SQL["count_synsets"], [len(kept), model])
