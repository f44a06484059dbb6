"""Collocates, trends and comparisons."""

from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field

from senses import results
from senses.web.api.answers import Json, shape
from senses.web.api.fields import Filter, JobName, Name, Pos, Rows, SynsetName, TheStore, Word

router = APIRouter(tags=["Analysis"])


@router.get("/collocates", response_model=shape(list[results.Collocate]))
def collocates(
    store: TheStore,
    synset: SynsetName,
    job: JobName,
    k: Rows = 20,
    below: bool = False,
    measure: Literal["log_dice", "log_likelihood", "count"] = "log_dice",
    pos: Pos | None = None,
    metadata: Filter = None,
) -> Json:
    """List the synsets that share sentences with a synset, the strongest first."""
    return Json(
        store.collocates(synset, job, k, below=below, measure=measure, pos=pos, metadata=metadata)
    )


@router.get("/trend", response_model=shape(list[results.TrendPoint]))
def trend(
    store: TheStore,
    synset: SynsetName,
    job: JobName,
    by: Name,
    below: bool = True,
    step: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None,
    period: Literal["year", "month", "day"] | None = None,
    metadata: Filter = None,
) -> Json:
    """Give the rate of a synset, with what lies below it, for each value of a metadata field."""
    return Json(
        store.trend(synset, job, by, below=below, step=step, period=period, metadata=metadata)
    )


@router.get("/compare", response_model=shape(list[results.Difference]))
def compare(
    store: TheStore,
    job_a: JobName,
    job_b: JobName,
    by: Literal["synset", "ancestor", "lexname"] = "synset",
    under: SynsetName | None = None,
    word: Word | None = None,
    k: Rows = 20,
) -> Json:
    """Set two jobs side by side, the most telling difference first."""
    return Json(store.compare(job_a, job_b, by=by, under=under, word=word, k=k))
