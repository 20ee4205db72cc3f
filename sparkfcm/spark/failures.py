"""Finds the one message that a user needs inside a failure that passed through the JVM."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.spark.outages import outage

# A worker's traceback ends with the error's class and message; the JVM's own frames follow.
_RAISED = r"^({classes}): (.*?)\s*(?=^\tat |^Driver stacktrace:|^JVM stacktrace:|{chained}|\Z)"
_CHAINED = "^During handling of the above|^The above exception was"

_MISSING = "Check the path, and that the driver and every executor can reach it."
_FORBIDDEN = "Check the permissions of the user that runs the job."
_STORAGE_ADVICE = {
    "[PATH_NOT_FOUND]": _MISSING,
    "[FAILED_READ_FILE.FILE_NOT_EXIST]": "If its batch was being replaced, run this again.",
    "[FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER]": "The file is damaged: write its batch again.",
    "ChecksumException:": "The file is damaged: write its batch again.",
    "AccessControlException:": _FORBIDDEN,
    "AccessDeniedException:": _FORBIDDEN,
    "FileNotFoundException:": _MISSING,
    "InvalidInputException:": _MISSING,
    "ParentNotDirectoryException:": "A file stands where the path needs a folder.",
    "UnsupportedFileSystemException:": "Check the URI, or add its connector with --packages.",
    "[FAILED_READ_FILE.NO_HINT]": "Check that it is whole and not damaged.",
}


@contextmanager
def explained() -> Iterator[None]:
    """On the driver, raise an executor's `SparkfcmError`, or a storage failure, as one message.

    Any other failure passes unchanged, with its trace.
    """
    try:
        yield
    except (PySparkException, Py4JJavaError) as failure:
        report = str(failure)
        error = (
            _raised_in_worker(report)
            or outage(failure)
            or _storage_failure(report)
            or _missing_module(report)
        )
        if error is None:
            raise
        raise error from None


def _family(error: type[SparkfcmError]) -> Iterator[type[SparkfcmError]]:
    yield error
    for subclass in error.__subclasses__():
        yield from _family(subclass)


def _raised_in_worker(report: str) -> SparkfcmError | None:
    classes = {f"{kind.__module__}.{kind.__qualname__}": kind for kind in _family(SparkfcmError)}
    pattern = _RAISED.format(classes="|".join(map(re.escape, classes)), chained=_CHAINED)
    raised = re.findall(pattern, report, re.MULTILINE | re.DOTALL)
    if not raised:
        return None
    name, message = raised[-1]
    return UsageError(message) if issubclass(classes[name], UsageError) else SparkfcmError(message)


def _storage_failure(report: str) -> SparkfcmError | None:
    for sign, advice in _STORAGE_ADVICE.items():
        if found := re.search(rf"{re.escape(sign)} (.+?)(?:\. |\.?$)", report, re.MULTILINE):
            return SparkfcmError(f"{found[1]}. {advice}")
    return None


def _missing_module(report: str) -> SparkfcmError | None:
    found = re.search(r"^ModuleNotFoundError: (.+)$", report, re.MULTILINE)
    advice = "Give the executors our environment: `sparkfcm pack` makes it for --archives."
    return SparkfcmError(f"An executor's Python says: {found[1]}. {advice}") if found else None
