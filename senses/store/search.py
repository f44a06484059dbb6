"""Searching a job by meaning."""

from collections.abc import Iterable, Mapping
from typing import Any

from senses.db.connection import connect
from senses.db.statements import statements
from senses.errors import InputError
from senses.search.results import IndexSummary, SearchResult
from senses.store import arguments
from senses.store.job_queries import _filter
from senses.store.text_queries import TextQueries

_SQL = statements("search")


class Search(TextQueries):
    def index(self, job: str, *, workers: int | None = None) -> IndexSummary:
        """Make a job searchable, and keep it so from now on. Run again, it does what is left.

        >>> store.index("examples").passages
        3
        """
        from senses.runtime.workers import cores
        from senses.search.building import build

        job, threads = arguments.text(job, "job"), arguments.optional_count(workers, "workers", 1)
        self._check()
        return build(self._database.url(), job, min(threads or cores(), cores()), self.progress)

    def remove_index(self, job: str) -> None:
        """Make a job unsearchable again, and free its index's space."""
        from senses.search import tables

        self._check()
        with connect(self._database.url()) as connection:
            tables.remove(connection, arguments.text(job, "job"))

    def searchable_jobs(self) -> list[str]:
        """Name the jobs that have been indexed, oldest first."""
        return self._column(_SQL["searchable"])

    def search_documents(
        self,
        query: str,
        job: str,
        k: int = 10,
        *,
        embedding: Iterable[float] | None = None,
        metadata: Mapping[str, Any] | None = None,
        under: str | None = None,
    ) -> list[SearchResult]:
        """Rank a job's documents by their words, their senses and their meaning.

        Only documents count whose metadata contains `metadata`, and which use `under` or a synset
        below it. The query's `embedding` is by default that of `embed`.

        >>> store.search_documents("dogs", "examples")[0].why
        '"terriers" is below dog.n.01'
        """
        if not (arguments.context(arguments.text(query, "query"), "query") or "").strip():
            raise InputError("Give some words to search for.")
        given = (query, arguments.text(job, "job"), arguments.count(k, "k"))
        filters = (_filter(metadata), arguments.optional_text(under, "under"))
        self._check()
        vector = self.embed([query])[0].tolist() if embedding is None else embedding
        parameters = (*given, arguments.vector(vector, "embedding"), *filters)
        rows = self._database.fetch(_SQL["search"], parameters, vectors=True)
        return [SearchResult(*row) for row in rows]
