"""How a file of `jobs/` starts its job under spark-submit.

spark-submit merges the Python driver's standard error into its standard output. To keep results
and progress apart, the launcher lends the driver its own streams over a private Unix socket.
The connection then stays open: the launcher uses it to stop the driver, which never outlives it.
"""

import os
import signal
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from sparkfcm.commands.console.stopping import stoppable
from sparkfcm.spark.import_path import prefer_installed_pyspark

_SOCKET_VARIABLE = "SPARKFCM_STREAMS"
_STREAMS = [0, 1, 2]


def run_job(job_file: str) -> NoReturn:
    """Run the job that `job_file` is named after, with this process's arguments."""

    def run() -> int:
        become_driver(job_file)
        from sparkfcm.commands.cli import main

        return main([Path(job_file).stem, *sys.argv[1:]])

    sys.exit(stoppable(run, quietly=_SOCKET_VARIABLE in os.environ))  # the launcher speaks for it


def become_driver(script: str) -> None:
    """Undo what spark-submit does to the import path and the streams of the script that it runs."""
    # Python puts the script's folder first, where jobs/inspect.py would hide the standard module.
    sys.path[:] = [folder for folder in sys.path if folder != str(Path(script).resolve().parent)]
    prefer_installed_pyspark()
    _borrow_streams()


class DriverLine:
    """The launcher's end of the connection, for the descendant that has `variables`."""

    def __init__(self) -> None:
        # Not under TMPDIR: a socket's path must stay within about 100 bytes.
        self._folder = tempfile.TemporaryDirectory(prefix="sparkfcm-", dir="/tmp")
        self._server = socket.socket(socket.AF_UNIX)
        self._driver: socket.socket | None = None
        address = f"{self._folder.name}/streams"
        self.variables = {_SOCKET_VARIABLE: address}
        self._server.bind(address)
        self._server.listen()
        threading.Thread(target=self._lend_streams, daemon=True).start()

    def ask_to_stop(self) -> bool:
        """False if no driver is there to hear it."""
        with suppress(OSError):
            return self._driver is not None and self._driver.send(b".") > 0
        return False

    def wait(self) -> bool:
        """Wait for the driver's end. False if none ever started."""
        if self._driver is None:
            return False
        with suppress(OSError):
            self._driver.recv(1)
        return True

    def close(self) -> None:
        self._server.close()
        self._folder.cleanup()

    def _lend_streams(self) -> None:
        with suppress(OSError):  # closed if no driver ever started
            driver, _ = self._server.accept()
            socket.send_fds(driver, [b"."], _STREAMS)
            self._driver = driver
            self.close()  # now, so that a kill leaves nothing behind


def _borrow_streams() -> None:
    address = os.environ.pop(_SOCKET_VARIABLE, None)
    if address is None:
        return
    launcher = socket.socket(socket.AF_UNIX)
    launcher.connect(address)  # fails if it was killed while the JVM started
    _, borrowed, _, _ = socket.recv_fds(launcher, 1, len(_STREAMS))
    for source, target in zip(borrowed, _STREAMS, strict=True):
        os.dup2(source, target)
        os.close(source)
    threading.Thread(target=_follow, args=[launcher], daemon=True).start()


def _follow(launcher: socket.socket) -> None:
    """Stop when the launcher asks, and die when it does. spark-submit's JVM ends with us."""
    with suppress(OSError):
        while launcher.recv(1):
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    os._exit(128 + signal.SIGKILL)
