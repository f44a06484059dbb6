"""Searching a job by meaning."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from senses.db.connection import connect
from senses.db.statements import statements
from senses.errors import InputError, NotFoundError
from senses.search.results import IndexSummary, SearchResult
from senses.store import arguments
from senses.store.client import StrPath
from senses.store.job_queries import metadata_filter
from senses.store.job_tasks import JobTasks
from senses.store.text_queries import TextQueries

if TYPE_CHECKING:
    from senses.evaluation.search import SearchScore

_SQL = statements("search")


class Search(TextQueries, JobTasks):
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

        Only documents count that pass the filter `metadata`, and that use `under` or a synset
        below it. The query's `embedding` is by default that of `embed`.

        >>> store.search_documents("dogs", "examples")[0].why
        '"terriers" is below dog.n.01'
        """
        if not (arguments.context(arguments.text(query, "query"), "query") or "").strip():
            raise InputError("Give some words to search for.")
        given = (query, arguments.text(job, "job"), arguments.count(k, "k"))
        filters = (metadata_filter(metadata), arguments.optional_text(under, "under"))
        self._check()
        vector = self.embed([query])[0].tolist() if embedding is None else embedding
        parameters = (*given, arguments.vector(vector, "embedding"), *filters)
        rows = self._database.fetch(_SQL["search"], parameters, vectors=True)
        return [SearchResult(*row) for row in rows]

    def evaluate_search(
        self,
        folder: StrPath,
        *,
        split: str = "test",
        method: str = "contextual",
        job: str | None = None,
        workers: int | None = None,
    ) -> list["SearchScore"]:
        """Score search, beside BM25 and the encoder, on a collection in BEIR's layout.

        Its corpus is annotated and indexed, and removed afterwards unless a `job` is to keep it.
        """
        from senses.evaluation import search

        collection = search.read_collection(
            arguments.path(folder, "folder"), arguments.text(split, "split")
        )
        name = f"evaluation-{os.urandom(4).hex()}" if job is None else arguments.text(job, "job")
        self.ensure_wordnet()
        if job is not None:
            collection.check_job(name, self._column(_SQL["document_names"], name))
        try:
            self.annotate(collection.documents(), method, job=name, workers=workers)
            self.index(name, workers=workers)
            return search.evaluate(
                collection, lambda query: self._rankings(query, name, search.DEPTH), self.progress
            )
        finally:
            if job is None:
                with suppress(NotFoundError):  # it was never created
                    self.remove_job(name)

    def _rankings(self, query: str, job: str, k: int) -> dict[str, list[str]]:
        query = query[: arguments.LONGEST_CONTEXT]
        embedding = self.embed([query])[0].tolist()
        given: dict[str, Any] = {"query": query, "job": job, "k": k}
        given["embedding"] = arguments.vector(embedding, "embedding")
        baselines = [row[0] for row in self._database.fetch(_SQL["baselines"], given, vectors=True)]
        found = self.search_documents(query, job, k, embedding=embedding)
        return {
            "senses": [row.document for row in found],
            "senses, SQL alone": self._column(_SQL["search_in_sql_alone"], query, job, k),
            **dict(zip(("BM25", "encoder", "BM25 and encoder"), baselines, strict=True)),
        }
