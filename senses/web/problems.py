"""Turning each error into an answer: a page for a browser, and JSON for everything else."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from senses.errors import DatabaseError, InputError, NotFoundError, SensesError
from senses.store.arguments import LONGEST_CONTEXT
from senses.web.api.answers import Json
from senses.web.rendering import render
from senses.web.settings import LARGEST_SEARCH_BATCH

KINDS = (HTTPException, RequestValidationError, SensesError, Exception)
_STATUSES = {NotFoundError: 404, InputError: 422, DatabaseError: 503, SensesError: 409}


def explain(request: Request, error: Exception) -> Response:
    status, message = _describe(request, error)
    headers = error.headers if isinstance(error, HTTPException) else None
    if status == 500:
        headers = {"Connection": "close"}  # as the server will, once it has logged the error
    if status == 405 and (methods := request.app.openapi()["paths"].get(request.scope["path"])):
        headers = {"Allow": ", ".join(methods).upper()}  # the router names only its first route's
    if "text/html" in request.headers.get("accept", "") and not is_api(request):
        page = render("error.html", status=status, message=message).encode(errors="replace")
        return HTMLResponse(page, status, headers)
    return Json({"error": message}, status, headers)


def is_api(request: Request) -> bool:
    return bool(request.scope["path"].startswith(("/v1", "/openapi.json")))


def _describe(request: Request, error: Exception) -> tuple[int, str]:
    if isinstance(error, RequestValidationError):
        faults = error.errors()
        is_large = any(map(_is_past_a_limit, faults))
        return 413 if is_large else 422, " ".join(map(_fault, faults[:3]))
    if isinstance(error, HTTPException):
        if error.detail != HTTPStatus(error.status_code).phrase:
            return error.status_code, error.detail
        hint = " /docs lists what there is." * is_api(request)
        return error.status_code, f"Nothing answers {request.method} at this address.{hint}"
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return status, str(error)
    return 500, "The server failed. Its log has the cause."


def _is_past_a_limit(fault: Mapping[str, Any]) -> bool:
    """A long batch or text is; a pair of three, or an endless name, is merely wrong."""
    least = {"too_long": LARGEST_SEARCH_BATCH, "string_too_long": LONGEST_CONTEXT}
    return fault["type"] in least and fault["ctx"]["max_length"] >= least[fault["type"]]


def _fault(fault: Mapping[str, Any]) -> str:
    """Name the field and the rule. The value isn't quoted, as it may be huge."""
    if fault["type"] == "json_invalid":
        return f"The body isn't valid JSON: {fault['ctx']['error']}."
    if not (field := ".".join(str(part)[:40] for part in fault["loc"][1:])):
        return "The body must be a JSON object, sent with `Content-Type: application/json`."
    return f"`{field}`: {fault['msg']}."
