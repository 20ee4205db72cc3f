"""What each rank does with its examples: spool, survey, encode, train."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.errors import SparkfcmError
from sparkfcm.features.mention_types import MentionTypes
from sparkfcm.models.labels import Classes
from sparkfcm.models.probabilities import Calibration
from sparkfcm.models.recipe import RELATIONS, Recipe
from sparkfcm.training.collective import Arrays, Rank
from sparkfcm.training.encoding import Encoder, Expander, Vocabulary
from sparkfcm.training.learner import Learner
from sparkfcm.training.schedule import Schedule
from sparkfcm.training.shard import Shard, join_on_disk
from sparkfcm.training.split import choose_split
from sparkfcm.training.spool import Spool, regrouped
from sparkfcm.training.survey import Survey
from sparkfcm.vectors.table import Vectors

_BLOCK = 8_192

_AFTER_REFIT = 0.95
"""A refit's scores grow more than its accuracy does, by about this much in cross-validation."""


class Trained(NamedTuple):
    """A model's arrays and the manifest's facts. Every rank ends with the same."""

    arrays: dict[str, np.ndarray]
    facts: dict[str, Any]
    before_refit: Arrays


class Prepared(NamedTuple):
    classes: Classes
    vocabulary: Vocabulary
    shard: Shard
    survey: Survey


def prepare(
    examples: Iterable[pa.RecordBatch],
    recipe: Recipe,
    types: MentionTypes,
    vectors: Vectors,
    rank: Rank,
) -> Prepared:
    """Agree on classes and vocabulary with the other ranks, and encode this rank's examples."""
    expander = Expander(recipe.templates, types, vectors)
    survey, spool = Survey(recipe, expander, rank.collective), Spool(rank.scratch / "examples")
    # Blocks of one size make the result independent of how the input was batched.
    for batch in spool.keep(regrouped(_labelled(examples), _BLOCK)):
        survey.add(batch)
    classes = survey.classes()
    vocabulary = survey.vocabulary(len(classes), vectors.codes.shape[1])
    shard = join_on_disk(map(Encoder(expander, vocabulary, classes).encode, spool), rank.scratch)
    spool.discard()
    return Prepared(classes, vocabulary, shard, survey)


def train(
    examples: Iterable[pa.RecordBatch],
    recipe: Recipe,
    types: MentionTypes,
    vectors: Vectors,
    rank: Rank,
    *,
    has_dev: bool,
) -> Trained:
    """Train on batches of `features.examples` that also have the `split.DEV` column."""
    classes, vocabulary, shard, survey = prepare(examples, recipe, types, vectors, rank)
    survey.balance.check(rank.collective)
    split = choose_split(shard, rank.collective, rank.scratch, refit=recipe.refit)
    if has_dev and not split.given:
        raise SparkfcmError("the dev data has no labelled example; label it, or leave --dev out")
    schedule = Schedule(recipe, shard, split, len(classes), rank)
    weights = schedule.run(
        partial(Learner, recipe, classes, vocabulary, vectors, shard, rank.collective, rank.scratch)
    )
    progress = schedule.progress
    calibration = Calibration(*progress.calibration)
    if split.refit:
        calibration = calibration._replace(sharpness=round(calibration.sharpness * _AFTER_REFIT, 3))
    facts = {
        "classes": list(zip(classes.names, classes.reversed, strict=True)),
        "calibration": calibration._asdict(),
        "mention_types": survey.mention_types(),
        "training": {
            "workers": rank.collective.size,
            "examples": schedule.examples + schedule.dev_examples * split.refit,
            "dev_examples": schedule.dev_examples,
            "epochs": progress.best_epoch,
            "refit": split.refit,
            "dev_f1": progress.dev_f1,
        },
    }
    if recipe.kind == RELATIONS and survey.balance.has_unlisted_negatives:
        facts["labelled_pairs"] = "all"
    arrays = {**weights, **vocabulary._asdict(), "sentences": survey.sentences()}
    return Trained(arrays, facts, schedule.best if split.refit else {})


def _labelled(examples: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in examples:
        yield batch.filter(batch["labels"].is_valid()) if batch["labels"].null_count else batch
