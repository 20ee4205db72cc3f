"""Which mentions a batch has for extraction: the given, the found, and their classes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.batch import DocumentBatch, Mentions, ner_types
from sparkfcm.errors import SparkfcmError
from sparkfcm.extraction.mention_detector import MentionDetector
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.primitives.lists import booleans


def rename_types(types: pa.Array, options: ExtractOptions) -> pa.Array:
    if not options.type_map:
        return types
    old, new = map(pa.array, zip(*options.type_map, strict=True))
    return pc.coalesce(new.take(pc.index_in(types, old)), types)


class Entities(NamedTuple):
    """`mentions.types` are the types that pairs go by: the given type, else the class."""

    mentions: Mentions
    given_types: pa.Array
    classes: pa.Array
    probabilities: pa.Array

    def take(self, chosen: np.ndarray) -> "Entities":
        return Entities._make(field.take(chosen) for field in self)


def gather_mentions(
    docs: DocumentBatch,
    detector: MentionDetector | None,
    *,
    from_ner: bool = False,
    floor: float | None = None,
) -> Entities:
    """Keep the given mentions, and find some, down to `floor`, in the documents that list none."""
    lacking = booleans(docs.batch["mentions"].is_null())
    mentions = docs.given_mentions
    if lacking.any() and from_ner:
        mentions = mentions.joined(ner_mentions(docs, lacking))
    elif lacking.any() and detector is None:
        doc_id = docs.batch["doc_id"][int(np.argmax(lacking))].as_py()
        raise SparkfcmError(
            f"document {doc_id!r} lists no mentions. Give an entity model to find them "
            "(--entities MODEL), or take them from the NER layer (--mentions ner)."
        )
    if detector is None:
        unknown = pa.nulls(len(mentions), pa.string()), pa.nulls(len(mentions), pa.float64())
        return Entities(mentions, mentions.types, *unknown)

    given_types = mentions.types
    classes, probabilities = detector.describe(detector.classify(docs, mentions.spans))
    mentions = replace(mentions, types=pc.coalesce(given_types, classes))
    if lacking.any() and not from_ner:
        found, top = detector.find(docs, lacking, floor)
        mentions = mentions.joined(found)
        given_types = pa.concat_arrays([given_types, pa.nulls(len(found), pa.string())])
        classes = pa.concat_arrays([classes, found.types])
        probabilities = np.append(probabilities, top.probability)
    return Entities(mentions, given_types, classes, pa.array(probabilities))


def ner_mentions(docs: DocumentBatch, searched: np.ndarray) -> Mentions:
    """The spans of the NER layer, in the documents marked in `searched`."""
    kind = np.append(docs.tokens.ner * searched[docs.words.document], 0)
    tags = docs.batch["ner"].flatten()
    goes_on = np.append(booleans(pc.starts_with(tags, "I")), False)
    goes_on[1:] &= kind[1:] == kind[:-1]
    goes_on[docs.sentence_bounds] = False
    start = np.flatnonzero((kind != 0) & ~goes_on).astype(np.int32)
    end = np.flatnonzero((kind[:-1] != 0) & ~goes_on[1:]).astype(np.int32) + 1
    return docs.new_mentions(docs.new_spans(start, end), ner_types(tags.take(start)))
