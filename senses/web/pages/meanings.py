"""A word's senses, and one sense: its tree, its neighbours and its uses in a job."""

import re
from collections import defaultdict
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Depends, Request
from starlette.responses import HTMLResponse

from senses.errors import NotFoundError
from senses.results import MetadataField
from senses.store.facade import Store
from senses.web.api.editing import check_editing
from senses.web.api.fields import DocumentName, JobName, Name, Place, SynsetName, TheStore, Word
from senses.web.pages import charts
from senses.web.pages.views import glossary, view

router = APIRouter()
_LINES = 15
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_KINDS = ("hyponym", "instance_hyponym")
_RELATIONS = {
    "Also a kind of": ("hypernym", "instance_hypernym"),
    "Opposite of": ("antonym",),
    "Similar to": ("similar_to", "verb_group", "also_see"),
    "Part of": ("part_holonym", "member_holonym", "substance_holonym"),
    "Made up of": ("part_meronym", "member_meronym", "substance_meronym"),
    "Involves": ("entailment", "cause"),
    "Related words": ("derivationally_related_form", "pertainym", "attribute"),
}


@router.get("/word")
def word(request: Request, store: TheStore, word: Word = "", job: JobName = "") -> HTMLResponse:
    """List a word's senses. What is no word is taken for a description of one."""
    names = [row.synset for row in store.lookup(word)]
    is_unknown = bool(word.strip()) and not names
    suggestions = store.suggestions(word) if is_unknown else []
    if is_unknown and not suggestions:
        names = [row.synset for row in store.search(word)]
    return view(
        request,
        "word.html",
        word=word,
        job=job,
        is_unknown=is_unknown,
        suggestions=suggestions,
        senses=list(glossary(store, names).values()),
    )


def _heading(store: Store, synset: str, job: str, below: bool) -> dict[str, Any]:
    """What each view of a sense starts with."""
    [sense] = store.synsets([synset])
    return {"sense": sense, "job": job, "below": below}


@router.get("/sense")
def sense(
    request: Request,
    store: TheStore,
    synset: SynsetName,
    job: JobName = "",
    below: bool = False,
    skip: Place = 0,
    by: Name = "",
) -> HTMLResponse:
    jobs = [row.name for row in store.jobs()]
    heading = _heading(store, synset, job or (jobs[-1] if jobs else ""), below)
    name, job = heading["sense"].name, heading["job"]
    line = store.hypernym_lines([name])[name][:0:-1]
    targets = defaultdict[str, list[str]](list)
    for relation, target in store.relations(name):
        targets[relation] += [target] * (target not in (name, *line[-1:]))
    kinds = [target for kind in _KINDS for target in targets[kind]]
    related = {
        label: list(dict.fromkeys(target for kind in relations for target in targets[kind]))
        for label, relations in _RELATIONS.items()
    }
    near = []
    with suppress(NotFoundError):  # it has no vector
        near = [row.synset for row in store.nearest(name, 8)]
    uses = (
        store.concordance(name, job, k=_LINES + 1, skip=skip, width=70, below=below) if job else []
    )
    linked = [target for group in related.values() for target in group]
    return view(
        request,
        "sense.html",
        **heading,
        jobs=jobs,
        by=by,
        line=line,
        kinds=kinds,
        related=related,
        near=near,
        senses=glossary(store, [*line, *kinds, *linked, *near]),
        count=sum(row.count for row in store.sense_counts(job, [name])) if job else 0,
        uses=uses[:_LINES],
        paging=(skip, _LINES, len(uses) > _LINES),
    )


@router.get("/collocates")
def collocates(
    request: Request, store: TheStore, synset: SynsetName, job: JobName, below: bool = False
) -> HTMLResponse:
    rows = store.collocates(synset, job, _LINES, below=below)
    senses = glossary(store, (row.synset for row in rows))
    heading = _heading(store, synset, job, below)
    return view(request, "collocates.html", **heading, rows=rows, senses=senses)


def _unfitness(field: MetadataField) -> tuple[bool, int]:
    """A trend is best shown by dates or numbers, and otherwise by the field of fewest values."""
    is_ordered = _DATE.match(field.example) or field.example.isdigit()
    return not (is_ordered and field.distinct_values > 2), field.distinct_values


def _is_an_id(field: MetadataField) -> bool:
    return field.distinct_values > charts.MOST_DOTS and not _DATE.match(field.example)


@router.get("/trend")
def trend(
    request: Request,
    store: TheStore,
    synset: SynsetName,
    job: JobName,
    below: bool = False,
    by: Name = "",
) -> HTMLResponse:
    found = sorted(store.metadata_fields(job), key=_unfitness)
    fields = {row.field: row for row in found if row.distinct_values > 1}
    choices = [name for name, row in fields.items() if not _is_an_id(row)]
    if len(store.documents(job, k=charts.MOST_BARS + 1)) <= charts.MOST_BARS:
        choices.append("document")
    by = by or next(iter(choices), "")
    points = []
    # Dates are grouped by the longest period that still makes a line.
    is_date = by in fields and _DATE.match(fields[by].example)
    for period in ("year", "month", "day") if is_date else [None] * bool(by):
        if len(points := store.trend(synset, job, by, below=below, period=period)) > 2:
            break
    return view(
        request,
        "trend.html",
        **_heading(store, synset, job, below),
        by=by,
        fields=list(dict.fromkeys(filter(None, [*fields, "document", by]))),
        chart=charts.of_trend(points),
    )


@router.get("/new-sense", dependencies=[Depends(check_editing)])
def new_sense(
    request: Request,
    word: Word = "",
    job: JobName = "",
    document: DocumentName = "",
    start: Place = 0,
    end: Place = 0,
) -> HTMLResponse:
    use = {"job": job, "document": document, "start": start, "end": end}
    return view(request, "new_sense.html", word=word, use=use)


@router.get("/broader")
def broader(request: Request, store: TheStore, word: Word, pos: Name = "n") -> HTMLResponse:
    """Offer the senses of a word as the hypernym of a new sense."""
    names = [row.synset for row in store.lookup(word, pos=pos)]
    if word.strip() and not names:
        names = [row.synset for row in store.search(word, 6, pos=pos)]
    return view(request, "broader.html", senses=list(glossary(store, names).values()))
