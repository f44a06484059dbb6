"""Reading jobs. Names go in the query string, since they may hold slashes and dots."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query
from pydantic import Field

from senses import results
from senses.errors import NotFoundError
from senses.store.browsing import DocumentSummary, SenseCount, Stretch
from senses.store.facade import Store
from senses.web.api.answers import Json, shape
from senses.web.api.fields import (
    Confidence,
    DocumentName,
    Filter,
    JobName,
    Language,
    Place,
    Pos,
    Rows,
    SynsetName,
    TheStore,
)
from senses.web.settings import LARGEST_SEARCH_BATCH, LONGEST_STRETCH

router = APIRouter(tags=["Jobs"])
Synsets = Annotated[list[SynsetName], Query(max_length=LARGEST_SEARCH_BATCH)]


def job_named(store: Store, name: str) -> results.Job:
    if found := next((job for job in store.jobs() if job.name == name), None):
        return found
    raise NotFoundError(f"There is no job {name[:200]!r}.")


@router.get("/jobs", response_model=shape(list[results.Job]))
def jobs(store: TheStore) -> Json:
    """List the jobs, oldest first."""
    return Json(store.jobs())


@router.get("/jobs/{job:path}", response_model=shape(results.Job))
def job(store: TheStore, job: JobName) -> Json:
    """Describe one job."""
    return Json(job_named(store, job))


@router.get("/documents", response_model=shape(list[DocumentSummary]))
def documents(
    store: TheStore, job: JobName, k: Rows = 100, after: DocumentName | None = None
) -> Json:
    """List a job's documents by name. For the next page, pass the last name as `after`."""
    return Json(store.documents(job, k=k, after=after))


@router.get("/document", response_model=shape(Stretch))
def document(
    store: TheStore,
    job: JobName,
    document: DocumentName,
    start: Place = 0,
    end: Place | None = None,
) -> Json:
    """Read a document with its annotations. Of a long one, read the characters from start to end."""
    last = start + LONGEST_STRETCH
    found = store.stretch(job, document, start, last if end is None else min(end, last))
    if found.length > last and (end is None or end > last):
        raise HTTPException(
            413,
            f"The document has {found.length:,} characters. Ask for {LONGEST_STRETCH:,} or fewer, "
            "with `start` and `end`.",
        )
    return Json(found)


@router.get("/sense_counts", response_model=shape(list[SenseCount]))
def sense_counts(store: TheStore, job: JobName, k: Rows = 20, pos: Pos | None = None) -> Json:
    """List a job's commonest synsets."""
    return Json(store.sense_counts(job, k=k, pos=pos))


@router.get("/failures", response_model=shape(list[results.JobFailure]))
def failures(store: TheStore, job: JobName, k: Rows = 100) -> Json:
    """List what a job's latest run couldn't read."""
    return Json(store.failures(job, k))


@router.get("/concordance", response_model=shape(list[results.ConcordanceLine]))
def concordance(
    store: TheStore,
    synset: SynsetName,
    job: JobName | None = None,
    k: Rows = 20,
    skip: Place = 0,
    width: Annotated[int, Field(ge=0, le=1000)] = 40,
    min_confidence: Confidence = 0,
    below: bool = False,
    metadata: Filter = None,
) -> Json:
    """List the uses of a synset in context."""
    which: dict[str, Any] = {"min_confidence": min_confidence, "below": below, "metadata": metadata}
    return Json(store.concordance(synset, job, k=k, skip=skip, width=width, **which))


@router.get("/find_documents", response_model=shape(list[results.FoundDocument]))
def find_documents(
    store: TheStore,
    synset: Synsets,
    job: JobName | None = None,
    k: Rows = 10,
    match_all: bool = False,
    metadata: Filter = None,
    below: bool = True,
    lang: Language = None,
) -> Json:
    """Rank the documents that use any or all of some synsets, or what lies below them."""
    return Json(
        store.find_documents(
            synset, job, k=k, match_all=match_all, metadata=metadata, below=below, lang=lang
        )
    )


@router.get("/similar_documents", response_model=shape(list[results.SimilarDocument]))
def similar_documents(
    store: TheStore, job: JobName, document: DocumentName, k: Rows = 10, metadata: Filter = None
) -> Json:
    """List the documents whose senses are most like a document's."""
    return Json(store.similar_documents(job, document, k, metadata=metadata))
