"""How a file of `jobs/` starts its job under spark-submit.

spark-submit merges the Python driver's standard error into its standard output. To keep results
and progress apart, the launcher lends the driver its own streams over a private Unix socket.
"""

import os
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from sparkfcm.spark.import_path import prefer_installed_pyspark

_SOCKET_VARIABLE = "SPARKFCM_STREAMS"
_STREAMS = [0, 1, 2]


def run_job(job_file: str) -> NoReturn:
    """Run the job that `job_file` is named after, with this process's arguments."""
    become_driver(job_file)
    from sparkfcm.commands.cli import main

    sys.exit(main([Path(job_file).stem, *sys.argv[1:]]))


def become_driver(script: str) -> None:
    """Undo what spark-submit does to the import path and the streams of the script that it runs."""
    # Python puts the script's folder first, where jobs/inspect.py would hide the standard module.
    sys.path[:] = [folder for folder in sys.path if folder != str(Path(script).resolve().parent)]
    prefer_installed_pyspark()
    _borrow_streams()


@contextmanager
def lend_streams() -> Iterator[dict[str, str]]:
    """Offer this process's standard streams to a descendant that has the yielded variables."""
    # Not under TMPDIR: a socket's path must stay within about 100 bytes.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as server:
        address = f"{folder}/streams"
        server.bind(address)
        server.listen()
        threading.Thread(target=_send_streams, args=[server], daemon=True).start()
        yield {_SOCKET_VARIABLE: address}


def _send_streams(server: socket.socket) -> None:
    with suppress(OSError), server.accept()[0] as borrower:  # closed if no driver ever started
        socket.send_fds(borrower, [b"."], _STREAMS)


def _borrow_streams() -> None:
    address = os.environ.pop(_SOCKET_VARIABLE, None)
    if address is None:
        return
    with socket.socket(socket.AF_UNIX) as lender:
        lender.connect(address)
        _, borrowed, _, _ = socket.recv_fds(lender, 1, len(_STREAMS))
    for source, target in zip(borrowed, _STREAMS, strict=True):
        os.dup2(source, target)
        os.close(source)
