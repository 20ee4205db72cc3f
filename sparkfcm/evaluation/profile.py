"""What a set of documents offers to training, as counts that add."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.batch import DocumentBatch, columns_for
from sparkfcm.documents.schema import OUTSIDE
from sparkfcm.documents.validation import accept
from sparkfcm.features.gold import LABEL_COLUMNS, GoldRelations, only_listed_pairs
from sparkfcm.primitives.lists import booleans
from sparkfcm.vectors.table import Vectors

COLUMNS = (*columns_for((), offsets=False), *LABEL_COLUMNS, "parse_scheme")
"""What `count_batch` reads of the documents table."""

Profile = Counter[tuple[str, str]]
"""Counts by section and name."""

_UNKNOWN_WORDS_KEPT = 200  # of each batch, so the commonest of all are counted about right
_UNKNOWN_WORDS_SHOWN = 10
_SECTIONS = ("unreachable", "types", "labels", "domains", "parse_schemes")
_TOTALS = ("documents", "sentences", "tokens", "mentions", "relations", "pairs", "labelled_pairs")


def count_batch(batch: pa.RecordBatch, vectors: Vectors) -> Profile:
    docs = accept(batch, ())
    mentions = docs.given_mentions
    unknown = docs.words.values.filter(vectors.rows_of(docs.tokens.word) == 0)
    totals = {
        "documents": len(docs),
        "sentences": len(docs.sentences.values),
        "tokens": len(docs.words.values),
        "mentions": len(mentions),
        "documents_with_mentions": len(docs) - batch["mentions"].null_count,
        "documents_with_relations": len(docs) - batch["relations"].null_count,
        "tokens_without_vector": len(unknown),
    }
    profile = Counter({("totals", name): count for name, count in totals.items()})
    profile += _tally("types", mentions.types) + _tally("domains", batch["domain"])
    profile += _tally("parse_schemes", batch["parse_scheme"])
    profile.update(dict(_tally("unknown_words", unknown).most_common(_UNKNOWN_WORDS_KEPT)))
    return profile + _count_pairs(docs)


def summarize_profile(profile: Profile) -> dict[str, Any]:
    def section(wanted: str, most: int | None = None) -> dict[str, int]:
        entries = [(name, count) for (kind, name), count in profile.items() if kind == wanted]
        return dict(sorted(entries, key=lambda entry: (-entry[1], entry[0]))[:most])

    totals = Counter(section("totals"))

    def share(part: str, whole: str) -> float | None:
        return totals[part] / totals[whole] if totals[whole] else None

    return {
        **{name: totals[name] for name in _TOTALS},
        "documents_with_mentions": totals["documents_with_mentions"],
        "documents_with_relations": totals["documents_with_relations"],
        "pairs_per_sentence": share("pairs", "sentences"),
        "positive_share": share("positive_pairs", "labelled_pairs"),
        "without_vector_share": share("tokens_without_vector", "tokens"),
        "commonest_without_vector": list(section("unknown_words", _UNKNOWN_WORDS_SHOWN)),
        **{name: section(name) for name in _SECTIONS},
    }


def _count_pairs(docs: DocumentBatch) -> Profile:
    mentions, batch = docs.given_mentions, docs.batch
    outside = booleans(pc.equal(mentions.types, OUTSIDE))
    crowd = np.bincount(mentions.sentence[~outside], minlength=len(docs.sentences.values))
    pairs = crowd * (crowd - 1) // 2
    gold = GoldRelations(docs, mentions)
    labels = gold.labels.field("label")
    related = booleans(labels.is_valid())
    causes = {
        "across sentences": mentions.sentence[gold.subject] != mentions.sentence[gold.object],
        "from a mention to itself": gold.subject == gold.object,
        f"with a mention of type {OUTSIDE}": outside[gold.subject] | outside[gold.object],
    }
    profile = _tally("labels", labels)
    reached = np.ones(len(labels), np.bool_)
    for cause, applies in causes.items():
        profile["unreachable", cause] = int((related & reached & applies).sum())
        reached &= ~applies
    only_listed, exhaustive = only_listed_pairs(batch), gold.all_pairs_labelled
    listed = np.unique(gold.keys[reached & only_listed[gold.document]])
    totals = {
        "relations": related.sum(),
        "pairs": pairs.sum(),
        "labelled_pairs": pairs[exhaustive[docs.sentences.document]].sum() + len(listed),
        "positive_pairs": len(np.unique(gold.keys[reached & related])),
    }
    return profile + Counter({("totals", name): int(count) for name, count in totals.items()})


def _tally(section: str, values: pa.Array) -> Profile:
    counted = values.drop_null().value_counts().to_pylist()
    return Counter({(section, entry["values"]): entry["counts"] for entry in counted})
