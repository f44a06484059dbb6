"""Keeping a job in step with a table."""

import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, Unpack

from senses.errors import InputError
from senses.store import arguments
from senses.store.loading import Loading
from senses.store.tagging import MethodOptions

if TYPE_CHECKING:
    from senses.jobs.annotating import JobSummary
    from senses.wsd.custom import CustomMethod


class Following(Loading):
    def follow(
        self,
        table: str,
        job: str | None = None,
        method: "str | CustomMethod | None" = None,
        *,
        text_field: str | None = None,
        id_field: str | None = None,
        fields: Iterable[str] | None = None,
        once: bool = False,
        stop: threading.Event | None = None,
        workers: int | None = None,
        **options: Unpack[MethodOptions],
    ) -> "JobSummary":
        """Annotate a table of the store's database, and then apply its changes as they come.

        This returns when `stop` is set or the job is unfollowed or, with `once`, when it has caught
        up. Changes are queued from then on, and a later call applies them. The job is named after
        the table unless `job` is given, and `fields` names the columns that become metadata.

        >>> with store.connection() as connection:
        ...     _ = connection.execute("CREATE TABLE memo (id integer PRIMARY KEY, body text)")
        ...     _ = connection.execute("INSERT INTO memo VALUES (7, 'The dogs barked.')")
        >>> store.follow("memo", "memo", "fast", once=True).added
        1
        >>> store.unfollow("memo")
        >>> store.document_text("memo", "7")
        'The dogs barked.'
        """
        from senses.following import records
        from senses.following.follower import Follower
        from senses.following.rounds import Orders

        table = arguments.text(table, "table")
        name = table if job is None else arguments.text(job, "job")
        columns = {
            "text_field": arguments.optional_text(text_field, "text_field"),
            "id_field": arguments.optional_text(id_field, "id_field"),
            "fields": None if fields is None else arguments.texts(fields, "fields"),
        }
        workers = arguments.optional_count(workers, "workers", 1)
        arguments.known(options, MethodOptions.__annotations__)
        self.ensure_wordnet()
        url, stop = self._database.url(), stop or threading.Event()
        followed = records.register(url, table, name, method, options, **columns)
        orders = Orders(url, followed, method, options, workers, bool(once), stop, self.progress)
        return Follower(orders).run(name)

    def unfollow(self, job: str) -> None:
        """Remove a job's triggers and its queue, and end its follower. The job stays as it is."""
        from senses.following import records

        self._check()
        if not records.unfollow(self._database.url(), arguments.text(job, "job")):
            self._value("senses._job_id(%s)", job)
            raise InputError(f"The job {job!r} follows no table.")
