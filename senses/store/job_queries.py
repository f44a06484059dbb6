"""Queries about jobs and what they stored. Nothing here computes what SQL already does."""

from collections.abc import Iterable, Mapping
from typing import Any

from psycopg.types.json import Jsonb

from senses import results
from senses.errors import NotFoundError
from senses.store.client import DEFINITION, Client


def _listed(synsets: str | Iterable[str]) -> list[str]:
    return [synsets] if isinstance(synsets, str) else list(synsets)


class JobQueries(Client):
    def concordance(
        self,
        synset: str,
        job: str | None = None,
        *,
        k: int = 20,
        skip: int = 0,
        width: int = 40,
        min_confidence: float = 0,
        seed: int | None = None,
        below: bool = False,
    ) -> list[results.ConcordanceLine]:
        """List uses of a synset in context: a page or, with a seed, a sample."""
        query = "SELECT * FROM senses.concordance(%s, %s, %s, %s, %s, %s, %s, %s)"
        return self._rows(
            results.ConcordanceLine, query, synset, job, k, skip, width, min_confidence, seed, below
        )

    def find_documents(
        self,
        synsets: str | Iterable[str],
        job: str | None = None,
        *,
        k: int = 10,
        match_all: bool = False,
        min_confidence: float = 0,
        metadata: Mapping[str, Any] | None = None,
        below: bool = True,
    ) -> list[results.FoundDocument]:
        """Rank the documents that use any or all of some synsets, or what lies below them."""
        names = _listed(synsets)
        wanted = Jsonb(dict(metadata)) if metadata else None
        query = "SELECT * FROM senses.find_documents(%s::text[], %s, %s, %s, %s, %s, %s)"
        return self._rows(
            results.FoundDocument, query, names, job, k, match_all, min_confidence, wanted, below
        )

    def find_passages(
        self,
        synsets: str | Iterable[str],
        job: str | None = None,
        *,
        k: int | None = None,
        min_hits: int = 1,
        min_confidence: float = 0,
        below: bool = True,
        excluding: str | Iterable[str] = (),
    ) -> list[results.Passage]:
        """List each paragraph that uses any of some synsets, or what lies below them.

        >>> store.find_passages("dog.n.01", "examples")[0].words
        ['terriers']
        """
        query = "SELECT * FROM senses.find_passages(%s::text[], %s, %s, %s, %s, %s, %s::text[])"
        limits = (k, min_hits, min_confidence, below, _listed(excluding))
        return self._rows(results.Passage, query, _listed(synsets), job, *limits)

    def similar_documents(
        self, job: str, document: str, k: int = 10, *, other_job: str | None = None
    ) -> list[results.SimilarDocument]:
        """List the documents whose senses are most like a document's."""
        query = "SELECT * FROM senses.similar_documents(%s, %s, %s, %s)"
        return self._rows(results.SimilarDocument, query, job, document, k, other_job)

    def compare(
        self,
        job_a: str,
        job_b: str,
        *,
        by: str = "synset",
        under: str | None = None,
        word: str | None = None,
        min_confidence: float = 0,
        k: int | None = None,
    ) -> list[results.Difference]:
        """Set two jobs side by side, the most telling difference first."""
        query = """SELECT *, (SELECT definition FROM senses.synset WHERE name = item)
                   FROM (SELECT * FROM senses.compare(%s, %s, %s, %s, %s, %s) LIMIT %s) first"""
        return self._rows(
            results.Difference, query, job_a, job_b, by, under, word, min_confidence, k
        )

    def document_text(self, job: str, document: str) -> str:
        """Return a document's text, as it was annotated."""
        query = """SELECT (SELECT text FROM senses.documents WHERE job = %s AND name = %s), senses._job_id(%s)"""
        if (text := self._fetch(query, job, document, job)[0][0]) is None:
            names = self._fetch("SELECT name FROM senses.documents WHERE job = %s LIMIT 3", job)
            examples = ", ".join(repr(name) for (name,) in names)
            raise NotFoundError(
                f"The job {job!r} has no document {document!r}. It has such as {examples}."
            )
        return str(text)

    def annotations(self, job: str, document: str) -> list[results.Annotation]:
        """List a document's annotations, in order."""
        query = f"""SELECT {", ".join(results.Annotation._fields[:-1])}, {DEFINITION} FROM senses.annotations near
                    WHERE job = %s AND document = %s ORDER BY start_char"""
        rows = self._rows(results.Annotation, query, job, document)
        if not rows:
            self.document_text(job, document)  # tells a missing document from an empty one
        return rows

    def jobs(self) -> list[results.Job]:
        """List the jobs, oldest first."""
        return self._rows(results.Job, "SELECT * FROM senses.jobs ORDER BY created_at")

    def failures(self, job: str, k: int | None = None) -> list[results.JobFailure]:
        """List what a job's latest run couldn't read."""
        self._value("senses._job_id(%s)", job)
        query = "SELECT * FROM senses.failures WHERE job = %s ORDER BY file, line LIMIT %s"
        return self._rows(results.JobFailure, query, job, k)
