"""Storing a whole model, whatever its keys are."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from senses.db import partitions
from senses.db.connection import Connection
from senses.db.statements import statements
from senses.errors import InputError
from senses.runtime.defaults import INDEXED_WORDS
from senses.runtime.progress import Progress
from senses.vectors import models
from senses.vectors.files import Block
from senses.vectors.gloss_average import gloss_averages
from senses.vectors.keys import Meaning, distinct_words, kind_of, meanings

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
    skipped: int = 0  # repeated keys, other languages' keys, zero vectors, and the unmatched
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
    """Store vectors that are keyed mostly by words, by senses or by synsets."""
    models.check_new_name(connection, name)
    stream = iter(blocks)
    if (first := next(stream, None)) is None:
        raise InputError(f"{origin} holds no vectors.")
    summary = ModelSummary(name, kind_of(first.keys))
    options = {"origin": origin, "settings": settings, "indexed_words": indexed_words}
    with models.writing(connection, name, kind=summary.kind, **options) as writer:  # type: ignore[arg-type]
        if summary.kind == "words":
            total = _add_words(connection, writer, chain([first], stream), origin)
        else:
            total = _add_meanings(connection, writer, [first, *stream], summary, origin, edition)
        progress("Indexing vectors", 0, None)
    summary.synsets, summary.words, summary.word_senses = writer.rows.values()
    [(summary.relation,)] = connection.execute(statements("transfer")["relation"], [name])
    summary.dimensions = writer.dimensions
    summary.skipped = total - (summary.words or summary.word_senses or summary.synsets)
    return summary


def _add_words(
    connection: Connection, writer: models.ModelWriter, blocks: Iterable[Block], origin: str
) -> int:
    queries, total = statements("transfer"), 0
    examples: list[str] = []
    for words, rows, block in distinct_words(blocks):
        total += len(block.keys)
        examples += block.keys[: _EXAMPLES - len(examples)]
        writer.add_words(words, block.vectors[rows])
    [(stop_words,)] = connection.execute(queries["stop_words"])
    averages = gloss_averages(connection, writer.id, stop_words)
    if averages.any():
        writer.add_synsets(averages)
    else:
        table = partitions.table("word_vector", writer.id)
        if not connection.execute(queries["knows_any_word"].format(table=table)).fetchall()[0][0]:
            raise _no_match(origin, examples)
    return total


def _no_match(origin: str, examples: list[str]) -> InputError:
    return InputError(
        f"No vector in {origin} is of a word, a sense or a synset of the loaded WordNet. "
        f"Its keys begin {', '.join(repr(key[:50]) for key in examples)}."
    )


def _add_meanings(
    connection: Connection,
    writer: models.ModelWriter,
    blocks: list[Block],
    summary: ModelSummary,
    origin: str,
    edition: str | None,
) -> int:
    """Add senses, each synset as the mean of its senses; or add synsets alone."""
    given = [key for block in blocks for key in block.keys]
    rows: dict[Meaning, int] = {}
    for row, meaning in enumerate(meanings(connection, given, origin, edition)):
        if meaning and bool(meaning.word) == (summary.kind == "senses"):
            rows.setdefault(meaning, row)
        else:
            summary.unmatched += 1
            summary.unmatched_examples += [given[row]][
                : _EXAMPLES - len(summary.unmatched_examples)
            ]
    if not rows:
        raise _no_match(origin, summary.unmatched_examples)
    kept = list(rows.values())
    vectors = np.concatenate([block.vectors for block in blocks])[kept]
    # word2vec's format has no counts; its tokens then weigh alike.
    counts = np.concatenate(
        [np.ones(len(b.keys), np.int64) if b.counts is None else b.counts for b in blocks]
    )[kept]
    words, synsets = zip(*rows, strict=True)
    if summary.kind == "senses":
        writer.add_senses(words, synsets, counts, vectors)
    ids = {name: id for id, name in enumerate(models.synset_names(connection))}
    owners = np.array([ids[name] for name in synsets])
    shares = (counts / np.bincount(owners, counts)[owners]).astype(np.float32)
    means = sparse.csr_array((shares, (owners, np.arange(len(owners)))), (len(ids), len(owners)))
    writer.add_synsets(means @ vectors)
    return len(given)
