"""For callers in Python and SQL, who have no flags, and no `rejected` table to look in."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa

from sparkfcm.errors import DocumentError, SparkfcmError
from sparkfcm.extraction import rows
from sparkfcm.extraction.extractor import Extractor, Predictions
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.formats.options import IngestOptions
from sparkfcm.settings import ENTITIES, RELATIONS, TrainingOptions
from sparkfcm.tally import Tally

SCHEMAS = {RELATIONS: rows.RELATIONS, ENTITIES: rows.ENTITIES}

_KEYWORDS = {
    "--type-map OLD=NEW": 'type_map={"OLD": "NEW"}',
    "--type-map OLD=": 'type_map={"OLD": "O"}',
    "--mentions ner": "mentions_from_ner=True",
    "--mentions": "mentions_from_ner",
    "--allow": "allowed_types",
    "--column": "columns",
    "--no-ner": "ner=False",
    "--entities": "entities",
    "--dev": "dev",
} | {
    f"--{name.replace('_', '-')}": name + "=True" * (field.default is False)
    for settings in (IngestOptions, TrainingOptions, ExtractOptions)
    for name, field in settings.model_fields.items()
}
_FLAG = re.compile(rf"(?<![\w-])({'|'.join(_KEYWORDS)})(?: (?:MODEL|DOCS|PATH))?(?![\w-])")


@contextmanager
def flags_as_keywords(spell: Callable[[str], str] = str) -> Iterator[None]:
    """Messages name an option by its flag. In this context they name the keyword, as `spell`ed."""
    try:
        yield
    except SparkfcmError as error:
        message = _FLAG.sub(lambda flag: f"`{spell(_KEYWORDS[flag[1]])}`", error.args[0])
        error.args = message, *error.args[1:]
        raise


def require_columns(present: Collection[str], needed: Sequence[str]) -> None:
    if missing := [name for name in needed if name not in present]:
        raise SparkfcmError(
            f"these are not documents: they lack the columns {', '.join(missing)}. "
            "Give the output of `ingest`, `sparkfcm.read` or TextToDocuments."
        )


def predict_all(extractor: Extractor, documents: pa.RecordBatch, tally: Tally) -> Predictions:
    """An unusable document raises, so that none goes missing unseen.

    `tally` is shared by the batches of one call or task, so that the checks judge them together.
    """
    predictions = extractor.predict(documents, tally, rows_only=True)
    if predictions.rejected:
        raise DocumentError(**rows.rejected_rows(*predictions.rejected[0])[:1].to_pylist()[0])
    return predictions


def rows_of(
    table: str, extractor: Extractor, documents: pa.RecordBatch, tally: Tally
) -> Iterator[pa.RecordBatch]:
    """Yield the rows of `table`, and do no needless work for the other."""
    predictions = predict_all(extractor, documents, tally)
    docs = predictions.docs
    if table == ENTITIES:
        yield rows.entity_rows(docs, predictions.entities(), extractor.entity_model)
    elif model := extractor.relation_model:
        for block in predictions.relations:
            yield rows.relation_rows(docs, predictions.arguments, block, model)
