"""Searching by meaning."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from senses.errors import InputError
from senses.results import Neighbour
from senses.search.results import SearchResult
from senses.store.facade import Store
from senses.web.api.answers import Json, shape
from senses.web.api.fields import (
    Body,
    Filter,
    JobName,
    Phrase,
    Rows,
    SearchBatch,
    SynsetName,
    TheStore,
    shallow,
)

router = APIRouter(tags=["Search"])
_Found = list[SearchResult | Neighbour]


class SearchRequest(Body):
    queries: SearchBatch[Phrase]
    job: JobName | None = None
    k: Rows = 10
    metadata: dict[str, Any] | None = Field(
        None, description="What a document's metadata must contain."
    )
    under: SynsetName | None = None


@router.get("/search", response_model=shape(_Found))
def search(
    store: TheStore,
    query: Phrase,
    job: JobName | None = None,
    k: Rows = 10,
    metadata: Filter = None,
    under: SynsetName | None = None,
) -> Json:
    """Rank the documents of an indexed job. Without a job, list the synsets that fit the query."""
    return Json(_search(store, query, job, k, metadata, under))


@router.post("/search", response_model=shape(list[_Found]))
def search_many(body: SearchRequest, store: TheStore) -> Json:
    """Search for each of some queries."""
    options = (body.job, body.k, shallow(body.metadata), body.under)
    return Json([_search(store, query, *options) for query in body.queries])


def _search(
    store: Store,
    query: str,
    job: str | None,
    k: int,
    metadata: dict[str, Any] | None,
    under: str | None,
) -> list[SearchResult] | list[Neighbour]:
    if job is not None:
        return store.search_documents(query, job, k, metadata=metadata, under=under)
    if metadata:
        raise InputError("Only documents have metadata. Name the `job` to search.")
    return store.search(query, k, under=under)
