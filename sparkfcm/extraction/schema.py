"""The rows that extraction emits. Stored, each table is also partitioned by `batch`.

Spans are half-open, and count code points from the start of the document.
"""

import pyarrow as pa

FORMAT_VERSION = 2

_METADATA = pa.map_(pa.string(), pa.string())

RELATIONS = pa.schema(
    [
        ("doc_id", pa.string()),
        ("sentence_index", pa.int32()),
        ("relation", pa.string()),
        ("probability", pa.float64()),
        ("subject_id", pa.string()),
        ("subject_text", pa.string()),
        ("subject_type", pa.string()),
        ("subject_start", pa.int32()),
        ("subject_end", pa.int32()),
        ("object_id", pa.string()),
        ("object_text", pa.string()),
        ("object_type", pa.string()),
        ("object_start", pa.int32()),
        ("object_end", pa.int32()),
        ("symmetric", pa.bool_()),
        ("evidence_word", pa.string()),
        ("sentence_text", pa.string()),
        ("model_id", pa.string()),
        ("metadata", _METADATA),
    ]
)

ENTITIES = pa.schema(
    [
        ("doc_id", pa.string()),
        ("sentence_index", pa.int32()),
        ("mention_id", pa.string()),
        ("mention_text", pa.string()),
        ("mention_start", pa.int32()),
        ("mention_end", pa.int32()),
        ("given_type", pa.string()),
        ("entity_class", pa.string()),
        ("probability", pa.float64()),
        ("model_id", pa.string()),
        ("metadata", _METADATA),
    ]
)

VERSIONS = pa.schema([("doc_id", pa.string())])
"""Every document that a batch read, whatever it yielded. Format 1 lacked this table."""

REJECTED = pa.schema([("doc_id", pa.string()), ("source", pa.string()), ("reason", pa.string())])
