"""Adding, replacing and deleting documents by name, at a cost that doesn't grow with the job."""

import hashlib
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from senses.corpus.documents import Document
from senses.db.connection import Connection, connect, long_transaction
from senses.errors import InputError
from senses.jobs import annotating, catalogues, contents, dispatch, kept_weights, ledger, upkeep
from senses.jobs.annotating import JobSummary
from senses.jobs.contents import Entry, Source, Stored
from senses.jobs.naming import Opening, Register
from senses.jobs.new_words import Outdated
from senses.jobs.plan import Batch, Planner
from senses.jobs.work import Assignment
from senses.runtime.progress import Progress, silent
from senses.search import updating
from senses.tagging.annotator import Recipe
from senses.wsd.custom import CustomMethod

PATIENCE = 30  # seconds that an edit waits for its turn


class _ByName(Register):
    """Takes a document for the stored one of its name, whichever source that came from."""

    def __init__(self, stored: Mapping[str, Stored], next_id: int) -> None:
        super().__init__(stored, lambda _: False)
        self._next_id = next_id

    def enter(self, given: str, digest: bytes, *, is_id: bool) -> tuple[Entry, bytes | None]:
        if found := self._stored.get(given):
            return found._replace(digest=digest)[:], found.digest
        self._next_id += 1
        return (given, self._next_id - 1, digest, self._source, None, None), None


def put(
    connection: Connection,
    documents: Sequence[Document],
    source: Source,
    assignment: Assignment,
    workers: dispatch.Workers,
) -> Counter[str]:
    """Store documents whose names differ. Return counts, by the names of `JobSummary`'s fields."""
    job = assignment.run.job
    stored = contents.documents_named(connection, job, [document.name for document in documents])
    register = _ByName(stored, contents.next_id(connection, job))
    planner = Planner(register, annotating.batch_size(assignment.settings["method"]))
    batches = list(planner.batches([Opening(source), *documents], live=False))
    for failure in (failure for batch in filter(None, batches) for failure in batch.failures):
        raise InputError(f"Nothing was added, because of {failure.file!r}: {failure.cause}.")
    for batch in filter(None, batches):
        _relabel(connection, assignment, batch)
    totals = annotating.commit_all(
        batches, assignment, workers, silent, size=None, position=int, is_live=True
    )
    counts = Counter(added=planner.added, replaced=planner.replaced, unchanged=planner.unchanged)
    return counts + Counter(totals._asdict())


def _relabel(connection: Connection, assignment: Assignment, batch: Batch) -> None:
    """Store the metadata of documents whose text is unchanged, and take them out of a batch."""
    run, ids, replaced = assignment.run, batch.column("id"), set(batch.replaces)
    changes = [
        (id, digest, metadata.decode(), hashlib.sha256(text.encode()).digest())
        for id, digest, metadata, text, markup in zip(
            ids, batch.column("digest"), batch.metadata, batch.texts, batch.markups, strict=True
        )
        if id in replaced and not markup
    ]
    if not changes:
        return
    with long_transaction(connection):
        rows = run.job.execute(connection, "relabel", *map(list, zip(*changes, strict=True)))
        if done := {id for (id,) in rows}:
            catalogues.apply(connection, run.job, done)
            updating.refresh(connection, run.job.id, list(done), assignment.threads, same_text=True)
            ledger.mark_progress(connection, run, 0, 0, 0)
    batch.keep([row for row, id in enumerate(ids) if id not in done])
    batch.replaces = list(replaced - done)


def delete(connection: Connection, run: ledger.Run, names: Collection[str]) -> int:
    """Delete the documents that have some names, and count them."""
    ids = [found.id for found in contents.documents_named(connection, run.job, names).values()]
    if ids:
        contents.settle(connection, run, pruned=ids, moved={}, places={})
    return len(ids)


def prepare(
    url: str, record: ledger.Record, method: str | CustomMethod | None, options: Mapping[str, Any]
) -> tuple[Recipe, dict[str, Any]]:
    """Return a job's own recipe and settings. Refuse a method or options that differ from them."""
    recipe = kept_weights.recall(annotating.recipe_of(record, method, options), record.settings)
    settings = annotating.settings_for(url, recipe, record)
    ledger.check_update(record, settings, [], is_named=True)
    return recipe, settings


def _keep_up(connection: Connection, url: str, job: ledger.Job, changes: int) -> None:
    if upkeep.freshen(connection, job, changes):
        upkeep.tidy(url, job)


def summary(name: str, method: str, counts: Mapping[str, int], began: float) -> JobSummary:
    fields: dict[str, Any] = {"documents": 0, "words": 0, "annotations": 0, **counts}
    return JobSummary(name, method, **fields, seconds=round(time.monotonic() - began, 2))


def find_or_create(
    url: str,
    name: str,
    method: str | CustomMethod | None,
    options: Mapping[str, Any],
    *,
    is_small: bool,
) -> ledger.Job:
    """Return a job. A new one gets `method`, or else the default."""
    with connect(url) as connection:
        if job := ledger.existing(connection, name):
            return job
    settings = annotating.warm_up(url, Recipe.of(method or "contextual", **options))
    with connect(url) as connection:
        return ledger.create(connection, name, settings, [], is_small=is_small)


def add_documents(
    url: str,
    name: str,
    documents: Sequence[Document],
    method: str | CustomMethod | None,
    options: Mapping[str, Any],
    *,
    workers: int | None,
) -> JobSummary:
    began, size = time.monotonic(), sum(len(document.text) for document in documents)
    if not all(document.name for document in documents):
        raise InputError("A document that is added by name needs a name.")
    latest = list({document.name: document for document in documents}.values())
    job = find_or_create(url, name, method, options, is_small=size < annotating.SMALL_CORPUS)
    with ledger.claimed(url, job, patience=PATIENCE) as record, connect(url) as connection:
        ledger.check_unfollowed(record)
        recipe, settings = prepare(url, record, method, options)
        run = ledger.resume(connection, job, settings)
        source = contents.source_at(connection, job, "", "documents")
        with annotating.hire(recipe.name, size, workers=workers, scheduler=None) as hired:
            assignment = Assignment(url, recipe, settings, run, hired.threads)
            counts = put(connection, latest, source, assignment, hired)
        _keep_up(connection, url, job, counts["added"] + counts["replaced"])
    return summary(name, recipe.name, counts, began)


def meet_new_words(
    url: str,
    name: str,
    method: str | CustomMethod | None,
    options: Mapping[str, Any],
    *,
    workers: int | None,
    scheduler: str | None,
    progress: Progress,
) -> JobSummary:
    """Redo, from their stored text, the documents that hold words which a lexicon has added."""
    began = time.monotonic()
    with connect(url) as connection:
        job = ledger.named(connection, name)
        with ledger.claimed(url, job) as record:
            recipe, settings = prepare(url, record, method, options)
            run, stored = (
                ledger.resume(connection, job, settings),
                contents.documents(connection, job),
            )
            outdated = Outdated(url, job, name, recipe, stored, progress)
            size = annotating.BYTES_A_WORD * record.words * len(outdated.ids) // max(len(stored), 1)
            with annotating.hire(recipe.name, size, workers=workers, scheduler=scheduler) as hired:
                assignment = Assignment(url, recipe, settings, run, hired.threads)
                totals = outdated.finish(assignment, hired)
            _keep_up(connection, url, job, totals.documents)
    counts = {"replaced": totals.documents, "unchanged": len(stored) - totals.documents}
    return summary(name, recipe.name, totals._asdict() | counts, began)


def delete_documents(url: str, name: str, names: Collection[str]) -> int:
    with connect(url) as connection:
        job = ledger.named(connection, name)
        with ledger.claimed(url, job, patience=PATIENCE) as record:
            ledger.check_unfollowed(record)
            count = delete(connection, ledger.resume(connection, job, record.settings), names)
            _keep_up(connection, url, job, count)
    return count
