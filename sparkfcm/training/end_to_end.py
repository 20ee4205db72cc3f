"""Runs a new extractor on its held-out text, to calibrate its rows and to say how good they are."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from sparkfcm.documents.batch import DocumentBatch
from sparkfcm.evaluation.calibration import best_threshold
from sparkfcm.evaluation.comparison import compare_relations, without_labels
from sparkfcm.evaluation.counts import distinct_gold, judge
from sparkfcm.extraction.extractor import Extractor, Predictions, Setup
from sparkfcm.extraction.joint import joint_probability
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.extraction.relations import RelationPredictor
from sparkfcm.features.examples import pairable
from sparkfcm.features.gold import MISSING, GoldRelations, match_mentions, only_listed_pairs
from sparkfcm.models.manifest import HeldOutScores, JointCalibration, Score
from sparkfcm.models.model import EndToEndModel
from sparkfcm.primitives.lists import booleans, join, unpack
from sparkfcm.tally import Tally
from sparkfcm.training.distributed.collective import Collective
from sparkfcm.training.examples.counts import add_counts
from sparkfcm.training.examples.split import HeldOutText

_UNCALIBRATED = JointCalibration(relation_power=1, mention_power=0, ceiling=1)
_PRIOR, _PRIOR_WEIGHT = np.array([1.0, 0.8, 1.0]), 4.0
"""What the fit is pulled toward, and how hard. It matters only for a handful of rows."""


class _Rows(NamedTuple):
    """One value for each held-out pair that would become a row if it were likely enough."""

    relation: np.ndarray  # its best label's probability, were its mentions true
    mentions: np.ndarray  # the product of its mentions' probabilities
    right: np.ndarray
    true_mentions: np.ndarray


def calibrate_and_score(
    model: EndToEndModel,
    documents: Iterable[tuple[DocumentBatch, bool]],
    held_out: HeldOutText,
    collective: Collective,
) -> tuple[HeldOutScores, JointCalibration | None, float]:
    """Returns the scores, and the calibration and threshold of rows if there are any to fit to.

    Those of a model with a teacher are the ones of `--accurate`.
    """
    extractor, tally = _extractor(model), Tally()
    counts = tally.counts
    rows = [_Rows(*np.zeros((4, 0)))]
    for docs, sentences in held_out.documents(documents):
        hidden = without_labels(docs.batch, "mentions")
        predictions = extractor.predict(hidden, tally, partial=True)
        counts["held-out sentences"] += int(sentences.sum())
        counts.update(_count_mentions(docs, predictions, sentences))
        if extractor.predictor:
            rows.append(_compare(docs, predictions, extractor.predictor, sentences, counts))

    counts = Counter(add_counts(counts, collective))
    scores = HeldOutScores(
        sentences=counts["held-out sentences"],
        reread_share=counts["reread"] / counts["sentences"] if counts["reread"] else None,
        no_vector_share=counts["no_vector"] / max(counts["words"], 1),
        mentions=Score(**{name: counts[f"mentions {name}"] for name in Score.model_fields}),
    )
    if not counts["relations"]:
        return scores, None, 0.0
    pairs = _Rows(*map(collective.allgather, join(rows)))
    joint = _fit(pairs)
    probability, right = joint_probability(joint, pairs.relation, pairs.mentions), pairs.right > 0
    threshold, _ = best_threshold(probability, right, counts["relations"])
    output = probability >= threshold
    score = Score(right=(right & output).sum(), output=output.sum(), gold=counts["relations"])
    return (
        scores.replace(
            relations=score,
            across_sentences=counts["across sentences"],
            missing_a_mention=counts["missing a mention"],
            with_a_wrong_mention=int((output & (pairs.true_mentions == 0)).sum()),
        ),
        joint,
        threshold,
    )


def _extractor(model: EndToEndModel) -> Extractor:
    """One that pairs doubtful mentions, and leaves the pairs' probabilities as they are."""
    manifest = model.manifest.relations
    if manifest is None or manifest.labelled_pairs != "all":
        return Extractor(Setup(None, model.entities))
    if teacher := manifest.teacher:
        model = model.replace_relations(teacher=teacher.replace(joint=_UNCALIBRATED))
    else:
        model = model.replace_relations(joint=_UNCALIBRATED)
    return Extractor(Setup(model.relations, model.entities, ExtractOptions(accurate=bool(teacher))))


def _count_mentions(
    docs: DocumentBatch, predictions: Predictions, scored: np.ndarray
) -> dict[str, int]:
    """Of the mentions that are sure by themselves, in the sentences marked in `scored`."""
    found, given = predictions.candidates.mentions, pairable(docs.given_mentions)
    found = found.take(np.flatnonzero(scored[found.sentence] & ~predictions.doubtful))
    matches = match_mentions(docs, found, given)
    matched = np.flatnonzero(matches != MISSING)
    right = pc.equal(found.types.take(matched), given.types.take(matches[matched]))
    gold = int(scored[given.sentence].sum())
    return {
        "mentions right": right.true_count,
        "mentions output": len(found),
        "mentions gold": gold,
    }


def _compare(
    docs: DocumentBatch,
    predictions: Predictions,
    predictor: RelationPredictor,
    scored: np.ndarray,
    counts: Counter[str],
) -> _Rows:
    """Judge the pairs of the sentences marked in `scored`, and count those sentences' relations."""
    complete = booleans(docs.batch["relations"].is_valid()) & ~only_listed_pairs(docs.batch)
    scored = scored & complete[docs.sentences.document]
    candidates, gold, _ = compare_relations(docs, predictions, predictor)[1]
    given, found = docs.given_mentions, predictions.arguments
    relations = GoldRelations(docs, given)
    kept = distinct_gold(relations.keys, relations.labels, predictor.model.classes)
    own, other = given.sentence[relations.subject[kept]], given.sentence[relations.object[kept]]
    far = abs(own - other) > (predictor.model.recipe.window or 0)
    counts["relations"] += int(scored[own].sum())
    counts["across sentences"] += int((scored[own] & far).sum())
    counts["missing a mention"] += int((scored[own] & ~far & (gold.keys < 0)).sum())

    first, second = unpack(candidates.keys)
    is_true = match_mentions(docs, found, given) != MISSING
    rows = (
        candidates.top.probability,
        found.confidence[first] * found.confidence[second],
        judge(candidates, gold).right,
        is_true[first] & is_true[second],
    )
    chosen = scored[found.sentence[first]] & candidates.eligible
    return _Rows(*(field[chosen].astype(float) for field in rows))


def _fit(rows: _Rows) -> JointCalibration:
    """By maximum likelihood."""
    from scipy.optimize import minimize

    def calibration(point: np.ndarray) -> JointCalibration:
        return JointCalibration(**dict(zip(JointCalibration.model_fields, point, strict=True)))

    def loss(point: np.ndarray) -> float:
        chance = joint_probability(calibration(point), rows.relation, rows.mentions)
        likelihood = np.where(rows.right > 0, chance, 1 - chance).clip(1e-4)
        return float(_PRIOR_WEIGHT * np.square(point - _PRIOR).sum() - np.log(likelihood).sum())

    return calibration(minimize(loss, _PRIOR, bounds=[(0.3, 3), (0.2, 3), (0.1, 1)]).x.round(3))
