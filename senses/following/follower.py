"""A follower's life: looking for changes, tidying its job, and waiting out a server that is down."""

import logging
import threading
import time
from contextlib import suppress

import psycopg

from senses.db.connection import Connection, connect, translated_errors
from senses.errors import DatabaseError, InputError, SensesError
from senses.following import records
from senses.following.rounds import Orders, Rounds
from senses.following.statements import execute
from senses.jobs import editing, ledger, upkeep
from senses.jobs.annotating import JobSummary

log = logging.getLogger(__name__)

# Seconds between looks at the queue. A trigger that sent NOTIFY would make all commits take turns.
_POLL = 0.1
_RECONNECT = 0.5  # seconds
_GRACE = 5  # seconds for which a table or a column may be missing, as a migration replaces it
_PATIENCE = 1  # seconds to wait for the readers of an emptied job's old tables
_ALTERED = (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn)


class Follower:
    def __init__(self, orders: Orders) -> None:
        self._orders, self._rounds = orders, Rounds(orders._replace(progress=self._report))
        self._tidying: threading.Thread | None = None
        self._stage = ""
        self._has_begun = False
        self._trouble: tuple[type, float] | None = None  # its kind, and when it began

    def run(self, name: str) -> JobSummary:
        """Follow until the job is unfollowed, or the orders say to stop."""
        began, orders = time.monotonic(), self._orders
        self._report("Preparing", 0, None)
        while not orders.stop.is_set():
            try:
                with (
                    records.attending(orders.url, orders.followed) as presence,
                    connect(orders.url) as connection,
                ):
                    self._follow(connection, presence)
                break
            except (DatabaseError, ledger.BusyError) as error:
                may_pass = isinstance(error.__cause__, psycopg.OperationalError | None)
                if orders.once or not self._has_begun or not may_pass:
                    raise
                self._wait_out(error, _RECONNECT)
            finally:
                self._rounds.rest()
        if self._tidying:
            self._tidying.join()
        return editing.summary(name, self._rounds.method, self._rounds.counts, began)

    def _follow(self, connection: Connection, presence: Connection) -> None:
        orders = self._orders
        while not orders.stop.is_set():
            presence.execute("")  # if it has been cut off, its lock is gone
            if not (followed := records.find(connection, id=orders.followed)):
                log.info("The job no longer follows its table.")
                return
            if not self._step(connection, followed):
                self._rounds.rest()
                if orders.once:
                    return
                if self._stage != (stage := f"Following {followed.relation}"):
                    self._report(stage, 0, None)
                orders.stop.wait(_POLL)

    def _step(self, connection: Connection, followed: records.Followed) -> bool:
        """Try a round, and tell whether there is more to do."""
        try:
            with translated_errors():
                is_behind = self._rounds.step(connection, followed)
        except SensesError as error:
            if isinstance(error.__cause__, psycopg.errors.LockNotAvailable):  # a user has the table
                self._orders.stop.wait(_POLL)
            elif isinstance(error, ledger.BusyError):
                self._wait_out(error, _POLL)
            else:
                may_pass = isinstance(error, InputError) or isinstance(error.__cause__, _ALTERED)
                if not may_pass or not self._has_begun or self._wait_out(error, _POLL) > _GRACE:
                    raise
            return True
        if self._trouble:
            log.info("Following again.")
        self._has_begun, self._trouble = True, None
        if self._rounds.is_worn and not self._rounds.is_filling:
            self._begin_tidying(followed.job)
        return is_behind

    def _wait_out(self, error: SensesError, pause: float) -> float:
        """Mention a trouble once, pause, and return how many seconds it has lasted."""
        if not self._trouble or self._trouble[0] is not type(error):
            log.warning("%s Trying again.", error)
            self._trouble = type(error), time.monotonic()
        self._orders.stop.wait(pause)
        return time.monotonic() - self._trouble[1]

    def _report(self, stage: str, done: float, total: float | None) -> None:
        self._stage = stage
        self._orders.progress(stage, done, total)

    def _begin_tidying(self, job: ledger.Job) -> None:
        """Tidy in a thread, as vacuuming a large job would hold changes back."""

        def tidy() -> None:
            # The job may be removed meanwhile, or the server stop. A later round asks again.
            with suppress(DatabaseError):
                upkeep.tidy(self._orders.url, job)
                with connect(self._orders.url) as connection:
                    execute(connection, "vacuum_queues")
                    ledger.clear(connection, patience=_PATIENCE)

        if self._tidying and self._orders.once:
            self._tidying.join()
        if not self._tidying or not self._tidying.is_alive():
            self._rounds.is_worn = False
            self._tidying = threading.Thread(target=tidy, daemon=True)
            self._tidying.start()
