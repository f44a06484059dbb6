"""Reading: a pasted text, a stored document, and the card that explains a word of either."""

import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qs

from fastapi import APIRouter, HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import HTMLResponse

from senses.errors import NotFoundError
from senses.store.browsing import Stretch
from senses.store.facade import Store
from senses.web.api.fields import DocumentName, JobName, Phrase, Place, SynsetName, TheStore
from senses.web.pages.views import glossary, view
from senses.web.rendering import pieces
from senses.web.settings import LONGEST_STRETCH

router = APIRouter()
_PAGE = 8000  # characters
_REACH = 1000  # how far a page runs on to find a good end
_ENDS = [re.compile(end) for end in (r"\n\s*\n", r"[.!?][\"'”’)]*\s+", r"\s+")]


@router.get("/")
def home(request: Request, store: TheStore, text: str = "") -> HTMLResponse:
    if len(text) > LONGEST_STRETCH:
        raise HTTPException(
            413,
            f"The page takes {LONGEST_STRETCH:,} characters at a time, and this text has "
            f"{len(text):,}. Paste a part of it, or make a job of it with `senses annotate`.",
        )
    rows = store.tag(text) if text.strip() else []
    return view(request, "home.html", text=text, rows=rows, pieces=pieces(text, rows))


@router.post("/")
async def home_with_long_text(request: Request, store: TheStore) -> HTMLResponse:
    """A long text doesn't fit in an address."""
    form = parse_qs((await request.body()).decode(errors="replace"))
    return await run_in_threadpool(home, request, store, form.get("text", [""])[0])


class _Page(NamedTuple):
    number: int  # from 0
    start: int
    end: int
    around: Stretch


def _page(store: Store, job: str, document: str, number: int) -> _Page:
    low, high = number * _PAGE, (number + 1) * _PAGE
    around = store.stretch(job, document, max(low - _REACH, 0), high + 2 * _REACH)
    return _Page(number, low and _good_end(around, low), _good_end(around, high), around)


def _good_end(around: Stretch, place: int) -> int:
    """Find the first end of a paragraph after a place, or else of a sentence or a word."""
    if place + _REACH >= around.length:
        return around.length
    at = place - around.start_char
    for pattern in _ENDS:
        for match in pattern.finditer(around.text, at, at + _REACH):
            end = around.start_char + match.end()
            if not any(row.start_char < end < row.end_char for row in around.annotations):
                return end
    return place


@router.get("/document")
def document(
    request: Request,
    store: TheStore,
    job: JobName,
    document: DocumentName,
    page: Place = 1,
    at: Place | None = None,
) -> HTMLResponse:
    """Show one page of a document: that of a number, or that which holds the character `at`."""
    shown = _page(store, job, document, max(page - 1, 0) if at is None else at // _PAGE)
    pages = max(shown.around.length - _REACH - 1, 0) // _PAGE + 1
    if shown.number >= pages or (at is not None and at < shown.start):
        shown = _page(store, job, document, min(shown.number, pages) - 1)
    number, start, end, around = shown
    text = around.text[start - around.start_char : end - around.start_char]
    rows = [row for row in around.annotations if start <= row.start_char and row.end_char <= end]
    return view(
        request,
        "document.html",
        job=job,
        document=around,
        page=number + 1,
        pages=pages,
        at=at,
        pieces=pieces(text, rows, start, bare_words=request.app.state.settings.edit),
    )


@router.get("/card")
def card(
    request: Request,
    store: TheStore,
    word: Phrase,
    synset: SynsetName = "",
    before: Phrase = "",
    after: Phrase = "",
    job: JobName = "",
    document: DocumentName = "",
    start: Place = 0,
    origin: str = "",
) -> HTMLResponse:
    """Explain a word, and list its other senses, those that fit its context best first."""
    lemmas = {row.synset: row.lemma for row in store.lookup(word)}
    ranked: list[str] = []
    if lemmas:
        with suppress(NotFoundError):  # SQL allows for more spellings than the methods do
            span = len(before), len(before + word)
            rows = store.tag(before + word + after, span=span, top=len(lemmas))
            ranked = [other.synset for row in rows for other in row.alternatives]
    senses = glossary(store, [synset, *ranked, *lemmas])
    chosen = senses.pop(synset, None)
    lemma = lemmas.get(synset, word).replace("_", " ")
    change = None
    if request.app.state.settings.edit and job and origin == "pin":
        pins = (row for row in store.corrections(job) if row.kind == "pin")
        change = next((pin for pin in pins if pin.word.lower() in (word.lower(), lemma)), None)
    elif request.app.state.settings.edit and job:
        made = (row for row in store.corrections(job, document) if row.state == "applied")
        change = next((row for row in made if row.start_char == start), None)
    return view(
        request,
        "card.html",
        word=word,
        lemma=lemma,
        sense=chosen,
        line=store.hypernym_lines([chosen.name])[chosen.name] if chosen else [],
        others=list(senses.values()),
        use={"job": job, "document": document, "start": start},
        change=change,
    )
