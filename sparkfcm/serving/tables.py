"""One output table at a time, for callers that have no `rejected` table to look in."""

from collections import Counter
from collections.abc import Iterator

import pyarrow as pa

from sparkfcm.errors import DocumentError
from sparkfcm.extraction import schema
from sparkfcm.extraction.extractor import Extractor, Predictions
from sparkfcm.extraction.rows import entity_rows, rejected_rows, relation_rows
from sparkfcm.settings import ENTITIES, RELATIONS

SCHEMAS = {RELATIONS: schema.RELATIONS, ENTITIES: schema.ENTITIES}


def predict_all(
    extractor: Extractor, documents: pa.RecordBatch, counts: Counter[str]
) -> Predictions:
    """An unusable document raises, so that none goes missing unseen.

    `counts` is shared by the batches of one call or task, so that the guards judge them together.
    """
    predictions = extractor.predict(documents, counts)
    if predictions.rejected:
        raise DocumentError(**rejected_rows(*predictions.rejected[0])[:1].to_pylist()[0])
    return predictions


def rows_of(
    table: str, extractor: Extractor, documents: pa.RecordBatch, counts: Counter[str]
) -> Iterator[pa.RecordBatch]:
    """Yield the rows of `table`, and do no work for the other."""
    predictions = predict_all(extractor, documents, counts)
    corpus = predictions.corpus
    if table == ENTITIES:
        yield entity_rows(corpus, predictions.entities, extractor.entity_model)
    elif model := extractor.relation_model:
        for block in predictions.relations:
            yield relation_rows(corpus, predictions.arguments, block, model)
