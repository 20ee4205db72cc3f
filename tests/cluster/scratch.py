"""A cluster's folder, which grows to gigabytes and so must go however its test ends."""

import signal
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def scratch_folder():
    """Unlike `tmp_path`, which pytest keeps for three runs."""
    with tempfile.TemporaryDirectory(prefix="sparkfcm-cluster-") as folder:
        yield Path(folder)


@contextmanager
def time_limit(seconds):
    """Fail the test that runs when the time is up, so that its fixtures still tidy up."""
    before = signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"not done in {seconds} s"))
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)
