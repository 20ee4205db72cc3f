"""Stores a report at any URI, in place of nothing but an earlier report."""

from pyspark.sql import SparkSession

from sparkfcm.errors import SparkfcmError
from sparkfcm.evaluation.report import SIGNATURE
from sparkfcm.spark.failures import explained
from sparkfcm.spark.storage import Location

_LARGEST_REPORT = 64 * 2**20


def check_report_output(spark: SparkSession, where: str) -> Location:
    """Call it before evaluating, too."""
    with explained():
        file = Location.of(spark, where)
        if file.exists() and not _is_report(file):
            raise SparkfcmError(
                f"{file} exists and is not a sparkfcm report, so it will not be replaced. "
                "Give --report the name of a new file."
            )
        return file


def publish_report(spark: SparkSession, page: str, where: str) -> Location:
    file = check_report_output(spark, where)
    with explained():
        file.write_whole(page.encode(errors="replace"))
    return file


def _is_report(file: Location) -> bool:
    readable = not file.is_folder() and file.size() <= _LARGEST_REPORT
    return readable and file.read_bytes().startswith(SIGNATURE.encode())
