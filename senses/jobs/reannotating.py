"""Redoing a job from its stored text.

The new rows go into a hidden job, its successor, which takes the old job's name when it is whole.
Documents keep their names, ids, sources and digests, so later runs go on as if nothing had happened.
"""

import functools
import time
from collections.abc import Generator, Mapping
from contextlib import closing
from typing import Any

from senses.corrections import keeping, storage
from senses.db.connection import Connection, connect, long_transaction
from senses.jobs import annotating, ledger
from senses.jobs.annotating import JobSummary
from senses.jobs.plan import Batch
from senses.jobs.stored_texts import stored_batches
from senses.jobs.work import Assignment
from senses.runtime.progress import Progress
from senses.tagging.derived import DerivedTables
from senses.wsd.custom import CustomMethod

_PATIENCE = 1  # seconds; if readers hold the old rows for longer, a later command drops them


def reannotate(
    url: str,
    name: str,
    method: str | CustomMethod | None,
    options: Mapping[str, Any],
    *,
    workers: int | None,
    scheduler: str | None,
    progress: Progress,
) -> JobSummary:
    """Redo a job by `method`, or else by its own. Run again, it does what is left."""
    began = time.monotonic()
    with connect(url) as connection:
        old = ledger.named(connection, name)
    with ledger.claimed(url, old) as record:
        recipe = annotating.recipe_of(record, method, options)
        size = annotating.BYTES_A_WORD * record.words + 1
        with annotating.hire(recipe.name, size, workers=workers, scheduler=scheduler) as hired:
            progress("Preparing", 0, None)
            settings = annotating.settings_for(url, recipe, record)
            with connect(url) as connection:
                is_small = size < annotating.SMALL_CORPUS
                new = ledger.successor(connection, old, settings, is_small=is_small)
                run = ledger.start(connection, new, settings, [])
                done = ledger.Record(*new.execute(connection, "describe").fetchall()[0])
            texts = _StoredTexts(annotating.BYTES_A_WORD * done.words)
            batches = texts.batches(url, old, new, annotating.batch_size(recipe.name))
            with closing(batches):
                totals = annotating.commit_all(
                    batches,
                    Assignment(url, recipe, settings, run, hired.threads),
                    hired,
                    progress,
                    size=size,
                    position=lambda: min(texts.position, size),
                )
        annotating.index(url, new, progress)
        with connect(url) as connection:
            with long_transaction(connection):
                added = hand_over(connection, url, old, run)
            ledger.clear(connection, patience=_PATIENCE)
    return JobSummary(
        name,
        recipe.name,
        **totals._replace(annotations=max(totals.annotations + added, 0))._asdict(),
        replaced=totals.documents,
        unchanged=done.documents,
        seconds=round(time.monotonic() - began, 2),
    )


def hand_over(connection: Connection, url: str, old: ledger.Job, run: ledger.Run) -> int:
    """Put a run's job in an old one's place, within the caller's transaction.

    Returns how many annotations the corrections and pins add.
    """
    added = keeping.hand_over(
        storage.Job(connection, *old),
        storage.Job(connection, *run.job),
        functools.cache(lambda: DerivedTables(url)),
    )
    with ledger.shelves_locked(connection):
        old.execute(connection, "hand_over", successor=run.job.id)
        ledger.mark_progress(connection, run, 0, 0, 0)
    return added


class _StoredTexts:
    def __init__(self, position: int) -> None:
        self.position = position

    def batches(self, url: str, old: ledger.Job, new: ledger.Job, size: int) -> Generator[Batch]:
        """Yield the documents that the successor lacks."""
        query = old.statement("left_to_redo", successor=new.id, redone=new.table("document"))
        with closing(stored_batches(url, query, size)) as batches:
            for batch in batches:
                self.position += sum(map(len, batch.texts))
                yield batch
