"""Tagging and embedding texts, which stores nothing."""

from typing import Annotated, Literal

from fastapi import APIRouter, Request
from pydantic import Field, ValidationError
from starlette.concurrency import run_in_threadpool

from senses.results import Annotation, RankedAnnotation
from senses.store.facade import Store
from senses.web.api.answers import Json, shape
from senses.web.api.fields import Batch, Body, Text, TheStore, Word

router = APIRouter(tags=["Texts"])
Method = Literal["contextual", "accurate", "fast", "first-sense", "mssa", "mssa-d"]


class TagRequest(Body):
    texts: Batch[Text]
    method: Method = "contextual"
    top: Annotated[int, Field(ge=1, le=100)] | None = Field(
        None, description="List this many `alternatives` in each row."
    )
    word: Word | None = Field(None, description="Tag only this word, which each text must have.")


class EmbedRequest(Body):
    texts: Batch[Text]
    words: bool = Field(False, description="Whether the texts are single words.")


@router.post("/tag", response_model=shape(list[list[RankedAnnotation | Annotation]]))
async def tag(body: TagRequest, request: Request) -> Json:
    """Choose the senses of each text's words. Spans count code points from 0."""
    state = request.app.state
    if body.word is not None:
        return Json(await run_in_threadpool(_tag_word, state.store, body))
    return Json(await state.batcher.tag(body.texts, body.method, body.top))


async def tag_directly(request: Request, content: bytes) -> Json | None:
    """Answer a sound request to tag, and leave any other to FastAPI.

    Its routing and checking would add a tenth to the cost of a sentence.
    """
    kind = request.headers.get("content-type", "").partition(";")[0]
    if (request.method, request.scope["path"], kind) != ("POST", "/v1/tag", "application/json"):
        return None
    try:
        body = TagRequest.model_validate_json(content)
    except ValidationError:
        return None
    return await tag(body, request)


def _tag_word(store: Store, body: TagRequest) -> list[object]:
    return [store.tag(text, body.method, top=body.top, word=body.word) for text in body.texts]


@router.post("/embed", response_model=list[list[float]])
def embed(body: EmbedRequest, store: TheStore) -> Json:
    """Give each text a unit vector of 384 numbers, in the space of the default model."""
    return Json(store.embed(body.texts, words=body.words))
