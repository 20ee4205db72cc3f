"""Sets a model's predictions on a batch beside the gold labels."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import DocumentBatch, Mentions
from sparkfcm.evaluation.counts import (
    NOTE,
    Candidates,
    Counts,
    Gold,
    count_outcomes,
    distinct_gold,
    judge,
)
from sparkfcm.evaluation.mistakes import Block, Comparison
from sparkfcm.extraction.extractor import Predictions
from sparkfcm.extraction.mention_detector import MentionDetector
from sparkfcm.extraction.relation_scorer import ModelScores
from sparkfcm.extraction.relations import RelationPredictor
from sparkfcm.features.gold import GoldRelations, entity_labels, mention_keys
from sparkfcm.features.list_items import find_list_items, in_different_items
from sparkfcm.features.spans import in_blocks
from sparkfcm.models.probabilities import TopLabels, join_top_labels
from sparkfcm.primitives.lists import booleans, unpack


def without_labels(documents: pa.RecordBatch, column: str) -> pa.RecordBatch:
    unknown = pa.nulls(len(documents), documents[column].type)
    return documents.drop_columns(column).append_column(column, unknown)


def compare_relations(
    docs: DocumentBatch, predictions: Predictions, predictor: RelationPredictor
) -> tuple[Counts, Comparison]:
    """`docs` has the labels, and `predictions` are of the same documents without them."""
    mentions, classes = predictions.arguments, predictor.model.classes
    relations = GoldRelations(docs, mentions)
    candidates = _labelled_pairs(docs, predictions, predictor, relations)

    # Repeats are judged on the gold mentions, so that every setting has the same gold relations.
    as_given = GoldRelations(docs, docs.given_mentions)
    kept = distinct_gold(as_given.keys, as_given.labels, classes)
    document = relations.document[kept]
    domains = docs.batch["domain"].take(document)
    gold = Gold.of(relations.keys[kept], domains, relations.labels.take(kept), classes)
    counts = count_outcomes(candidates, gold, judge(candidates, gold), classes)

    lost, missing = ~np.isin(gold.keys, candidates.keys), gold.keys < 0
    in_list = np.zeros(len(kept), np.bool_)
    items = find_list_items(docs.tokens, mentions)
    in_list[~missing] = in_different_items(items, *unpack(gold.keys[~missing]))
    subject, object_ = as_given.subject[kept], as_given.object[kept]
    sentence, window = docs.given_mentions.sentence, predictor.model.recipe.window or 0
    causes = {
        "self-relations": subject == object_,
        "across sentences": abs(sentence[subject] - sentence[object_]) > window,
        "missing a mention": missing & ~predictions.crowded[document],
        "across list items": in_list,
    }
    counts.update(count_causes(lost, causes))
    return counts, Comparison(candidates, gold, rescorer(predictions, predictor))


def count_causes(lost: np.ndarray, causes: Mapping[str, np.ndarray]) -> Counts:
    """Put each gold label that no candidate reaches down to the first cause that applies."""
    counts = Counts()
    for cause, applies in {**causes, "beyond a limit": lost}.items():
        counts[NOTE, cause] = int((lost & applies).sum())
        lost = lost & ~applies
    return counts


def rescorer(
    predictions: Predictions, predictor: RelationPredictor
) -> Callable[[np.ndarray], Iterator[Block]]:
    """For `Comparison.rescore`."""
    docs, mentions = predictions.docs, predictions.arguments

    def rescore(keys: np.ndarray) -> Iterator[Block]:
        involved = np.isin(np.arange(len(mentions)), unpack(keys)[0])
        items = find_list_items(docs.tokens, mentions)
        for pairs, scores in predictor.score(docs, mentions, items, involved):
            yield pairs.keys(), (pairs.first, pairs.second), scores

    return rescore


def _labelled_pairs(
    docs: DocumentBatch, predictions: Predictions, predictor: RelationPredictor, gold: GoldRelations
) -> Candidates:
    mentions = predictions.arguments
    keys, marks, tops = [np.zeros(0, np.int64)], [np.zeros((2, 0), np.bool_)], []
    for block in predictions.relations:
        pairs = block.pairs
        known = booleans(gold.labels_of(pairs.first_mention, pairs.second_mention).is_valid())
        output, eligible = both = np.zeros((2, len(known)), np.bool_)
        output[block.chosen], eligible[predictor.eligible(mentions, block)] = True, True
        keys.append(pairs.keys(known))
        marks.append(both[:, known])
        tops.append(block.scores.top.take(known))
    key = np.concatenate(keys)
    domains = docs.batch["domain"].take(docs.document_of(mentions)[unpack(key)[0]])
    return Candidates(key, domains, join_top_labels(tops), *np.hstack(marks))


def compare_entities(
    docs: DocumentBatch,
    detector: MentionDetector,
    given: Mentions,
    mentions: Mentions,
    top: TopLabels,
    output: np.ndarray,
) -> tuple[Counts, Comparison]:
    """Judge the labels of `mentions` by the types of the `given` ones."""

    def locate(some: Mentions) -> tuple[np.ndarray, pa.Array]:
        return mention_keys(docs, some), docs.batch["domain"].take(docs.document_of(some))

    labels, classes = entity_labels(given), detector.model.classes
    kept = distinct_gold(mention_keys(docs, given), labels, classes)
    entities = given.take(kept)
    gold = Gold.of(*locate(entities), labels.take(kept), classes)
    candidates = Candidates(*locate(mentions), top, output)
    lost = np.flatnonzero(np.isin(gold.keys, candidates.keys, invert=True))
    counts = count_outcomes(candidates, gold, judge(candidates, gold), classes)
    counts[NOTE, "missing a mention"] = len(lost)

    # The entities that were no candidates are the worst misses, so they are explained too.
    unfound = entities.take(lost[np.unique(gold.keys[lost], return_index=True)[1]])
    blocks = (detector.score(docs, block).top for block in in_blocks(unfound.spans))
    mentions, output = mentions.joined(unfound), np.append(output, np.zeros(len(unfound), np.bool_))
    everything = Candidates(*locate(mentions), join_top_labels([top, *blocks]), output)

    def rescore(keys: np.ndarray) -> Iterator[Block]:
        chosen = np.flatnonzero(np.isin(everything.keys, keys))
        spans = mentions.spans.take(chosen)
        scores = ModelScores(detector.model, detector.score(docs, spans))
        yield everything.keys[chosen], [spans], scores

    return counts, Comparison(everything, gold, rescore)
