"""The health check."""

from typing import NamedTuple

import anyio
from fastapi import APIRouter, HTTPException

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
async def health(store: TheStore) -> Json:
    """Answer 200 if the database answers, and otherwise 503. This needs no token."""
    with anyio.move_on_after(_PATIENCE):
        if await anyio.to_thread.run_sync(_is_reachable, store, abandon_on_cancel=True):
            return Json(Health("ok", __version__))
    raise HTTPException(503, "The database doesn't answer.")
