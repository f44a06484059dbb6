"""Redoing the documents that hold words which a lexicon has added since their job last ran."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from senses.annotations.reading import read_job
from senses.db.connection import connect
from senses.db.statements import statements
from senses.jobs import annotating, dispatch, ledger
from senses.jobs.contents import Stored
from senses.jobs.plan import Batch
from senses.jobs.stored_texts import stored_batches
from senses.jobs.work import Assignment, Totals
from senses.runtime.arrays import Array
from senses.runtime.progress import Progress
from senses.tagging.annotator import Annotator, Recipe
from senses.tagging.derived import DerivedTables
from senses.wsd.candidates import Candidates
from senses.wsd.sections import SECTION, section_bounds

_SQL = statements("new_words")


def candidates_of(
    annotator: Annotator, job: str, stage: str, progress: Progress
) -> Iterator[tuple[Sequence[str], Candidates]]:
    """Find the words of a job's stored text. With each block comes each of its texts' document."""
    done = 0
    for block in read_job(annotator.derived.url, job, annotator.inventory):
        progress(stage, done, None)
        if len(text := block.texts[0]) <= SECTION:
            yield block.names, annotator.find(block.texts, nested=True)
        else:
            for start, end in pairwise(section_bounds(text)):
                yield block.names, annotator.find([text[start:end]], nested=True)
        done += len(block.names)


class Outdated:
    """The ids of such documents. A run discards those that it redoes, and then calls `finish`."""

    def __init__(
        self,
        url: str,
        job: ledger.Job,
        name: str,
        recipe: Recipe | None,
        stored: Mapping[str, Stored],
        progress: Progress,
    ) -> None:
        derived = DerivedTables(url)
        self.ids: set[int] = set()
        self._revision, self._progress = derived.state.revision, progress
        [(self._met,)] = derived.rows(_SQL["revision"], job.id)
        if stored and recipe and derived.own and derived.own.revisions.max() > self._met:
            is_new = np.pad(
                derived.own.revisions > self._met, (len(derived.wordnet.inventory.keys), 0)
            )
            blocks = candidates_of(Annotator(derived, recipe), name, "Finding new words", progress)
            self.ids = {
                stored[names[i]].id for names, found in blocks for i in _holders(found, is_new)
            }

    def finish(self, assignment: Assignment, workers: dispatch.Workers) -> Totals:
        """Redo from their stored text those that the corpus no longer gave."""
        totals, job = Totals(), assignment.run.job
        if self.ids:
            batches = self._batches(assignment)
            totals = annotating.commit_all(
                batches, assignment, workers, self._progress, size=None, position=int
            )
        if self._met != self._revision:
            with connect(assignment.url) as connection:
                connection.execute(_SQL["record"], [job.id, self._revision])
        return totals

    def _batches(self, assignment: Assignment) -> Iterator[Batch]:
        job, size = assignment.run.job, annotating.batch_size(assignment.settings["method"])
        tables = {parent: job.table(parent) for parent in ("document", "passage")}
        query = _SQL["documents"].format(job=job.id, ids=sorted(self.ids), **tables)
        for batch in stored_batches(assignment.url, query, size):
            batch.replaces = batch.column("id")
            yield batch


def _holders(found: Candidates, is_new: Array) -> Array:
    """Return the texts that have a new sense among their candidates."""
    places = np.flatnonzero(is_new[found.senses])
    return np.unique(np.searchsorted(found.offsets[found.bounds], places, "right") - 1)
