"""Whole models into and out of the store."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from psycopg import sql
from scipy import sparse

from senses.db import copy, partitions
from senses.db.connection import Connection
from senses.errors import InputError
from senses.runtime.defaults import INDEXED_WORDS
from senses.runtime.folders import replacing
from senses.runtime.progress import Progress
from senses.vectors import files, models
from senses.vectors.files import Block
from senses.vectors.gloss_average import gloss_averages
from senses.wordnet import offsets

_LONGEST_STORED = 500  # characters of a key, which must fit an index
_EXAMPLES = 5


@dataclass
class ModelSummary:
    name: str
    kind: str
    relation: str = ""  # the view of its synsets' vectors
    dimensions: int = 0
    words: int = 0
    word_senses: int = 0
    synsets: int = 0
    skipped: int = 0  # repeated keys, zero vectors, and the unmatched
    unmatched: int = 0  # keys with no synset in the loaded edition
    unmatched_examples: list[str] = field(default_factory=list)


def store_model(
    connection: Connection,
    name: str,
    blocks: Iterable[Block],
    *,
    origin: str,
    settings: Mapping[str, Any],
    progress: Progress,
    edition: str | None = None,
    indexed_words: int = INDEXED_WORDS,
) -> ModelSummary:
    """Store vectors that are keyed by word, or mostly by `word#offset#pos`."""
    models.check_new_name(connection, name)
    stream = iter(blocks)
    if (first := next(stream, None)) is None:
        raise InputError(f"{origin} holds no vectors.")
    by_sense = 2 * sum(offsets.parse(key) is not None for key in first.keys) >= len(first.keys)
    summary = ModelSummary(name, "senses" if by_sense else "words")
    options = {"origin": origin, "settings": settings, "indexed_words": indexed_words}
    with models.writing(connection, name, kind=summary.kind, **options) as writer:  # type: ignore[arg-type]
        if by_sense:
            total = _add_senses(
                connection, writer, list(chain([first], stream)), summary, origin, edition
            )
        else:
            total = _add_words(connection, writer, chain([first], stream))
        progress("Indexing vectors", 0, None)
    summary.synsets, summary.words, summary.word_senses = writer.rows.values()
    query = "SELECT relation FROM senses.models WHERE name = %s"
    summary.relation = connection.execute(query, [name]).fetchall()[0][0]
    summary.dimensions = writer.dimensions
    summary.skipped = total - summary.words - summary.word_senses
    return summary


def _add_words(connection: Connection, writer: models.ModelWriter, blocks: Iterable[Block]) -> int:
    seen: set[str] = set()
    total = 0
    for keys, vectors, _ in blocks:
        total += len(keys)
        kept = []
        for i, key in enumerate(keys):
            if key not in seen and len(key) <= _LONGEST_STORED and "\0" not in key:
                seen.add(key)
                kept.append(i)
        writer.add_words([keys[i] for i in kept], vectors[kept])
    [(stop_words,)] = connection.execute("SELECT stop_words FROM senses.wordnet")
    averages = gloss_averages(connection, writer.id, stop_words)
    if averages.any():
        writer.add_synsets(averages)
    return total


def _add_senses(
    connection: Connection,
    writer: models.ModelWriter,
    blocks: list[Block],
    summary: ModelSummary,
    origin: str,
    edition: str | None,
) -> int:
    known = offsets.synsets_by_offset(connection, edition)
    keys = [key for block in blocks for key in block.keys]
    rows: dict[tuple[str, str], int] = {}
    for row, key in enumerate(keys):
        parsed = offsets.parse(key) if len(key) <= _LONGEST_STORED else None
        if parsed and parsed[1] in known:
            rows.setdefault((parsed[0].lower(), known[parsed[1]]), row)
        else:
            summary.unmatched += 1
            summary.unmatched_examples += [key][: _EXAMPLES - len(summary.unmatched_examples)]
    offsets.check_match(
        len(keys) - summary.unmatched, sum("#" in key for key in keys), origin, edition
    )
    kept = list(rows.values())
    vectors = np.concatenate([block.vectors for block in blocks])[kept]
    # word2vec's format has no counts; its tokens then weigh alike.
    counts = np.concatenate(
        [np.ones(len(b.keys), np.int64) if b.counts is None else b.counts for b in blocks]
    )[kept]
    words, synsets = zip(*rows, strict=True)
    writer.add_senses(words, synsets, counts, vectors)
    ids = {name: id for id, name in enumerate(models.synset_names(connection))}
    owners = np.array([ids[name] for name in synsets])
    shares = (counts / np.bincount(owners, counts)[owners]).astype(np.float32)
    means = sparse.csr_array((shares, (owners, np.arange(len(owners)))), (len(ids), len(owners)))
    writer.add_synsets(means @ vectors)
    return len(keys)


_EXPORTS = {
    "words": ("word_vector", "word", "rank"),
    "senses": (
        "sense_vector",
        "word || '#' || lpad(wordnet_offset::text, 8, '0') || '#' || pos",
        "count DESC, word, synset",
    ),
    "synsets": ("synset_vector", "synset", "synset.id"),
}


def export_model(
    connection: Connection, name: str, path: Path, *, keys: str | None, binary: bool
) -> int:
    """Write a model's words, senses or synsets in word2vec's format, and return how many."""
    model = models.find(connection, name)
    keys = keys or {"encoder": "synsets"}.get(model.kind, model.kind)
    if keys not in _EXPORTS:
        raise InputError(f"A model's keys are {', '.join(_EXPORTS)}; not {keys!r}.")
    table, key, order = _EXPORTS[keys]
    source = sql.SQL("FROM {} {} ORDER BY {}").format(
        partitions.table(table, model.id),
        sql.SQL("" if keys == "words" else "JOIN senses.synset ON name = synset"),
        sql.SQL(order),
    )
    names = [
        name for (name,) in connection.execute(sql.SQL("SELECT {} {}").format(sql.SQL(key), source))
    ]
    if not names:
        raise InputError(f"The model {name!r} has no vectors of {keys}.")
    _, vectors = copy.read_vectors(connection, sql.SQL("SELECT 0, embedding {}").format(source))
    with replacing(path) as staging:
        return files.write_vectors(staging, names, vectors, binary=binary)
