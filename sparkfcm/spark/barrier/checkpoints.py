"""Folders on the driver that keep a training's checkpoint, so that a rerun can resume."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sparkfcm.cache import cache_folder

MOST_ABANDONED = 4
KEEP_SECONDS = 7 * 24 * 3600


@contextmanager
def checkpoint_folder(name: str | None) -> Iterator[Path | None]:
    """The folder of the training `name`, which is removed once the block succeeds.

    It is None if the training has no name, or is under way in another process too.
    """
    if name is None:
        yield None
        return
    folder = cache_folder(f"checkpoints/{name}")
    with _claim(folder) as claimed:
        _sweep(folder)
        yield folder if claimed else None
        if claimed:
            shutil.rmtree(folder, ignore_errors=True)


def _sweep(own: Path) -> None:
    """Remove the oldest of the others, but none that is in use."""
    ages = {}
    for folder in set(own.parent.iterdir()) - {own}:
        with suppress(FileNotFoundError):
            ages[folder] = time.time() - folder.stat().st_mtime
    for place, folder in enumerate(sorted(ages, key=ages.__getitem__)):
        if place >= MOST_ABANDONED or ages[folder] > KEEP_SECONDS:
            with _claim(folder) as abandoned:
                if abandoned:
                    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _claim(folder: Path) -> Iterator[bool]:
    """Try for a lock that ends with this process, however that ends."""
    handle, claimed = None, False
    try:
        with suppress(FileNotFoundError, BlockingIOError):
            handle = os.open(folder, os.O_RDONLY)
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            claimed = folder.exists()
        yield claimed
    finally:
        if handle is not None:
            os.close(handle)
