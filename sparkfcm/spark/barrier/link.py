"""Both ends of the link between the ranks (`DriverLink`) and the driver (`Inbox`).

They share no disk, so messages and files go over HTTP.
"""

import json
import os
import shutil
import threading
import time
import traceback
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse
from io import BytesIO
from pathlib import Path
from queue import SimpleQueue
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, Any

from sparkfcm import errors
from sparkfcm.primitives.array_file import dump_arrays, map_arrays, read_arrays
from sparkfcm.training.distributed.collective import Arrays, Supervisor
from sparkfcm.training.distributed.horovod import ContactLost
from sparkfcm.training.distributed.private_server import BLOCK_BYTES, Endpoint

CHECKPOINT = "checkpoint"
"""Starts the key of a checkpoint, which ends in the name of the model's part, if it has parts."""

_HEARTBEAT_SECONDS = 1
_SHORTEST_PAUSE = 0.01
_TIMEOUT_SECONDS = 120


class DriverLink(Supervisor):
    """While it is open, the driver hears that this rank is alive."""

    def __init__(self, driver: Endpoint, rank: int, scratch: Path) -> None:
        self._driver = driver
        self._rank, self._part = rank, ""
        self._scratch = scratch
        self._closed = threading.Event()
        self._send("alive", rank)
        self._background = ThreadPoolExecutor(2)
        self._background.submit(self._beat)
        self._upload: Future[None] | None = None

    def meet(self, ranks: int, message: str) -> list[str]:
        """Wait for all ranks' messages. Spark's `allGather` would look only once a second."""
        self._send("arrived", [self._rank, message])
        pause = _SHORTEST_PAUSE
        while True:
            with self._request("GET", "arrived") as response:
                messages = json.load(response)
            if len(messages) == ranks:
                return [text for _, text in messages]
            time.sleep(pause)
            pause = min(pause * 1.1, _HEARTBEAT_SECONDS)

    def for_part(self, name: str) -> "DriverLink":
        self._finish_upload()
        self._part = name  # parts train one after another, so one link serves them all
        return self

    def report(self, progress: Mapping[str, Any]) -> None:
        self._send("progress", {**progress, "part": self._part} if self._part else dict(progress))

    def save_checkpoint(self, state: Arrays) -> None:
        """Write `state` to disk, and send the file while training goes on."""
        self._finish_upload()
        self._upload = self._background.submit(
            self._send_file, CHECKPOINT + self._part, self._dump(state)
        )

    def load_checkpoint(self) -> Arrays | None:
        self._finish_upload()
        with TemporaryFile(dir=self._scratch) as file:
            with self._request("GET", CHECKPOINT + self._part) as response:
                if response.status == HTTPStatus.NOT_FOUND:
                    return None
                shutil.copyfileobj(response, file, BLOCK_BYTES)
                if response.length:
                    raise ConnectionError("the checkpoint was cut short")
            return map_arrays(file)

    def send_result(self, result: Arrays) -> None:
        self._send_file("result", self._dump(result))
        self._finish_upload()

    def send_failure(self, error: Exception) -> None:
        kind: str | None = type(error).__name__
        if type(error).__module__ == errors.__name__:
            args = [None if arg is None else str(arg) for arg in error.args]
        elif isinstance(error, errors.SparkfcmError):
            kind, args = errors.SparkfcmError.__name__, [str(error)]
        else:
            trace = "".join(traceback.format_exception(error))
            kind, args = None, [f"rank {self._rank} failed:\n{trace}"]
        self._send("failure", {"kind": kind, "args": args})

    def close(self) -> None:
        self._closed.set()
        self._background.shutdown()
        with suppress(ContactLost):
            self._send("done", self._rank)

    def _beat(self) -> None:
        while not self._closed.wait(_HEARTBEAT_SECONDS):
            with suppress(ContactLost):
                self._send("alive", self._rank)

    def _finish_upload(self) -> None:
        if self._upload:
            self._upload.result()

    def _send(self, key: str, message: object) -> None:
        body = json.dumps(message).encode()
        self._put(key, body, len(body))

    def _dump(self, arrays: Arrays) -> IO[bytes]:
        file = TemporaryFile(dir=self._scratch)  # noqa: SIM115 (`_send_file` closes it)
        dump_arrays(file, arrays)
        return file

    def _send_file(self, key: str, file: IO[bytes]) -> None:
        with file:
            length = file.tell()
            file.seek(0)
            self._put(key, file, length)

    def _put(self, key: str, body: bytes | IO[bytes], length: int) -> None:
        with self._request("PUT", key, body, length) as response:
            response.read()

    @contextmanager
    def _request(
        self, method: str, key: str, body: bytes | IO[bytes] = b"", length: int = 0
    ) -> Iterator[HTTPResponse]:
        host, port, secret = self._driver
        connection = HTTPConnection(host, port, _TIMEOUT_SECONDS, blocksize=BLOCK_BYTES)
        try:
            with closing(connection):
                connection.request(
                    method, f"/{secret}/{key}", body, {"Content-Length": f"{length}"}
                )
                with connection.getresponse() as response:
                    if response.status not in (HTTPStatus.OK, HTTPStatus.NOT_FOUND):
                        raise ConnectionError(response.reason)
                    yield response
        except (OSError, HTTPException) as error:
            raise ContactLost(f"no link to the driver at {host}:{port}: {error}") from error


class Inbox:
    """Files arrive in `incoming`, on the disk of `checkpoints`, and get their name once whole.

    Removing `incoming` thus keeps a straggler of this attempt from disturbing the next.
    """

    def __init__(self, checkpoints: Path, incoming: Path) -> None:
        self.progress: SimpleQueue[dict[str, Any]] = SimpleQueue()
        self.failures: list[Exception] = []
        self.started = False
        self._incoming = incoming
        self._checkpoints, self._result = checkpoints, incoming / "result"
        self._last_heard: dict[int, float] = {}
        self._arrived: dict[int, str] = {}

    def get(self, key: str) -> IO[bytes] | None:
        if key == "arrived":
            return BytesIO(json.dumps(sorted(self._arrived.copy().items())).encode())
        path = self._file(key)
        return path.open("rb") if path and path.exists() else None

    def put(self, key: str, blocks: Iterator[bytes]) -> None:
        if path := self._file(key):
            self._keep(blocks, path)
            return
        message = json.loads(b"".join(blocks))
        match key:
            case "alive":
                self.started = True
                self._last_heard[message] = time.monotonic()
            case "arrived":
                self._arrived.update([message])
            case "done":
                self._last_heard.pop(message, None)
            case "progress":
                self.progress.put(message)
            case "failure":
                self.failures.append(_as_exception(**message))

    def silent_ranks(self, seconds: float) -> list[int]:
        cutoff = time.monotonic() - seconds
        return [rank for rank, heard in self._last_heard.copy().items() if heard < cutoff]

    def result(self) -> Arrays | None:
        return read_arrays(self._result) if self._result.exists() else None

    def _file(self, key: str) -> Path | None:
        if key.startswith(CHECKPOINT) and key.isalpha():
            return self._checkpoints / f"{key}.arrays"
        return self._result if key == "result" else None

    def _keep(self, blocks: Iterator[bytes], path: Path) -> None:
        try:
            with NamedTemporaryFile(dir=self._incoming, delete=False) as file:
                file.writelines(blocks)
                if path != self._result:
                    file.flush()
                    os.fsync(file.fileno())
            os.replace(file.name, path)
        except (ConnectionError, TimeoutError):
            raise
        except OSError as error:
            reason = f"the driver cannot write {path} ({error.strerror}): check that disk"
            self.failures.append(errors.SparkfcmError(reason))


def _as_exception(kind: str | None, args: list[str | None]) -> Exception:
    error_class: type[Exception] = getattr(errors, kind) if kind else RuntimeError
    return error_class(*args)
