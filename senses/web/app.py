"""The FastAPI application: the API and the pages, behind the guards."""

from typing import Any

from fastapi import APIRouter, Depends, FastAPI
from fastapi.security import HTTPBearer
from starlette.requests import Request
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from senses import __version__
from senses.store.facade import Store
from senses.web import problems
from senses.web.api import analysis, editing, health, jobs, search, texts, words
from senses.web.api.answers import Problem
from senses.web.batching import Batcher
from senses.web.guards import Guards
from senses.web.pages import corpora, meanings, reading, reference
from senses.web.rendering import STATIC
from senses.web.settings import Settings

_PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": description}
    for status, description in {
        400: "The body can't be read.",
        401: "The server has a token, and the request lacks it.",
        403: "The request comes from another site, or it edits and the server is read-only.",
        404: "No synset, word, job or document has that name.",
        409: "The store isn't in a state to do this.",
        413: "The request is past a limit of size.",
        422: "A field is missing or can't be used.",
        429: "There are too many requests.",
        503: "The database can't be reached, or it refused.",
    }.items()
}


def create_app(store: Store, settings: Settings) -> FastAPI:
    # FastAPI's own pages of documentation would fetch their scripts from another site.
    app = FastAPI(
        title="senses",
        version=__version__,
        summary="Word meanings, kept in PostgreSQL.",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.store, app.state.settings, app.state.batcher = store, settings, Batcher(store)
    # This only describes the token in OpenAPI; the guards check it.
    described = [Depends(HTTPBearer(auto_error=False))] if settings.token else []
    api = APIRouter(prefix="/v1", responses=_PROBLEMS)
    for topic in (texts, words, search, jobs, analysis, editing):
        api.include_router(topic.router, dependencies=described)
    api.include_router(health.router)
    app.include_router(api)
    for views in (reading, corpora, meanings, reference):
        app.include_router(views.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in problems.KINDS:
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guards, settings=settings)
    return app


async def _explain(request: Request, error: Exception) -> Response:
    return problems.explain(request, error)
