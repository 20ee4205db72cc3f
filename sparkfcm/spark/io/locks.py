"""Keeps a second writer out of a folder. A dead writer's hold ends by itself."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from py4j.protocol import Py4JJavaError

from sparkfcm.errors import SparkfcmError
from sparkfcm.primitives.local_files import Recheck, os_lock
from sparkfcm.spark.io.storage import Location

LEASE_SECONDS = 120.0


def exclusive(output: Location, bookkeeping: Location) -> AbstractContextManager[Recheck]:
    """Hold `output`. The context's value raises if the hold has been lost since."""
    bookkeeping.make_folder()
    if bookkeeping.local:
        return os_lock(output, bookkeeping.local)
    return _lease(output, bookkeeping / "leases")


@contextmanager
def _lease(output: Location, leases: Location) -> Iterator[Recheck]:
    """Each writer makes a file of its own and then looks for others.

    Two that race may both give way, but never both go on, which an exclusive create does not
    promise on every file system. Ages come from the file system's clock alone.
    """
    own = leases / uuid.uuid4().hex
    released = threading.Event()

    def renew() -> None:
        while not released.wait(LEASE_SECONDS / 6):
            with suppress(Py4JJavaError):  # the next renewal may get through
                if own.exists():
                    own.write_bytes(b"")

    def recheck() -> None:
        if not own.exists():
            raise SparkfcmError(
                f"This run stalled and lost its lease on {output} to another. Run it again."
            )
        own.write_bytes(b"")

    renewer = threading.Thread(target=renew, daemon=True)
    own.write_bytes(b"")
    renewer.start()
    try:
        for other in (leases / name for name in leases.names() if name != own.name):
            if own.modified() - other.modified() < LEASE_SECONDS:
                raise SparkfcmError(
                    f"Another run is writing to {output}. Let it end first; if it has died, "
                    f"its lease ends within {LEASE_SECONDS:.0f} seconds."
                )
            other.delete()
        yield recheck
    finally:
        released.set()
        renewer.join()
        own.delete()
