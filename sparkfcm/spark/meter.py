"""How far a stage's tasks have come, for `progress.watched`.

Spark tells the driver of a task's counts only when it ends, and often each core has one long task.
So tasks on the driver's host append to a file instead, as they go.
"""

import os
import tempfile
from array import array
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from pyspark import Accumulator
from pyspark.sql import SparkSession

from sparkfcm.progress import Status, watched

Batch = TypeVar("Batch", bound=Sized)


class Meter(NamedTuple):
    """Travels to the tasks. One that is retried counts twice, so never use it for a result."""

    file: Path
    elsewhere: "Accumulator[int]"

    def advance(self, amount: int) -> None:
        try:
            with open(os.open(self.file, os.O_WRONLY | os.O_APPEND), "wb") as file:
                array("q", [amount]).tofile(file)
        except OSError:
            self.elsewhere.add(amount)

    def counting(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Count each batch's rows once the caller is done with it."""
        for batch in batches:
            yield batch
            self.advance(len(batch))


@contextmanager
def metered(
    spark: SparkSession, title: str, total: int | None, unit: str = "documents"
) -> Iterator[Meter]:
    with tempfile.NamedTemporaryFile(prefix="sparkfcm-progress-") as file:
        meter = Meter(Path(file.name), spark.sparkContext.accumulator(0))

        def poll() -> Status:
            done = sum(array("q", meter.file.read_bytes())) + meter.elsewhere.value
            return Status(title, done, total and max(total, done), unit)

        with watched(poll):
            yield meter
