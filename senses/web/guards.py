"""What every request must pass before the store sees it: who sent it, how large and how often."""

import asyncio
import base64
import secrets
import time
from collections import Counter
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from senses.errors import SensesError
from senses.web.api.texts import tag_directly
from senses.web.problems import explain, is_api
from senses.web.settings import LARGEST_BODY, MOST_AT_ONCE, Settings, is_loopback

_HEALTH = "/v1/health"
_PATIENCE = 30  # seconds for a body to arrive
_LATER = {"Retry-After": "1"}
_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    b"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


class Guards:
    """ASGI middleware. It runs on the event loop alone, so its counters need no lock."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._second, self._recent = 0, Counter[str]()
        self._at_work = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        request = Request(scope, receive)
        try:
            self._check_sender(request)
            body = await _body(request)
            if self._at_work >= MOST_AT_ONCE and scope["path"] != _HEALTH:
                raise HTTPException(
                    429, f"{MOST_AT_ONCE} requests are under way. Try again.", _LATER
                )
        except HTTPException as refusal:
            return await explain(request, refusal)(scope, receive, send_with_headers)
        except ClientDisconnect:
            return None
        unread: list[Message] = [{"type": "http.request", "body": body}]
        self._at_work += 1
        try:
            answering = await tag_directly(request, body) or self._app
            return await answering(scope, receive_again, send_with_headers)
        except SensesError as error:
            return await explain(request, error)(scope, receive, send_with_headers)
        finally:
            self._at_work -= 1

    def _check_sender(self, request: Request) -> None:
        headers, token = request.headers, self._settings.token
        # A site can point its own name at this machine, and then its pages are of our origin.
        if token is None and not is_loopback(_host_name(headers.get("host", ""))):
            raise HTTPException(403, "Without a token, the Host must be localhost or 127.0.0.1.")
        if _is_from_another_site(request):
            raise HTTPException(403, "A page of another site can't use this server.")
        self._count(request.client.host if request.client else "")
        if token is None or request.scope["path"] == _HEALTH or _is_static(request):
            return
        if not secrets.compare_digest(_given_token(headers), token.encode()):
            is_browser = "text/html" in headers.get("accept", "")
            raise HTTPException(
                401,
                "This server needs its token. Send `Authorization: Bearer TOKEN` or, in a browser, "
                "give the token as the password, with any user name.",
                {"WWW-Authenticate": 'Basic realm="senses"' if is_browser else "Bearer"},
            )

    def _count(self, address: str) -> None:
        if (second := int(time.monotonic())) != self._second:
            self._second = second
            self._recent.clear()
        self._recent[address] += 1
        if self._recent[address] > (rate := self._settings.rate):
            raise HTTPException(429, f"The limit is {rate:,} requests a second. Try again.", _LATER)


def _is_static(request: Request) -> bool:
    """The page that asks for the token needs its style."""
    return bool(request.scope["path"].startswith("/static/"))


def _host_name(host: str) -> str:
    with suppress(ValueError):
        return urlsplit(f"//{host}").hostname or ""
    return ""


def _is_from_another_site(request: Request) -> bool:
    """Browsers say where a request comes from in headers that pages can't set."""
    headers = request.headers
    site = headers.get("sec-fetch-site")
    if site in ("cross-site", "same-site"):  # another port of localhost is the same site
        is_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        return not is_link or is_api(request)
    if site == "same-origin" or "origin" not in headers:  # a proxy may have changed the Host
        return False
    return headers["origin"].partition("://")[2].lower() != headers.get("host", "?").lower()


def _given_token(headers: Headers) -> bytes:
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    return credentials.strip().encode("latin-1") if scheme.lower() == "bearer" else b""


async def _body(request: Request) -> bytes:
    """Read it here, so that a slow sender takes none of the places of those at work."""
    body = bytearray()
    size = int(request.headers.get("content-length", 0))  # the server has checked its form
    try:
        async with asyncio.timeout(_PATIENCE):
            parts = request.stream()
            while size <= LARGEST_BODY and (part := await anext(parts)):
                body += part
                size = len(body)
    except TimeoutError:
        raise HTTPException(408, f"The request took over {_PATIENCE} seconds to arrive.") from None
    if size > LARGEST_BODY:
        raise HTTPException(413, f"A request has at most {LARGEST_BODY:,} bytes. Send it in parts.")
    return bytes(body)
