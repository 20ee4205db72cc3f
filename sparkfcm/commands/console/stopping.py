"""How a job ends on SIGINT or SIGTERM: one line, a moment to tidy up, the signal's status."""

import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress

STOPPED = {128 + signal.SIGINT: "interrupted", 128 + signal.SIGTERM: "terminated"}
"""What to say for each exit status."""

_SECONDS_TO_TIDY_UP = 10
_ERASE_BAR_AND_SHOW_CURSOR = "\r\x1b[2K\x1b[?25h"


def stoppable(action: Callable[[], int], *, quietly: bool = False) -> int:
    """Run `action` as the whole of this process's work, and return the status to exit with."""
    stopped_with, finished = None, False

    def stop(number: int, _frame: object) -> None:
        nonlocal stopped_with
        if stopped_with or finished:  # one signal often comes twice, from the group and a parent
            return
        stopped_with = 128 + number
        _say_last("" if quietly else stop_line(stopped_with))
        deadline = threading.Timer(_SECONDS_TO_TIDY_UP, os._exit, [stopped_with])
        deadline.daemon = True
        deadline.start()
        raise KeyboardInterrupt

    try:
        for status in STOPPED:
            signal.signal(status - 128, stop)
        status = action()
        finished = True
    except BaseException:  # Tidying up fails in many ways if the JVM got the signal too.
        if not stopped_with:
            raise
    return stopped_with or status


def stop_line(status: int) -> str:
    return f"sparkfcm: {STOPPED[status]}\n"


def discard(stream: int) -> None:
    """From now on, drop whatever is written to this file descriptor."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream)


def _say_last(line: str) -> None:
    """Py4J, the JVM and their threads would each go on to report the broken connection."""
    stderr = os.dup(2)
    discard(2)
    with suppress(OSError), open(stderr, "w") as stream:
        stream.write((_ERASE_BAR_AND_SHOW_CURSOR if stream.isatty() else "") + line)
