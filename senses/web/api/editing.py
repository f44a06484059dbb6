"""Corrections, pins and new senses. Only a server with --edit makes them."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request
from pydantic import Field

from senses.corrections.results import Correction, Pin, UnsureUse
from senses.web.api.answers import Json, shape
from senses.web.api.fields import (
    Batch,
    Body,
    DocumentName,
    JobName,
    Name,
    Phrase,
    Place,
    Pos,
    Rows,
    SearchBatch,
    SynsetName,
    TheStore,
    Word,
)


async def check_editing(request: Request) -> None:
    if not request.app.state.settings.edit:
        raise HTTPException(403, "This server is read-only. Start it with `senses serve --edit`.")


router = APIRouter(tags=["Corrections"])
_EDITS = [Depends(check_editing)]
Choice = Annotated[SynsetName | None, Field(description="null stands for no sense.")]


class Use(Body):
    document: DocumentName
    start_char: Place
    end_char: Place | None = None
    synset: Choice


class CorrectRequest(Body):
    job: JobName
    corrections: Batch[Use]
    force: bool = Field(False, description="Allow a synset that is no sense of the word.")


class PinnedWord(Body):
    word: Word
    synset: Choice


class PinRequest(Body):
    job: JobName
    pins: SearchBatch[PinnedWord]
    force: bool = False


class UndoRequest(Body):
    job: JobName
    ids: Batch[Place]


class NewSense(Body):
    """A word with a definition and a hypernym; or a new word for an existing `synset`."""

    lemma: Word
    pos: Pos | None = None
    definition: Phrase | None = None
    hypernym: SynsetName | None = None
    examples: SearchBatch[Phrase] = Field([])
    synset: SynsetName | None = None


class SensesRequest(Body):
    senses: Batch[NewSense]
    lexicon: Name = Field("web", description="It is made if there is none of that name.")


@router.get("/corrections", response_model=shape(list[Correction]))
def corrections(
    store: TheStore, job: JobName, document: DocumentName | None = None, lost: bool = False
) -> Json:
    """List a job's corrections and pins, oldest first; or only those whose text is gone."""
    return Json(store.corrections(job, document, lost=lost))


@router.get("/review", response_model=shape(list[UnsureUse]))
def review(store: TheStore, job: JobName, k: Rows = 20, skip: Place = 0) -> Json:
    """List the least sure uses of a job's commonest words."""
    return Json(store.review(job, k, skip=skip))


@router.post("/corrections", response_model=shape(list[Correction]), dependencies=_EDITS)
def correct(body: CorrectRequest, store: TheStore) -> Json:
    """Give some uses of words other senses, all or none. Needs --edit."""
    uses = [use.model_dump() for use in body.corrections]
    return Json(store.correct_many(body.job, uses, force=body.force))


@router.post("/pins", response_model=shape(list[Pin]), dependencies=_EDITS)
def pin(body: PinRequest, store: TheStore) -> Json:
    """Give every use of each of some words one sense, now and later. Needs --edit."""
    pins = [(one.word, one.synset) for one in body.pins]
    return Json(store.pin_many(body.job, pins, force=body.force))


@router.post("/undo", response_model=shape(list[Correction]), dependencies=_EDITS)
def undo(body: UndoRequest, store: TheStore) -> Json:
    """Take back corrections and pins by their ids. Needs --edit."""
    return Json(store.undo(body.job, body.ids))


@router.post("/senses", response_model=list[str], dependencies=_EDITS)
def add_senses(body: SensesRequest, store: TheStore) -> Json:
    """Add senses to a lexicon, all or none, and name their synsets. Needs --edit."""
    rows = [sense.model_dump(exclude_defaults=True) for sense in body.senses]
    return Json(store.add_lexicon(rows, body.lexicon).names)
