"""Applying a table's changes to its job, a round of them at a time.

The job is held only during a round, so that other commands can work on it in between.
"""

import dataclasses
import logging
import threading
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from psycopg.types.json import Jsonb

from senses.db.connection import Connection, long_transaction
from senses.following import queues, records, rows, triggers
from senses.following.records import Followed, Layout
from senses.following.statements import execute
from senses.following.tables import Choice, Table
from senses.jobs import annotating, contents, dispatch, editing, emptying, ledger, upkeep
from senses.jobs.new_words import Outdated
from senses.jobs.work import Assignment
from senses.runtime.progress import Progress
from senses.runtime.workers import cores
from senses.search import tables as search_tables
from senses.search import updating
from senses.tagging.annotator import Recipe
from senses.wsd.custom import CustomMethod

log = logging.getLogger(__name__)

_FEWEST_KEYS, _MOST_KEYS = 1000, 50_000  # that a round looks up
_INDEXED_BATCH = 30_000  # characters, where a search index has them encoded too
_WORTH_EMPTYING = 100_000  # words; a smaller job's documents are as quickly deleted one by one


class Orders(NamedTuple):
    """What a follower was asked to do."""

    url: str
    followed: int
    method: str | CustomMethod | None
    options: Mapping[str, Any]
    workers: int | None
    once: bool
    stop: threading.Event
    progress: Progress


class _Prepared(NamedTuple):
    job: ledger.Job
    recipe: Recipe
    settings: dict[str, Any]


class Rounds:
    def __init__(self, orders: Orders) -> None:
        self._orders, self._limit = orders, _FEWEST_KEYS
        self._prepared: _Prepared | None = None
        self._hiring = ExitStack()
        self._hired: dispatch.Workers | None = None
        self._done = self._total = 0  # entries, since the job fell behind
        self.counts: Counter[str] = Counter()
        self.is_worn = False
        """Whether the job is due to be tidied."""
        self.is_filling = False
        """Whether a pass over the whole table is under way."""

    @property
    def method(self) -> str:
        return self._prepared.recipe.name if self._prepared else ""

    def step(self, connection: Connection, followed: Followed) -> bool:
        """Do one thing that is due, and tell whether more is."""
        table = followed.table(connection)
        choice = followed.choice_in(table)
        if not self._prepared:  # load the method, and finish what an earlier follower left undone
            with self._turn(connection, followed.job):
                updating.warm_up(connection, followed.job.id)
        if followed.has_new_words:
            self._meet_new_words(connection, followed)
        entries = queues.take(connection, followed.id, len(choice.key), self._limit)
        is_same = (table.name, Layout.of(table, choice)) == (followed.relation, followed.layout)
        if not is_same or not table.has_triggers or any(entry.key is None for entry in entries):
            self.is_filling = True
            self._review(connection, followed, table, choice)
            return True
        is_behind = bool(entries) and self._apply(connection, followed, table, choice, entries)
        self.is_filling = is_behind and entries[-1].queue == queues.ROWS
        return is_behind

    def rest(self) -> None:
        """Let the workers go."""
        self._hired, self._done, self._total = None, 0, 0
        self._hiring.close()

    @contextmanager
    def _turn(self, connection: Connection, job: ledger.Job) -> Iterator[Assignment]:
        """Hold the job, and bring its counts and its index up to date afterwards."""
        url = self._orders.url
        with ledger.claimed(url, job) as record:
            if not record.follows:
                raise ledger.BusyError("Another command is unfollowing this job.")
            if not self._prepared or self._prepared.job != job:
                if self._prepared and self._prepared.settings != record.settings:
                    self._orders = self._orders._replace(method=None, options={})  # it was redone
                method, options = self._orders.method, self._orders.options
                self._prepared = _Prepared(job, *editing.prepare(url, record, method, options))
            _, recipe, settings = self._prepared
            before = self.counts.copy()
            yield Assignment(url, recipe, settings, ledger.resume(connection, job, settings))
            changes = sum((self.counts - before)[key] for key in ("added", "replaced", "pruned"))
            self.is_worn |= upkeep.freshen(connection, job, changes)

    def _meet_new_words(self, connection: Connection, followed: Followed) -> None:
        """Redo the documents that hold words which a lexicon has added."""
        url, job, progress = self._orders.url, followed.job, self._orders.progress
        with self._turn(connection, job) as assignment:
            stored, hired = contents.documents(connection, job), self._hire(0)
            outdated = Outdated(url, job, followed.name, assignment.recipe, stored, progress)
            totals = outdated.finish(dataclasses.replace(assignment, threads=hired.threads), hired)
            self.counts.update(totals._asdict(), replaced=totals.documents)

    def _review(
        self, connection: Connection, followed: Followed, table: Table, choice: Choice
    ) -> None:
        """Account for what no key stands for: a new table, truncation, or another layout."""
        triggers.install(connection, followed.id, table, choice.key, self._orders.stop)
        if not table.has_triggers:
            return  # the next step sees the table as it is with them
        calls, layout = queues.calls_for_all(connection, followed.id), Layout.of(table, choice)
        old, source = followed.layout, rows.Rows(connection, table, choice)
        is_whole = bool(calls) or (layout.oid, layout.read) != (old.oid, old.read)
        if is_whole and self._start_afresh(connection, followed.job, source):
            return  # the next step reviews the empty job
        if is_whole or set(old.parts) - set(layout.parts):
            with self._turn(connection, followed.job) as assignment:
                absent = source.absent(followed.job)
                self.counts["pruned"] += editing.delete(connection, assignment.run, absent)
                with long_transaction(connection):
                    execute(connection, "forget_failures", followed.job.id, absent)
        new = {table.parts[stamp] for stamp in table.parts.keys() - old.parts}
        with rows.reading(connection):
            if is_whole:
                execute(connection, "clear_rows", followed.id)
            for part in [table.name] if is_whole else new:
                source.queue(followed.id, part)
            queues.acknowledge(connection, followed.id, calls)
            seen = (records.address(table, choice), Jsonb(layout._asdict()))
            execute(connection, "record_review", followed.id, table.name, *choice, *seen)

    def _start_afresh(self, connection: Connection, job: ledger.Job, source: rows.Rows) -> bool:
        """Empty a large job whose table has lost nearly all its rows, and tell if that was so."""
        with ledger.claimed(self._orders.url, job) as record:
            few = min(record.documents // 100, _FEWEST_KEYS)
            if not record.follows or record.words < _WORTH_EMPTYING or source.outnumber(few):
                return False
            emptying.empty(connection, self._orders.url, job, record)
        self.counts["pruned"] += record.documents
        self.is_worn = True
        return True

    def _apply(
        self,
        connection: Connection,
        followed: Followed,
        table: Table,
        choice: Choice,
        entries: Sequence[queues.Entry],
    ) -> bool:
        """Store the rows of some entries as they are now, and tell whether more are waiting."""
        job, keys = followed.job, {entry.name: entry.key or [] for entry in entries}
        with self._turn(connection, job) as assignment:
            is_indexed = bool(search_tables.find(connection, job.id))
            batch = _INDEXED_BATCH if is_indexed else annotating.batch_size(self.method)
            budget = 2 * batch * (self._orders.workers or cores())
            found = rows.Rows(connection, table, choice).read(keys, budget)
            done = [entry for entry in entries if entry.name not in found.deferred]
            is_behind = bool(found.deferred) or len(entries) == self._limit
            # A row may spell its key otherwise than an entry does, as 1.0 equals 1.00.
            names = list(dict.fromkeys([*(entry.name for entry in done), *found.documents]))
            documents = [found.documents[name] for name in names if name in found.documents]
            gone = {*names, *found.failures} - found.documents.keys()
            self.counts["pruned"] += editing.delete(connection, assignment.run, gone)
            if documents:
                source = contents.source_at(
                    connection, job, records.address(table, choice), table.name
                )
                size = sum(len(document.text) for document in documents)
                rounds = self._report(connection, job, len(done)) if is_behind else 1
                hired = self._hire(size if is_indexed else size * rounds)
                assignment = dataclasses.replace(assignment, threads=hired.threads)
                self.counts += editing.put(connection, documents, source, assignment, hired)
            with long_transaction(connection):
                self._record_failures(connection, job, table, names, found.failures)
                queues.acknowledge(connection, followed.id, done)
        self._limit = min(max(2 * len(done), _FEWEST_KEYS), _MOST_KEYS)
        return is_behind

    def _report(self, connection: Connection, job: ledger.Job, count: int) -> int:
        """Show how far catching up has come, and estimate how many rounds of `count` are left."""
        if self._done + count > self._total:  # counting takes a while, so it is done seldom
            with long_transaction(connection):
                [(pending,)] = execute(connection, "count_pending", job.id)
            self._total = self._done + pending
        self._orders.progress("Annotating", self._done, self._total)
        self._done += count
        return 1 + (self._total - self._done) // max(count, 1)

    def _hire(self, size: int) -> dispatch.Workers:
        """Return workers for `size` characters. Processes are kept until the next rest."""
        if not self._hired or self._hired.slots == 1:
            self._hiring.close()
            hiring = annotating.hire(
                self.method, size, workers=self._orders.workers, scheduler=None, is_live=True
            )
            self._hired = self._hiring.enter_context(hiring)
        return self._hired

    def _record_failures(
        self,
        connection: Connection,
        job: ledger.Job,
        table: Table,
        names: Collection[str],
        failures: Mapping[str, str],
    ) -> None:
        execute(connection, "forget_failures", job.id, [*names, *failures])
        causes = [
            f"{cause} (id {name[:100]})" if name else cause for name, cause in failures.items()
        ]
        if causes:
            execute(connection, "add_failures", job.id, table.name, list(failures), causes)
            self.counts["failures"] += len(causes)
            if not self._orders.once:
                others = f", and {len(causes) - 1:,} more" if causes[1:] else ""
                log.warning("Failed: %s: %s%s", table.name, causes[0], others)
