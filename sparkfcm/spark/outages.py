"""Recognizes failures of the machine, which reach us wrapped in any kind of exception."""

import errno
import os
import re
import shutil
import traceback
from contextlib import suppress

from sparkfcm.errors import SparkfcmError

_NO_SPACE, _NO_QUOTA = os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT)
_FULL = rf"{_NO_SPACE}|{_NO_QUOTA}|\d+ requested and \d+ written"  # the last is NumPy's wording
_FULL_SCRATCH = "Free some for Spark's scratch files, or set SPARK_LOCAL_DIRS to a larger disk."

# An error from a write seldom names its file, but the frames of its trace show what was written.
_ADVICE_BY_FRAME = {
    r"in (cache_folder|write_vectors)$": (
        "Free some for the cache, or set SPARKFCM_CACHE to a larger disk."
    ),
    r"at org\.apache\.spark\.(shuffle|storage)\.\S*(Writer|OutputStream|Disk)": _FULL_SCRATCH,
    r"barrier/rank\.py|pyspark/\S*broadcast\.py": _FULL_SCRATCH,
    r"RawLocalFileSystem|sparkfcm/spark/io/storage\.py": "Free some on the disk of the output.",
}
_ADVICE = "Free some for the output and in the temporary folder (TMPDIR)."

_JVM_GONE = r"JAVA_GATEWAY_EXITED|Py4JNetworkError|in connect_to_java_server$"
_LEAST_SCRATCH = 2**20


def outage(error: BaseException) -> SparkfcmError | None:
    """One message, if `error` comes of a full disk or of the JVM's end."""
    report = "".join(traceback.format_exception(error))
    if full := re.search(_FULL, report):
        advice = (
            text for frame, text in _ADVICE_BY_FRAME.items() if re.search(frame, report, re.M)
        )
        cause = _NO_QUOTA if full[0] == _NO_QUOTA else _NO_SPACE
        otherwise = _FULL_SCRATCH if _full_scratch_folder() else _ADVICE
        return SparkfcmError(f"{cause}. {next(advice, otherwise)}")
    return lost_jvm() if re.search(_JVM_GONE, report, re.M) else None


def lost_jvm() -> SparkfcmError:
    """Spark ends its JVM, and says nothing to us, when it cannot make its scratch folder."""
    if folder := _full_scratch_folder():
        return SparkfcmError(f"No space left in {folder}. {_FULL_SCRATCH}")
    return SparkfcmError(
        "Spark's JVM ended unexpectedly. It may have been killed for its memory; "
        "--verbose shows its log."
    )


def _full_scratch_folder() -> str | None:
    for folder in os.environ.get("SPARK_LOCAL_DIRS", "/tmp").split(","):
        with suppress(OSError):
            if shutil.disk_usage(folder).free < _LEAST_SCRATCH:
                return folder
    return None
