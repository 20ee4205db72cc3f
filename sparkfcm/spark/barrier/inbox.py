"""The driver's end of the link: what the ranks of one attempt have sent."""

import json
import os
import time
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from queue import SimpleQueue
from tempfile import NamedTemporaryFile
from typing import IO, Any

from sparkfcm import errors
from sparkfcm.primitives.array_file import read_arrays
from sparkfcm.training.distributed.collective import Arrays


class Inbox:
    """Files arrive in `incoming`, on the disk of `checkpoint`, and get their name once whole.

    Removing `incoming` thus keeps a straggler of this attempt from disturbing the next.
    """

    def __init__(self, checkpoint: Path, incoming: Path) -> None:
        self.progress: SimpleQueue[dict[str, Any]] = SimpleQueue()
        self.failures: list[Exception] = []
        self.started = False
        self._incoming = incoming
        self._files = {"checkpoint": checkpoint, "result": incoming / "result"}
        self._last_heard: dict[int, float] = {}
        self._arrived: dict[int, str] = {}

    def get(self, key: str) -> IO[bytes] | None:
        if key == "arrived":
            return BytesIO(json.dumps(sorted(self._arrived.copy().items())).encode())
        path = self._files[key]
        return path.open("rb") if path.exists() else None

    def put(self, key: str, blocks: Iterator[bytes]) -> None:
        if key in self._files:
            self._keep(blocks, self._files[key])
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
        path = self._files["result"]
        return read_arrays(path) if path.exists() else None

    def _keep(self, blocks: Iterator[bytes], path: Path) -> None:
        try:
            with NamedTemporaryFile(dir=self._incoming, delete=False) as file:
                file.writelines(blocks)
                if path == self._files["checkpoint"]:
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
