"""Queries about jobs and what they stored. Nothing here computes what SQL already does."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from psycopg import sql

from senses import results
from senses.db.statements import statements
from senses.errors import InputError, NotFoundError
from senses.store.arguments import count, number, optional_count, optional_text, text, texts
from senses.store.client import Client

_SQL = statements("job_queries")


def _listed(synsets: str | Iterable[str]) -> list[str]:
    return [synsets] if isinstance(synsets, str) else texts(synsets, "synsets")


def metadata_filter(metadata: Mapping[str, Any] | None) -> str | None:
    """Write a filter on metadata as the JSON that the SQL functions take."""
    if metadata is not None and not isinstance(metadata, Mapping):
        raise InputError("metadata is a mapping, such as {'year': 2020}.")
    if not metadata:
        return None
    from senses.annotations.metadata import to_json

    return to_json({field: _wanted(value) for field, value in metadata.items()}).decode()


def _wanted(value: Any) -> Any:
    if isinstance(value, range) and value.step == 1:
        return {"from": value.start, "to": value.stop - 1}
    return list(value) if isinstance(value, range | Set) else value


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
        metadata: Mapping[str, Any] | None = None,
    ) -> list[results.ConcordanceLine]:
        """List uses of a synset in context: a page or, with a seed, a sample."""
        query = "SELECT * FROM senses.concordance(%s, %s, %s, %s, %s, %s, %s, %s, %s::jsonb)"
        names = (text(synset, "synset"), optional_text(job, "job"))
        page = (optional_count(k, "k"), count(skip, "skip"), count(width, "width"))
        sample = (number(min_confidence, "min_confidence"), optional_count(seed, "seed", -(2**31)))
        filters = (bool(below), metadata_filter(metadata))
        return self._rows(results.ConcordanceLine, query, *names, *page, *sample, *filters)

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
        lang: str | None = None,
    ) -> list[results.FoundDocument]:
        """Rank the documents that use any or all of some synsets, or what lies below them.

        With `lang`, a word of that language stands for all its senses.
        """
        names = (_listed(synsets), optional_text(job, "job"), optional_count(k, "k"))
        filters = (
            bool(match_all),
            number(min_confidence, "min_confidence"),
            metadata_filter(metadata),
        )
        given = (*names, *filters, bool(below), optional_text(lang, "lang"))
        return self._rows(results.FoundDocument, _SQL["find_documents"], *given)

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
        metadata: Mapping[str, Any] | None = None,
        lang: str | None = None,
    ) -> list[results.Passage]:
        """List each paragraph that uses any of some synsets, or what lies below them.

        >>> store.find_passages("dog.n.01", "examples")[0].words
        ['terriers']
        """
        names = (_listed(synsets), optional_text(job, "job"))
        limits = (optional_count(k, "k"), count(min_hits, "min_hits"))
        filters = (number(min_confidence, "min_confidence"), bool(below), _listed(excluding or ()))
        given = (*names, *limits, *filters, metadata_filter(metadata), optional_text(lang, "lang"))
        return self._rows(results.Passage, _SQL["find_passages"], *given)

    def similar_documents(
        self,
        job: str,
        document: str,
        k: int = 10,
        *,
        other_job: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> list[results.SimilarDocument]:
        """List the documents whose senses are most like a document's."""
        query = "SELECT * FROM senses.similar_documents(%s, %s, %s, %s, %s::jsonb)"
        names = (text(job, "job"), text(document, "document"), count(k, "k"))
        filters = (optional_text(other_job, "other_job"), metadata_filter(metadata))
        return self._rows(results.SimilarDocument, query, *names, *filters)

    def compare(
        self,
        job_a: str,
        job_b: str | None = None,
        *,
        by: str = "synset",
        under: str | None = None,
        word: str | None = None,
        min_confidence: float = 0,
        k: int | None = None,
        metadata_a: Mapping[str, Any] | None = None,
        metadata_b: Mapping[str, Any] | None = None,
    ) -> list[results.Difference]:
        """Set two jobs, or two parts of one, side by side, the most telling difference first."""
        given = (text(job_a, "job_a"), optional_text(job_b, "job_b"), text(by, "by"))
        filters = (optional_text(under, "under"), optional_text(word, "word"))
        sure, sides = number(min_confidence, "min_confidence"), (metadata_a, metadata_b)
        chosen = (sure, *map(metadata_filter, sides), optional_count(k, "k"))
        return self._rows(results.Difference, _SQL["compare"], *given, *filters, *chosen)

    def document_text(self, job: str, document: str) -> str:
        """Return a document's text, as it was annotated."""
        names = (text(job, "job"), text(document, "document"), job)
        if (found := self._fetch(_SQL["document_text"], *names)[0][0]) is None:
            examples = ", ".join(repr(name) for (name,) in self._fetch(_SQL["some_documents"], job))
            raise NotFoundError(
                f"The job {job!r} has no document {document!r}. It has such as {examples}."
            )
        return str(found)

    def annotations(self, job: str, document: str) -> list[results.Annotation]:
        """List a document's annotations, in order."""
        names = (text(job, "job"), text(document, "document"))
        rows = self._selected(results.Annotation, "annotations", *names)
        if not rows:
            self.document_text(job, document)  # tells a missing document from an empty one
        return rows

    def jobs(self) -> list[results.Job]:
        """List the jobs, oldest first."""
        return self._selected(results.Job, "jobs")

    def failures(self, job: str, k: int | None = None) -> list[results.JobFailure]:
        """List what a job's latest run couldn't read."""
        self._value("senses._job_id(%s)", text(job, "job"))
        return self._selected(results.JobFailure, "failures", job, optional_count(k, "k"))

    def _selected[Row: tuple[Any, ...]](
        self, kind: type[Row], statement: str, *parameters: Any
    ) -> list[Row]:
        """Run a statement whose columns are the fields of `kind`."""
        columns = sql.SQL(", ").join(map(sql.Identifier, vars(kind)["_fields"]))
        return self._rows(kind, _SQL[statement].format(columns=columns), *parameters)
