"""What the labelled documents have, which decides a model's templates and goes in its manifest."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.batch import LAYERS
from sparkfcm.models.recipe import label_column


class CorpusStats(NamedTuple):
    documents: int
    examples: int  # roughly
    layers: list[str]  # those that all of them have
    parse_schemes: list[str]
    labelled_pairs: list[str]
    dependency_labels: dict[str, int] = {}  # noqa: RUF012  tokens by label
    annotators: list[str] = []  # noqa: RUF012


def labelled(documents: pa.Table, kind: str) -> pa.Table:
    return documents.filter(documents[label_column(kind)].is_valid())


def table_stats(documents: pa.Table, kind: str) -> CorpusStats:
    documents = labelled(documents, kind)
    layers = [name for name in LAYERS if not documents[name].null_count]
    schemes, pairs, annotators = (
        documents[name].drop_null().unique().to_pylist()
        for name in ("parse_scheme", "labelled_pairs", "annotator")
    )
    deps = pc.list_flatten(documents["deps"]).value_counts().to_pylist() if "deps" in layers else []
    labels = {row["values"]: row["counts"] for row in deps}
    return CorpusStats(len(documents), len(documents), layers, schemes, pairs, labels, annotators)
