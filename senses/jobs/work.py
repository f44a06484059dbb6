"""The units of work: annotate a batch and commit it. They run alike here, in a pool or on Dask."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import add
from typing import Any, NamedTuple

import numpy as np
import psycopg

from senses.annotations import packing
from senses.annotations.packing import Passages
from senses.annotations.topics import WORTH_A_VECTOR
from senses.corpus.markup import plain_text
from senses.corrections import keeping, storage
from senses.db import copy
from senses.db.connection import Connection, connect, long_transaction
from senses.errors import SensesError
from senses.jobs import catalogues, contents, ledger
from senses.jobs.plan import Batch
from senses.runtime.arrays import Array, offsets_of, unit
from senses.search import updating
from senses.tagging.annotator import Annotations, Annotator, Recipe
from senses.tagging.derived import DerivedTables
from senses.wsd.sections import SECTION, section_bounds
from senses.wsd.tokens import tokenise


class Totals(NamedTuple):
    documents: int = 0
    words: int = 0
    annotations: int = 0
    not_english: int = 0


class Sections(NamedTuple):
    texts: list[str]
    senses: list[Array]  # of imported text, (n, 3) a section: start, end and sense


@dataclass(frozen=True)
class Assignment:
    """What a worker needs to know besides its batch. Without a recipe, senses are imported."""

    url: str = dataclasses.field(repr=False)
    recipe: Recipe | None
    settings: dict[str, Any]
    run: ledger.Run
    threads: int = 1

    def annotate(self, sections: Sections) -> Passages:
        derived = DerivedTables(self.url)
        if self.recipe is None:
            return packing.pack(_imported(sections, derived), derived)
        annotator = Annotator(derived, self.recipe, self.threads)
        if any(self.settings.get(key) != value for key, value in annotator.settings.items()):
            raise SensesError("A worker has other weights or another model than the job has.")
        return packing.pack(annotator.annotate(sections.texts), derived)

    def complete(
        self, batch: Batch, spread: Callable[..., Iterable[Passages]] | None = None
    ) -> Totals:
        """Annotate and commit. With `spread`, a `map`, each section is annotated apart."""
        owners, (texts, senses) = _split(batch)
        if spread:
            each = [Sections([text], senses[i : i + 1]) for i, text in enumerate(texts)]
            parts = list(spread(self.annotate, each))
        else:
            parts = [self.annotate(Sections(texts, senses))]
        starts, sizes, vectors = packing.document_totals(parts, owners)
        is_english = ~np.concatenate([part.foreign for part in parts])
        foreign = len(sizes) - len(np.unique(owners[is_english]))
        totals = Totals(len(sizes), int(sizes[:, 1].sum()), int(sizes[:, 3].sum()), foreign)
        job, ids = self.run.job, np.array(batch.column("id"))
        with connect(self.url) as connection:
            try:
                with long_transaction(connection):
                    old_texts, removed = self._remove_replaced(connection, batch)
                    _write_documents(connection, job, batch, sizes, vectors)
                    catalogues.apply(connection, job, ids)
                    _write_passages(connection, job, parts, ids[owners], starts)
                    updating.refresh(connection, job.id, batch.column("id"), self.threads)
                    added = keeping.carry_over(
                        storage.Job(connection, *job),
                        functools.cache(lambda: DerivedTables(self.url)),
                        batch.column("id"),
                        old_texts,
                    )
                    ledger.mark_progress(
                        connection, self.run, *map(add, totals, removed, strict=False)
                    )
                    totals = totals._replace(annotations=totals.annotations + added)
            except psycopg.errors.UniqueViolation:
                # Dask repeats a task whose worker died after it had committed.
                if not contents.holds(connection, job, contents.Stored(*batch.entries[0])):
                    raise
        return totals

    def _remove_replaced(
        self, connection: Connection, batch: Batch
    ) -> tuple[dict[int, str], tuple[int, ...]]:
        """Return the texts that had corrections, and the change to the job's totals."""
        if not batch.replaces:  # corrections needn't wait yet
            return {}, (0, 0, 0)
        texts = keeping.corrected_texts(storage.Job(connection, *self.run.job), batch.replaces)
        return texts, contents.remove_documents(connection, self.run, batch.replaces)


def _split(batch: Batch) -> tuple[Array, Sections]:
    owners: list[int] = []
    sections = Sections([], [])
    for document, text in enumerate(map(plain_text, batch.texts, batch.markups, strict=False)):
        if len(text) <= SECTION and not batch.senses:
            owners.append(document)
            sections.texts.append(text)
            continue
        packed = batch.senses[document] if batch.senses else b""
        given = np.frombuffer(packed, np.int32).reshape(-1, 3)
        cuts = section_bounds(text, given[:, 0], given[:, 1])
        firsts = pairwise(np.searchsorted(given[:, 0], cuts))
        for (start, end), (low, high) in zip(pairwise(cuts), firsts, strict=True):
            owners.append(document)
            sections.texts.append(text[start:end])
            if batch.senses:
                sections.senses.append(given[low:high] - [start, start, 0])
    return np.array(owners), sections


def _imported(sections: Sections, derived: DerivedTables) -> Annotations:
    tokens = tokenise(sections.texts, derived.index.characters)
    counts = np.array([len(given) for given in sections.senses])
    starts, ends, senses = np.concatenate(sections.senses).T
    shifts = np.repeat(tokens.char_bounds[:-1], counts)
    firsts = np.minimum(
        np.searchsorted(tokens.ends, starts + shifts, "right"),
        np.repeat(tokens.bounds[1:] - 1, counts),
    )
    firsts, starts, ends, senses = np.array(
        [firsts, starts + shifts, ends + shifts, senses], np.int32
    )
    unknown = np.full(len(senses), np.nan, np.float32)
    return Annotations(tokens, offsets_of(counts), firsts, starts, ends, senses, unknown)


def _write_documents(
    connection: Connection, job: ledger.Job, batch: Batch, sizes: Array, vectors: Array
) -> None:
    names, ids, digests, sources, keys, places = map(batch.column, contents.Stored._fields)
    sensed, long = sizes[:, 3] > 0, sizes[:, 3] >= WORTH_A_VECTOR
    numbers: dict[str, int | Array] = {
        "shelf": job.shelf,
        "job": job.id,
        "id": np.array(ids),
        "source": np.array(sources),
        "words": sizes[:, 1],
        "annotations": sizes[:, 3],
    }
    columns = {name: copy.integers(values, len(ids)) for name, values in numbers.items()} | {
        "digest": copy.byte_strings(digests),
        "name": copy.texts(names),
        "file": copy.texts(batch.files),
        "metadata": copy.json_documents(batch.metadata),
        "signs": copy.only_where(sensed, copy.bits((vectors > 0)[sensed])),
        "embedding": copy.only_where(long, copy.halfvecs(unit(vectors[long]))),
    }
    if any(keys):
        has_key = np.array([key is not None for key in keys])
        columns["key"] = copy.only_where(has_key, copy.texts(filter(None, keys)))
    if places.count(None) < len(places):
        given = np.array(places, np.float64)  # None becomes NaN
        has_place = ~np.isnan(given)
        columns["place"] = copy.only_where(has_place, copy.numbers(given[has_place]))
    copy.copy_columns(connection, f"document_{job.shelf}", columns)


def _write_passages(
    connection: Connection,
    job: ledger.Job,
    parts: Sequence[Passages],
    documents: Array,
    starts: Array,
) -> None:
    first_section = 0
    for part in parts:
        sections, rows = part.owners + first_section, len(part.owners)
        first_section += len(part.sizes)
        start_char, token_index, sentence = (part.positions + starts[sections]).T
        numbers = {
            "shelf": job.shelf,
            "job": job.id,
            "document": documents[sections],
            "start_char": start_char,
        }
        numbers |= {"token_index": token_index, "sentence": sentence}
        copy.copy_columns(
            connection,
            f"passage_{job.shelf}",
            {name: copy.integers(values, rows) for name, values in numbers.items()}
            | {
                "synsets": copy.arrays(part.synsets, part.offsets),
                "details": copy.arrays(part.details, part.offsets),
                "text": [copy.Runs(part.text, part.text_offsets)],
            },
        )
    counts = np.bincount(np.concatenate([part.synsets for part in parts])).astype(np.int32)
    used = np.flatnonzero(counts).astype(np.int32)
    whole = np.array([0, len(used)])
    tally = {"synsets": copy.arrays(used, whole), "counts": copy.arrays(counts[used], whole)}
    copy.copy_columns(connection, "sense_tally", {"job": copy.integers(job.id, 1), **tally})
