"""The public API. Each method imports what it needs, so that a query starts quickly."""

from typing import TYPE_CHECKING

from senses.db import schema
from senses.store import arguments
from senses.store.analysis import Analysis
from senses.store.browsing import Browsing
from senses.store.client import StrPath
from senses.store.corrections import Corrections
from senses.store.following import Following
from senses.store.job_queries import JobQueries
from senses.store.job_tasks import JobTasks
from senses.store.languages import Languages
from senses.store.lexicons import Lexicons
from senses.store.model_tasks import ModelTasks
from senses.store.search import Search

if TYPE_CHECKING:
    import sqlalchemy

    from senses.db.status import Status


class Store(
    Lexicons,
    Languages,
    Corrections,
    Search,
    Following,
    Analysis,
    ModelTasks,
    JobTasks,
    JobQueries,
    Browsing,
):
    """A store of word meanings. One object can serve many threads, and the forks of its process.

    Without a URL it uses SENSES_DATABASE_URL or, without that, the embedded server.

    >>> with Store() as own:
    ...     own.lcs("policeman.n.01", "chef.n.01")
    'person.n.01'
    """

    def engine(self) -> "sqlalchemy.Engine":
        """Make a SQLAlchemy engine, for use with `senses.db.views`."""
        self._check()
        return schema.engine(self._database)

    def status(self) -> "Status":
        """Describe the server and the store. It starts no server, and changes nothing.

        >>> store.status().wordnet
        '3.0'
        """
        from senses.db.status import status

        return status(self._database)

    def upgrade(self) -> None:
        """Bring the schema up to this release."""
        schema.upgrade(self._database)

    def grant_reader(self, role: str, password: str | None = None) -> None:
        """Let a role run every query and change nothing. The embedded server creates it if need be."""
        from senses.db import access

        role, password = arguments.text(role, "role"), arguments.optional_text(password, "password")
        with self.connection() as connection:
            access.grant_reader(
                connection, role, password, may_create=bool(self._database.embedded or password)
            )

    def backup(self, file: StrPath) -> None:
        """Write the whole store to one file, while it stays in use."""
        from senses.store import backup

        self._check()
        backup.backup(self._database, arguments.path(file, "file"), self.progress)

    def restore(self, file: StrPath) -> None:
        """Fill an empty store from a backup."""
        from senses.store import backup

        backup.restore(self._database, arguments.path(file, "file"), self.progress)
