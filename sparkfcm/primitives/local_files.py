"""A lock on a local folder, and local paths that stand in for Spark's `Location`s."""

import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PosixPath

from sparkfcm.errors import SparkfcmError

BOOKKEEPING = "_sparkfcm"
"""The subfolder for all that is not a public table. Spark and pyarrow skip it by its name."""

Recheck = Callable[[], None]


@contextmanager
def os_lock(output: object, bookkeeping: Path) -> Iterator[Recheck]:
    """Hold `output`. The context's value raises if the hold has been lost since."""
    path = bookkeeping / "lock"
    try:
        bookkeeping.mkdir(parents=True, exist_ok=True)
        file = path.open("a")
    except OSError as error:
        raise SparkfcmError(f"Cannot write to {output}: {error.strerror}.") from None

    def recheck() -> None:
        if not path.exists() or not os.path.samestat(path.stat(), os.fstat(file.fileno())):
            raise SparkfcmError(f"{output} was removed while this run wrote to it. Run it again.")

    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SparkfcmError(f"Another run is writing to {output}. Let it end first.") from None
        recheck()
        yield recheck


class LocalPath(PosixPath):
    """Has those methods of `spark.io.storage.Location` that publishing a model takes."""

    def names(self) -> list[str]:
        return sorted(name for name in os.listdir(self) if name[0] != ".") if self.is_dir() else []

    def is_vacant(self) -> bool:
        return not self.exists() or (self.is_dir() and not os.listdir(self))

    def make_folder(self) -> None:
        self.mkdir(parents=True, exist_ok=True)

    def upload(self, source: Path) -> None:
        shutil.copyfile(source, self)

    def delete(self) -> None:
        self.unlink(missing_ok=True)
