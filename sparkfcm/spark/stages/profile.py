"""The stage behind `inspect DOCS`: each task counts its documents, and the driver adds up."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame

from sparkfcm.evaluation.profile import COLUMNS, Profile, count_batch
from sparkfcm.spark.failures import explained
from sparkfcm.spark.io.models import locate, ship
from sparkfcm.vectors.table import read_vectors


def profile_frame(documents: DataFrame, vectors: Path) -> Profile:
    count = partial(_count, ship(documents.sparkSession, vectors))
    counts = documents.select(*COLUMNS).mapInArrow(count, "section string, name string, n long")
    with explained():
        totals = counts.groupBy("section", "name").sum("n").collect()
    return Counter({(section, name): n for section, name, n in totals})


def _count(shipped: str, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    vectors = read_vectors(locate(shipped))
    for batch in batches:
        profile = count_batch(batch, vectors)
        rows = [
            {"section": section, "name": name, "n": n} for (section, name), n in profile.items()
        ]
        yield pa.RecordBatch.from_pylist(rows)
