"""One output table at a time, for callers that have no `rejected` table to look in."""

from collections import Counter
from collections.abc import Iterator

import pyarrow as pa

from sparkfcm.errors import DocumentError
from sparkfcm.extraction import schema
from sparkfcm.extraction.extractor import Extractor
from sparkfcm.models.recipe import ENTITIES, RELATIONS

SCHEMAS = {RELATIONS: schema.RELATIONS, ENTITIES: schema.ENTITIES}


def rows_of(
    table: str, extractor: Extractor, documents: pa.RecordBatch, counts: Counter[str]
) -> Iterator[pa.RecordBatch]:
    """Yield the rows of `table`. An unusable document raises, so that none goes missing unseen.

    `counts` is shared by the batches of one call or task, so that the guards judge them together.
    """
    for name, rows in extractor.extract(documents, counts):
        if name == "rejected":
            raise DocumentError(**rows[:1].to_pylist()[0])
        if name == table:
            yield rows
