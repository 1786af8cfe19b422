"""Serves the page on loopback, and answers calls from that page only."""

import json
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from icub_recognition.errors import Error
from icub_recognition.files import MAX_SENT_MEGABYTES

Call = Callable[..., Any]  # takes a JSON object's entries; returns JSON, or a file's bytes
_MAX_BODY = 16_384
_MAX_UPLOAD = MAX_SENT_MEGABYTES * 1_400_000  # as base64, with the files' names
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_KINDS = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_FILES = {f"/{file.name}": file for file in Path(__file__).with_name("static").iterdir()}
_FILES["/"] = _FILES["/index.html"]
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src blob: data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, calls: Mapping[str, Call], port: int) -> None:
        """Only the calls whose names start with "upload" may be long."""
        self.calls = calls
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError:
            super().__init__(("127.0.0.1", 0), _Handler)
        threading.Thread(target=self.serve_forever, args=[0.1], daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        if not (file := _FILES.get(self.path.partition("?")[0])):
            return self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
        return self._send(HTTPStatus.OK, file.read_bytes(), f"{_KINDS[file.suffix]}; charset=utf-8")

    def do_POST(self) -> None:
        """Every call is a POST, because a browser marks a POST with the site that sent it."""
        length = self.headers.get("Content-Length", "0")
        if not self._is_own_page():
            return self._refuse(HTTPStatus.FORBIDDEN, "Only the console's own page may call this.")
        longest = _MAX_UPLOAD if self.path.startswith("/api/upload") else _MAX_BODY
        if not length.isdecimal() or int(length) > longest:
            return self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The request is too long.")
        if not (call := self.server.calls.get(self.path.removeprefix("/api/"))):
            return self._refuse(HTTPStatus.NOT_FOUND, "There is no such call.")
        try:
            result = call(**json.loads(self.rfile.read(int(length))))
        except Error as error:
            return self._refuse(HTTPStatus.CONFLICT, str(error))
        except (ValueError, TypeError, OverflowError, RecursionError):
            return self._refuse(
                HTTPStatus.BAD_REQUEST, "The request has missing or invalid fields."
            )
        if isinstance(result, bytes):
            return self._send(HTTPStatus.OK, result, "application/octet-stream")
        return self._send(HTTPStatus.OK, json.dumps(result).encode(), "application/json")

    def log_message(self, *_: Any) -> None:
        pass

    def _is_own_page(self) -> bool:
        host = self.headers.get("Host", "")
        return (
            # A site can point its own name at 127.0.0.1; `ssh -L` can change the port.
            host.rsplit(":", 1)[0] in _LOOPBACK
            and self.headers.get("Origin", f"http://{host}") == f"http://{host}"
            and self.headers.get_content_type() == "application/json"
        )

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._send(status, json.dumps({"error": reason}).encode(), "application/json")

    def _send(self, status: HTTPStatus, body: bytes, kind: str) -> None:
        with suppress(ConnectionError):  # the page was closed
            self.send_response(status)
            for name, value in (
                _HEADERS | {"Content-Type": kind, "Content-Length": len(body)}
            ).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)
