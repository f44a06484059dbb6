"""Bringing stored rows into line with a job's pins and corrections.

The rows themselves change, and with them the counts and the documents' vectors. So no query needs
to know of corrections, and none is slower for them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from senses.annotations import topics
from senses.annotations.layout import elements
from senses.corrections import storage
from senses.corrections.overlay import Derived, Overlay
from senses.corrections.storage import WHOLE, Job, Piece, Span
from senses.runtime.arrays import Array, unit

_PASSAGE_TYPES = [*["int4"] * 6, "int4[]", "int8[]", "text"]


class Rewritten(NamedTuple):
    annotations: int  # how many more the job has
    uses: Counter[int]  # by pin, in the documents that were read


def rewrite(job: Job, derived: Derived, spans: Mapping[int, Span]) -> Rewritten:
    """Redo a span of each of some documents, within the caller's transaction and lock."""
    overlay, spans = Overlay(job, derived), dict(spans)
    counts: Counter[int] = Counter()
    unnumbered: dict[int, Span] = {}
    for block in storage.pieces(job, spans):
        # With no annotation near, a word's token and sentence are counted from its document's start.
        unnumbered |= {p.document: WHOLE for p in block if p.stretch.start and not len(p.own())}
        numbered = [piece for piece in block if piece.document not in unnumbered]
        counts.update(_rewrite(job, derived, overlay, numbered, spans))
    for block in storage.pieces(job, unnumbered) if unnumbered else ():
        counts.update(_rewrite(job, derived, overlay, block, unnumbered))
    if changes := {synset: change for synset, change in counts.items() if change}:
        job.execute("change_counts", list(changes), list(changes.values()))
        job.execute("change_total", counts.total())
    return Rewritten(counts.total(), overlay.uses)


def _rewrite(
    job: Job, derived: Derived, overlay: Overlay, block: Sequence[Piece], spans: Mapping[int, Span]
) -> Counter[int]:
    """Write what has changed, and return the change to each synset's count."""
    corrections = defaultdict(list)
    _, *bounds = storage.extents({piece.document: piece.stretch for piece in block})
    for name, *fields in job.execute("within", [piece.name for piece in block], *bounds):
        corrections[name].append(tuple(fields))
    gone: list[tuple[int, int]] = []
    added: list[tuple[Any, ...]] = []
    displaced: list[tuple[int, ...]] = []
    counts: Counter[int] = Counter()
    changed, recounted = {}, []
    for piece in block:
        id, old = piece.document, piece.stretch
        marks, hidden = overlay.marks(piece, spans[id], corrections[piece.name])
        new = old.with_marks(marks)
        if not (outdated := (before := set(old.spans())) - (after := set(new.spans()))):
            continue
        changed[id] = old
        gone += [(id, start) for start, _, _ in outdated]
        added += [(job.shelf, job.id, id, *new.row(*span)) for span in sorted(after - before)]
        displaced += [(job.id, id, *fields[:-1]) for fields in hidden.tolist()]
        if difference := _difference(marks["synset"], old.marks["synset"]):
            counts.update(difference)
            recounted.append(id)
    if changed:
        job.execute("remove_passages", *map(list, zip(*gone, strict=True)))
        _copy(job, "add_passages", _PASSAGE_TYPES, added)
        job.execute("remove_displaced", *storage.extents(changed))
        _copy(job, "add_displaced", ["int4"] * 9, displaced)
    if recounted:
        _sum_up(job, derived, recounted)
    return counts


def _difference(new: Array, old: Array) -> dict[int, int]:
    synsets, places = np.unique(np.concatenate([new, old]), return_inverse=True)
    changes = np.bincount(places, np.repeat([1, -1], [len(new), len(old)])).astype(np.int64)
    return dict(zip(synsets[changes != 0].tolist(), changes[changes != 0].tolist(), strict=True))


def _copy(job: Job, statement: str, types: list[str], rows: Iterable[Sequence[Any]]) -> None:
    with job.connection.cursor().copy(job.statement(statement)) as copy:
        copy.set_types(types)
        for row in rows:
            copy.write_row(row)


def _sum_up(job: Job, derived: Derived, documents: list[int]) -> None:
    """Give documents the counts and vectors that a run would have given them."""
    found = {
        id: np.unique(elements([packed for _, packed in rows], ">i4"), return_counts=True)
        for id, rows in groupby(job.execute("synsets", documents), itemgetter(0))
    }
    used = np.unique(np.concatenate([synsets for synsets, _ in found.values()]))
    vectors = topics.rows(job.connection, derived, used)
    rows = []
    for id, (synsets, counts) in found.items():
        own = vectors[np.searchsorted(used, synsets)]
        total, size = np.einsum("i,ij->j", counts.astype(np.int32), own), int(counts.sum())
        signs = ((total > 0) + ord("0")).astype(np.uint8).tobytes().decode() if size else None
        is_long = size >= topics.WORTH_A_VECTOR
        embedding = unit(total.astype(np.float32)).tolist() if is_long else None
        rows.append((size, signs, embedding, id))
    job.connection.cursor().executemany(job.statement("sum_up"), rows)
