"""Jobs: listing, browsing, searching, comparing and correcting them."""

import re
from typing import Literal, NamedTuple

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse

from senses.search.results import SearchResult, SenseMatch
from senses.web.api.fields import DocumentName, JobName, Phrase, Place, TheStore, Word
from senses.web.api.jobs import job_named
from senses.web.pages.views import glossary, view

router = APIRouter()
_ROWS = 20


@router.get("/jobs")
def jobs(request: Request, store: TheStore) -> HTMLResponse:
    return view(request, "jobs.html", jobs=store.jobs()[::-1])


@router.get("/job")
def job(
    request: Request, store: TheStore, job: JobName, after: DocumentName | None = None
) -> HTMLResponse:
    about, documents = job_named(store, job), store.documents(job, k=_ROWS + 1, after=after)
    counts = store.sense_counts(job, k=10, pos="n")
    return view(
        request,
        "job.html",
        job=job,
        about=about,
        after=after,
        documents=documents[:_ROWS],
        has_more=len(documents) > _ROWS,
        counts=counts,
        senses=glossary(store, (row.synset for row in counts)),
    )


@router.get("/search")
def search(
    request: Request, store: TheStore, job: JobName, query: Phrase = "", skip: Place = 0
) -> HTMLResponse:
    """A job that has no index is searched by the senses of the query's words alone."""
    job_named(store, job)
    is_indexed, k = job in store.searchable_jobs(), min(skip, 1000) + _ROWS + 1
    found = []
    if query.strip() and is_indexed:
        found = list(map(_found, store.search_documents(query, job, k)))
    elif query.strip():
        synsets = [row.synset for row in store.query_senses(query) if row.rank == 1]
        rows = store.find_documents(synsets, job, k=k)
        found = [_Found(row.document, None, [f"… {row.snippet} …"], {}) for row in rows]
    return view(
        request,
        "search.html",
        job=job,
        query=query,
        is_indexed=is_indexed,
        found=found[skip : skip + _ROWS],
        paging=(skip, _ROWS, len(found) > skip + _ROWS),
    )


class _Found(NamedTuple):
    document: str
    at: int | None
    parts: list[str]  # of a passage: by turns, other text and a word that matched
    reasons: dict[str, SenseMatch]  # for each word that isn't the query's own


def _found(row: SearchResult) -> _Found:
    words = sorted({*row.words, *(match["word"] for match in row.matches)}, key=len, reverse=True)
    pattern = "|".join(map(re.escape, words)) or "(?!)"
    own = {word.lower() for word in row.words}
    return _Found(
        row.document,
        min((match["start_char"] for match in row.matches), default=row.start_char),
        re.split(rf"(?i)\b({pattern})\b", row.snippet),
        {match["word"].lower(): match for match in row.matches if match["word"].lower() not in own},
    )


@router.get("/compare")
def compare(
    request: Request,
    store: TheStore,
    job_a: JobName = "",
    job_b: JobName = "",
    by: Literal["synset", "ancestor", "lexname"] = "synset",
    word: Word = "",
) -> HTMLResponse:
    is_asked = bool(job_a and job_b and job_a != job_b)
    rows = store.compare(job_a, job_b, by=by, word=word.strip() or None, k=1000) if is_asked else []
    more_in_a = [row for row in rows if row.per_million_a > row.per_million_b][:_ROWS]
    more_in_b = [row for row in rows if row.per_million_a < row.per_million_b][:_ROWS]
    return view(
        request,
        "compare.html",
        methods={job.name: job.method for job in store.jobs()},
        asked={"job_a": job_a, "job_b": job_b, "by": by, "word": word},
        is_asked=is_asked,
        sides=[(job_a, more_in_a), (job_b, more_in_b)],
        senses=glossary(store, (row.item for row in more_in_a + more_in_b if by != "lexname")),
    )


@router.get("/review")
def review(request: Request, store: TheStore, job: JobName, skip: Place = 0) -> HTMLResponse:
    uses = store.review(job, _ROWS + 1, skip=skip, width=120)
    return view(
        request,
        "review.html",
        job=job,
        uses=uses[:_ROWS],
        senses=glossary(store, (use.synset for use in uses)),
        paging=(skip, _ROWS, len(uses) > _ROWS),
    )


@router.get("/corrections")
def corrections(request: Request, store: TheStore, job: JobName, skip: Place = 0) -> HTMLResponse:
    made = store.corrections(job)[::-1]
    shown = made[skip : skip + _ROWS]
    return view(
        request,
        "corrections.html",
        job=job,
        changes=shown,
        senses=glossary(store, (name for row in shown for name in (row.synset, row.replaced))),
        paging=(skip, _ROWS, len(made) > skip + _ROWS),
    )
