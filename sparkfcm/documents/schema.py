"""The documents table: one row per document, partitioned by `batch`.

Spans are half-open. Character offsets count code points. Token indices count from the start of
the document.
"""

from typing import TypeVar

import pyarrow as pa

FORMAT_VERSION = 2
"""Version 1 lacks `facts` and `entity_id`, and its sentences were cut to fit its labels."""

OUTSIDE = "O"
"""The type of a mention that is known not to be an entity."""

ROOT = -1
"""The head of a token that has none."""

MAX_CHARACTERS = 10_000_000
MAX_MENTIONS_PER_SENTENCE = 1_000
MAX_TOKENS_PER_SENTENCE = 10_000

_SPAN = [
    ("start", pa.int32()),
    ("end", pa.int32()),
    ("token_start", pa.int32()),
    ("token_end", pa.int32()),
]

# Sentences are in order and cover every token once.
SENTENCE = pa.struct(_SPAN)

# Mentions are sorted by (start, end), ids are unique in their document, and `head` is a token of
# the mention. A mention has every token that it touches, and belongs to the sentence of its head.
MENTION = pa.struct(
    [
        ("id", pa.string()),
        *_SPAN,
        ("head", pa.int32()),
        ("type", pa.string()),
        ("subtype", pa.string()),
        ("level", pa.string()),
        ("entity_id", pa.string()),  # in a knowledge base, such as MeSH
    ]
)

# `subject` and `object` are mention ids. A null `label` lists a pair as having no relation.
RELATION = pa.struct(
    [
        ("subject", pa.string()),
        ("object", pa.string()),
        ("label", pa.string()),
        ("weight", pa.float32()),
    ]
)

# The document says so somewhere. Each end is an `entity_id`, or else a name.
FACT = pa.struct([("subject", pa.string()), ("relation", pa.string()), ("object", pa.string())])

DOCUMENTS = pa.schema(
    [
        ("doc_id", pa.string()),
        ("text", pa.string()),
        ("domain", pa.string()),
        ("metadata", pa.map_(pa.string(), pa.string())),
        ("source", pa.string()),
        # Token layers: one value per token, or null as a whole where the layer is missing.
        ("token_starts", pa.list_(pa.int32())),
        ("token_ends", pa.list_(pa.int32())),
        ("words", pa.list_(pa.string())),
        ("lemmas", pa.list_(pa.string())),
        ("pos", pa.list_(pa.string())),  # Universal POS tags
        ("heads", pa.list_(pa.int32())),  # a token of the same sentence, or ROOT
        ("deps", pa.list_(pa.string())),
        ("ner", pa.list_(pa.string())),  # IOB2
        ("tags", pa.map_(pa.string(), pa.list_(pa.string()))),  # such as xpos and chunk
        ("sentences", pa.list_(SENTENCE)),
        ("mentions", pa.list_(MENTION)),  # null: not known
        ("relations", pa.list_(RELATION)),  # null: unlabelled
        # Provenance.
        ("labelled_pairs", pa.string()),  # "all", "listed", or null if unlabelled
        ("annotator", pa.string()),
        ("parse_scheme", pa.string()),
        ("format_version", pa.int32()),
        ("facts", pa.list_(FACT)),  # null: not known; empty: it states none
    ]
)

Rows = TypeVar("Rows", pa.Table, pa.RecordBatch)


def widened(documents: Rows) -> Rows:
    """Stored documents, with nulls for what format 1 lacks."""
    names, mentions, facts = documents.schema.names, *map(DOCUMENTS.field, ("mentions", "facts"))
    if "mentions" in names:
        listed = documents["mentions"].cast(mentions.type)
        documents = documents.set_column(names.index("mentions"), mentions, listed)
    if "facts" not in names:
        documents = documents.append_column(facts, pa.nulls(len(documents), facts.type))
    return documents
