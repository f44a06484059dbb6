"""The health check."""

import asyncio
from typing import NamedTuple

from fastapi import APIRouter, HTTPException, Request

from senses import __version__
from senses.errors import DatabaseError
from senses.store.facade import Store
from senses.web.api.answers import Json, shape
from senses.web.api.fields import TheStore

router = APIRouter(tags=["Server"])
_PATIENCE = 2  # seconds; the pool would wait half a minute for a server that is down


class Health(NamedTuple):
    status: str
    version: str


def _is_reachable(store: Store) -> bool:
    try:
        with store.connection():
            return True
    except DatabaseError:  # its message isn't for those who have no token
        return False


@router.get("/health", response_model=shape(Health))
async def health(request: Request, store: TheStore) -> Json:
    """Answer 200 if the database answers, and otherwise 503. This needs no token."""
    # Checks share one probe, so that they can't pile up while the database is down.
    probe = getattr(request.app.state, "probe", None)
    if probe is None or probe.done():
        probe = asyncio.create_task(asyncio.to_thread(_is_reachable, store))
        request.app.state.probe = probe
    await asyncio.wait([probe], timeout=_PATIENCE)
    if not (probe.done() and probe.result()):
        raise HTTPException(503, "The database doesn't answer.")
    return Json(Health("ok", __version__))
