"""A small HTTP server on one address, which answers only to paths that start with its secret."""

import hmac
import secrets
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from io import SEEK_END, BufferedIOBase
from socketserver import ThreadingTCPServer
from typing import IO, Any, NamedTuple, Protocol

BLOCK_BYTES = 1 << 20


class Endpoint(NamedTuple):
    host: str
    port: int
    secret: str


class KeyValueStore(Protocol):
    """What stands behind the server. Its methods are called from many threads."""

    def get(self, key: str) -> IO[bytes] | None: ...

    def put(self, key: str, blocks: Iterator[bytes]) -> None:
        """Take a value. `blocks` raises ConnectionError if the sender is lost part way."""


@contextmanager
def serve(store: KeyValueStore, host: str) -> Iterator[Endpoint]:
    """Serve `/SECRET/KEY` on a free port of `host`, under a new secret."""
    with _Server(host, store) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield Endpoint(host, server.socket.getsockname()[1], server.secret)
        finally:
            server.shutdown()


class _Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024  # All ranks call at the same moment.

    def __init__(self, host: str, store: KeyValueStore) -> None:
        super().__init__((host, 0), _Handler)
        self.store = store
        self.secret = secrets.token_hex(16)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 120

    def handle(self) -> None:
        with suppress(ConnectionError):  # Spark reports a lost rank.
            super().handle()

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        secret, _, self.key = self.path[1:].partition("/")
        if not hmac.compare_digest(secret.encode(), self.server.secret.encode()):
            self._reply(HTTPStatus.FORBIDDEN)
            return False
        return True

    def do_GET(self) -> None:
        value = self.server.store.get(self.key)
        if value is None:
            self._reply(HTTPStatus.NOT_FOUND)
            return
        with value:
            self._reply(HTTPStatus.OK, value.seek(0, SEEK_END))
            value.seek(0)
            shutil.copyfileobj(value, self.wfile, BLOCK_BYTES)

    def do_PUT(self) -> None:
        self.server.store.put(self.key, _blocks(self.rfile, int(self.headers["Content-Length"])))
        self._reply(HTTPStatus.OK)

    def do_DELETE(self) -> None:
        # Gloo signs off with this. A server lives for one run, so nothing needs clearing.
        self._reply(HTTPStatus.OK)

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing: every path holds the secret."""

    def _reply(self, status: HTTPStatus, length: int = 0) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.end_headers()


def _blocks(stream: BufferedIOBase, length: int) -> Iterator[bytes]:
    while length > 0:
        block = stream.read(min(length, BLOCK_BYTES))
        if not block:
            raise ConnectionError("the sender left part way through a value")
        length -= len(block)
        yield block
