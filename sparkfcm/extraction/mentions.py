"""Which mentions a corpus has for extraction: the given, the found, and their classes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.corpus import Corpus, Mentions, ner_types
from sparkfcm.errors import SparkfcmError
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.extraction.tagger import Tagger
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


def gather_mentions(corpus: Corpus, tagger: Tagger | None, *, from_ner: bool = False) -> Entities:
    """Keep the given mentions, and find some in the documents that list none."""
    lacking = booleans(corpus.batch["mentions"].is_null())
    mentions = corpus.given_mentions
    if lacking.any() and from_ner:
        mentions = mentions.joined(ner_mentions(corpus, lacking))
    elif lacking.any() and tagger is None:
        doc_id = corpus.batch["doc_id"][int(np.argmax(lacking))].as_py()
        raise SparkfcmError(
            f"document {doc_id!r} lists no mentions. Give an entity model to find them "
            "(--entities MODEL), or take them from the NER layer (--mentions ner)."
        )
    if tagger is None:
        unknown = pa.nulls(len(mentions), pa.string()), pa.nulls(len(mentions), pa.float64())
        return Entities(mentions, mentions.types, *unknown)

    given_types = mentions.types
    classes, probabilities = tagger.describe(tagger.classify(corpus, mentions.spans))
    mentions = replace(mentions, types=pc.coalesce(given_types, classes))
    if lacking.any() and not from_ner:
        found, top = tagger.find(corpus, lacking)
        mentions = mentions.joined(found)
        given_types = pa.concat_arrays([given_types, pa.nulls(len(found), pa.string())])
        classes = pa.concat_arrays([classes, found.types])
        probabilities = np.append(probabilities, top.probability)
    return Entities(mentions, given_types, classes, pa.array(probabilities))


def ner_mentions(corpus: Corpus, searched: np.ndarray) -> Mentions:
    """The spans of the NER layer, in the documents marked in `searched`."""
    kind = np.append(corpus.tokens.ner * searched[corpus.words.document], 0)
    tags = corpus.batch["ner"].flatten()
    goes_on = np.append(booleans(pc.starts_with(tags, "I")), False)
    goes_on[1:] &= kind[1:] == kind[:-1]
    goes_on[corpus.sentence_bounds] = False
    start = np.flatnonzero((kind != 0) & ~goes_on).astype(np.int32)
    end = np.flatnonzero((kind[:-1] != 0) & ~goes_on[1:]).astype(np.int32) + 1
    return corpus.new_mentions(corpus.new_spans(start, end), ner_types(tags.take(start)))
