"""Words and synsets."""

from typing import Annotated, NamedTuple

from fastapi import APIRouter
from pydantic import Field

from senses.results import Neighbour, Relative, WordSense
from senses.store.browsing import Relation, Synset
from senses.web.api.answers import Json, shape
from senses.web.api.fields import (
    Batch,
    Body,
    Language,
    Name,
    Pos,
    Rows,
    SearchBatch,
    SynsetName,
    TheStore,
    Word,
)

router = APIRouter(tags=["Words"])


class LookupRequest(Body):
    words: Batch[Word]
    pos: Pos | None = None
    lang: Language = None


class SimilarityRequest(Body):
    pairs: Batch[
        Annotated[list[Word], Field(min_length=2, max_length=2, examples=[["dog", "cat"]])]
    ]
    measure: Name = "hybrid"
    model: Name = "default"
    lang: Language = None
    lang_b: Language = None


class NearestRequest(Body):
    synsets: SearchBatch[SynsetName | Annotated[list[float], Field(max_length=4000)]] = Field(
        description="Each is a synset's name, or a vector.", examples=[["dog.n.01"]]
    )
    k: Rows = 10
    under: SynsetName | None = None
    pos: Pos | None = None
    model: Name = "default"


class Similarity(NamedTuple):
    a: str
    b: str
    measure: str
    score: float | None


class Description(NamedTuple):
    synset: Synset
    ancestors: list[Relative]
    relations: list[Relation]


@router.get("/lookup", response_model=shape(list[WordSense]))
def lookup(store: TheStore, word: Word, pos: Pos | None = None, lang: Language = None) -> Json:
    """List the senses of a word or a phrase, inflected or not."""
    return Json(store.lookup(word, pos=pos, lang=lang))


@router.post("/lookup", response_model=shape(list[list[WordSense]]))
def lookup_many(body: LookupRequest, store: TheStore) -> Json:
    """List the senses of each of some words."""
    return Json([store.lookup(word, pos=body.pos, lang=body.lang) for word in body.words])


@router.get("/similarity", response_model=shape(Similarity))
def similarity(
    store: TheStore,
    a: Word,
    b: Word,
    measure: Name = "hybrid",
    model: Name = "default",
    lang: Language = None,
    lang_b: Language = None,
) -> Json:
    """Score two words or synsets. The score is null where the measure is undefined for them."""
    score = store.word_similarity(a, b, measure, model, lang=lang, lang_b=lang_b)
    return Json(Similarity(a, b, measure, score))


@router.post("/similarity", response_model=list[float | None])
def similarity_many(body: SimilarityRequest, store: TheStore) -> Json:
    """Score each of some pairs of words or synsets."""
    pairs = [(a, b) for a, b in body.pairs]
    return Json(store.word_similarities(pairs, **body.model_dump(exclude={"pairs"})))


@router.get("/nearest", response_model=shape(list[Neighbour]))
def nearest(
    store: TheStore,
    synset: SynsetName,
    k: Rows = 10,
    under: SynsetName | None = None,
    pos: Pos | None = None,
    model: Name = "default",
) -> Json:
    """List the synsets nearest a synset, perhaps only those under another."""
    return Json(store.nearest(synset, k, under=under, pos=pos, model=model))


@router.post("/nearest", response_model=shape(list[list[Neighbour]]))
def nearest_many(body: NearestRequest, store: TheStore) -> Json:
    """List the synsets nearest each of some synsets or vectors."""
    options = body.model_dump(exclude={"synsets"})
    return Json([store.nearest(origin, **options) for origin in body.synsets])


@router.get("/synset", response_model=shape(Description))
def synset(store: TheStore, synset: SynsetName) -> Json:
    """Give a synset's words and gloss, what lies above it, and what WordNet links it to."""
    [found] = store.synsets([synset])
    return Json(Description(found, store.ancestors(synset), store.relations(synset)))
