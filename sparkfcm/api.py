"""The jobs' work in this process, with no Spark or JVM. `docs/python.md` describes each call."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.extraction.extractor import Setup
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.formats.local import read_files
from sparkfcm.formats.options import IngestOptions
from sparkfcm.installed import DEFAULT_PIPELINE
from sparkfcm.models import publishing
from sparkfcm.models.model import MODEL_CLASSES, EntityModel, StoredModel, by_kind
from sparkfcm.models.summary import training_summary
from sparkfcm.primitives.local_files import LocalPath, os_lock
from sparkfcm.serving.calls import flags_as_keywords
from sparkfcm.serving.predictor import Documents, Predictor, documents_table
from sparkfcm.settings import EXTRACTOR, RELATIONS, TrainingOptions

PathLike = str | Path


@flags_as_keywords()
def read(inputs: PathLike | Iterable[PathLike], format: str, **options: Any) -> pa.Table:
    """The documents that `ingest` would make of local files, folders or globs."""
    paths = [inputs] if isinstance(inputs, PathLike) else inputs
    return read_files(map(_local, paths), IngestOptions.of(format=format, **options))


@flags_as_keywords()
def train(
    documents: Documents,
    output: PathLike,
    *,
    kind: str = EXTRACTOR,
    dev: Documents | None = None,
    unlabelled: Documents | None = None,
    entities: PathLike | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Train, store the model in the folder `output`, and return what `train --json` prints."""
    from sparkfcm.training.local import train_locally
    from sparkfcm.training.request import Request

    if kind not in MODEL_CLASSES:
        raise UsageError(f"kind={kind!r}: use one of {', '.join(MODEL_CLASSES)}")
    if unknown := settings.keys() - (known := TrainingOptions.offered(kind)):
        raise UsageError(f"kind={kind!r} has no setting {min(unknown)!r}; use {', '.join(known)}")
    if entities and kind != RELATIONS:
        raise UsageError(f"--entities goes with a relation model, not with kind={kind!r}")
    if unlabelled is not None and kind != EXTRACTOR:
        raise UsageError(f"--unlabelled goes with an extractor, not with kind={kind!r}")
    options = TrainingOptions.of(kind=kind, **settings)
    request = Request.of(options, _entity_model(entities), distils=unlabelled is not None)
    publishing.check_output(root := LocalPath(_local(output)), kind)
    reading = IngestOptions(parse=kind != EXTRACTOR)
    table = documents_table(documents, reading)
    dev, unlabelled = (
        None if d is None else documents_table(d, reading) for d in (dev, unlabelled)
    )
    with tempfile.TemporaryDirectory(prefix="sparkfcm-") as scratch:
        model = train_locally(request, table, Path(scratch, kind), dev=dev, unlabelled=unlabelled)
        publishing.publish(Path(scratch, kind), root, os_lock)
    return training_summary(model.manifest)


@flags_as_keywords()
def evaluate(
    model: PathLike, documents: Documents, *, entities: PathLike | None = None, **options: Any
) -> dict[str, Any]:
    """Score a model on labelled documents, and return what `evaluate --json` prints."""
    from sparkfcm.evaluation.evaluator import Evaluator

    models = StoredModel.load(_local(model)), _entity_model(entities)
    evaluator = Evaluator(*models, ExtractOptions.of(**options))
    table = documents_table(documents, IngestOptions(**evaluator.annotation))
    return evaluator.summarize(evaluator.count(table.to_batches(4_096)))


@flags_as_keywords()
def load(
    path: PathLike,
    entities: PathLike | None = None,
    *,
    annotator: str = DEFAULT_PIPELINE,
    **options: Any,
) -> Predictor:
    """Open a model folder of any kind. `entities` finds a relation model's mentions."""
    models = by_kind(StoredModel.load(_local(path)), _entity_model(entities))
    return Predictor(Setup(*models, ExtractOptions.of(**options)), annotator)


def _entity_model(path: PathLike | None) -> EntityModel | None:
    return EntityModel.load(_local(path)) if path else None


def _local(path: PathLike) -> Path:
    if "://" in str(path) or not path:
        raise SparkfcmError(f"{path!r} is not a local path; only the jobs and Spark take URIs")
    return Path(path).expanduser()
