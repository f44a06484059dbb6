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
_ALTERED = (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn)


class Follower:
    def __init__(self, orders: Orders) -> None:
        self._orders, self._rounds = orders, Rounds(orders)
        self._tidying: threading.Thread | None = None
        self._has_begun = self._is_cut_off = False

    def run(self, name: str) -> JobSummary:
        """Follow until the job is unfollowed, or the orders say to stop."""
        began, orders = time.monotonic(), self._orders
        orders.progress("Preparing", 0, None)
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
                if not self._is_cut_off:
                    log.warning("%s Trying again until it works.", error)
                self._is_cut_off = True
                orders.stop.wait(_RECONNECT)
            finally:
                self._rounds.rest()
        if self._tidying:
            self._tidying.join()
        return editing.summary(name, self._rounds.method, self._rounds.counts, began)

    def _follow(self, connection: Connection, presence: Connection) -> None:
        orders, missed, is_waiting = self._orders, None, False
        while not orders.stop.is_set():
            presence.execute("")  # if it has been cut off, its lock is gone
            if not (followed := records.find(connection, id=orders.followed)):
                return log.info("The job no longer follows its table.")
            try:
                with translated_errors():
                    is_behind = self._rounds.step(connection, followed)
            except SensesError as error:
                if isinstance(error, InputError) or isinstance(error.__cause__, _ALTERED):
                    missed = missed or time.monotonic()
                    if not self._has_begun or time.monotonic() > missed + _GRACE:
                        raise
                elif not _is_held(error):
                    raise
                elif not is_waiting and isinstance(error, ledger.BusyError):
                    log.info("%s Changes wait until it ends.", error)
                    is_waiting = True
                orders.stop.wait(_POLL)
                continue
            if self._is_cut_off:
                log.info("Following again.")
            missed, is_waiting, self._has_begun, self._is_cut_off = None, False, True, False
            if self._rounds.is_worn and not self._rounds.is_filling:
                self._begin_tidying(followed.job)
            if not is_behind:
                self._rounds.rest()
                if orders.once:
                    break
                orders.progress(f"Following {followed.relation}", 0, None)
                orders.stop.wait(_POLL)
        return None

    def _begin_tidying(self, job: ledger.Job) -> None:
        """Tidy in a thread, as vacuuming a large job would hold changes back."""

        def tidy() -> None:
            # The job may be removed meanwhile, or the server stop. A later round asks again.
            with suppress(DatabaseError):
                upkeep.tidy(self._orders.url, job)
                with connect(self._orders.url) as connection:
                    execute(connection, "vacuum_queues")

        if self._tidying and self._orders.once:
            self._tidying.join()
        if not self._tidying or not self._tidying.is_alive():
            self._rounds.is_worn = False
            self._tidying = threading.Thread(target=tidy, daemon=True)
            self._tidying.start()


def _is_held(error: SensesError) -> bool:
    """Tell whether another command holds the job, or a user the table."""
    cause = error.__cause__
    return isinstance(error, ledger.BusyError) or isinstance(cause, psycopg.errors.LockNotAvailable)
