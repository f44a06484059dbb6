"""Uvicorn's HTTP protocol, with a limit on a request's head, and with its refusals in JSON."""

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from senses.web.api.answers import Json
from senses.web.settings import LARGEST_HEAD


class Protocol(HttpToolsProtocol):
    """The parser would keep an endless address or header, before any guard had seen the request."""

    _head: int | None = None  # the bytes of an unfinished head, apart from its first piece

    def data_received(self, data: bytes | memoryview) -> None:
        if self._head is not None:
            self._head += len(data)
        super().data_received(data)
        if self._head is not None and self._is_too_long():
            self.send_400_response("")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._head = 0

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        self._head = None

    def _is_too_long(self) -> bool:
        return self._head is not None and max(self._head, len(self.url)) > LARGEST_HEAD

    def send_400_response(self, msg: str) -> None:
        status = 400
        if self._is_too_long():
            status, msg = 413, f"An address and its headers have at most {LARGEST_HEAD:,} bytes."
        answer = Json({"error": msg}, headers={"Connection": "close"})
        headers = b"".join(b"%s: %s\r\n" % header for header in answer.raw_headers)
        if not self.transport.is_closing():
            self.transport.write(STATUS_LINE[status] + headers + b"\r\n" + answer.body)
            self.transport.close()
