import tempfile
from pathlib import Path

import literal
import numpy as np
import pytest
from builders import corpus, document, random_documents, tiny_vectors, toy_documents
from hypothesis import given, settings
from scipy.special import log_softmax

from sparkfcm.features.examples import pair_examples, span_examples
from sparkfcm.features.gold import Labelling, entity_labels
from sparkfcm.features.mention_types import MentionTypes
from sparkfcm.models.recipe import make_recipe
from sparkfcm.training.distributed.collective import Rank, SingleWorker, Supervisor
from sparkfcm.training.examples.split import marked
from sparkfcm.training.sgd.learner import Learner
from sparkfcm.training.task import prepare
from sparkfcm.vectors.table import read_vectors

PLAIN = {
    **dict.fromkeys(["dropout", "vector_dropout", "type_dropout", "tying", "l2"], 0.0),
    **dict.fromkeys(["rate", "embedding_rate", "factor_rate", "tuning_rate"], 1.0),
    **{"features": "paper", "min_slot_count": 1},
}
# One pair, with two labels of different weights.
WEIGHTED = document(
    "so Ada quietly joined Acme today",
    [(1, 2, "PERSON"), (4, 5, "ORG")],
    [(0, "based_in", 1, 1.5), (0, "works_for", 1, 0.5)],
    heads=[3, 3, 3, -1, 3, 3],
)


class Bench:
    """A learner with random weights, whose first examples come from `rows`."""

    def __init__(self, rows, kind, **given):
        recipe = make_recipe(kind, **PLAIN | given).choose_templates()
        documents = corpus([*rows, *toy_documents(6)])
        mentions = documents.given_mentions
        examples = pair_examples(documents, mentions, recipe.templates)
        if kind == "entities":
            keys = np.arange(len(mentions))
            labels = Labelling(keys, entity_labels(mentions)).of(keys, np.True_)
            examples = [span_examples(documents, mentions.spans, labels, recipe.templates)]
        with tempfile.TemporaryDirectory() as scratch:
            self.vectors = read_vectors(tiny_vectors(scratch))
            classes, vocabulary, shard, _ = prepare(
                (marked(batch, False) for batch in examples),
                recipe,
                MentionTypes("given"),
                self.vectors,
                Rank(SingleWorker(), Supervisor(), Path(scratch)),
            )
        self.learner = Learner(
            recipe, classes, vocabulary, self.vectors, shard, SingleWorker(), Path()
        )
        self.classes = len(classes)
        self.weights = literal.random_weights(self.learner.averaged, self.classes, seed=2)
        self.arrays = self.weights | vocabulary._asdict()

    def scores(self, count):
        for name, values in self.weights.items():
            self.learner.averaged[name][...] = values
        return self.learner.score(np.arange(count))[:, : self.classes]

    def step(self, **changed):
        """The first example's loss, and the gradient that a short step on it followed."""
        state, weights = self.learner.state(), self.weights | changed
        for name, values in weights.items():
            state[f"{name}.values"][...], state[f"{name}.accumulators"][...] = values, 1000**2
        loss = self.learner.run_epoch(1, np.arange(1))
        return loss, {name: 1000 * (weights[name] - state[f"{name}.values"]) for name in weights}


@settings(max_examples=25)
@given(random_documents())
def test_the_forward_pass_is_fcm_equation_2(rows):
    bench, pairs = Bench(rows, "relations", model="fcm", fine_tune=True), literal.pairs(rows)
    for pair, scores in zip(pairs, bench.scores(len(pairs)), strict=True):
        expected = literal.fcm_word_scores(*pair, bench.arrays, bench.vectors).sum(axis=0)
        np.testing.assert_allclose(scores, expected, atol=1e-4)


@settings(max_examples=25)
@given(random_documents())
def test_the_forward_pass_is_fm_equation_1(rows):
    bench, mentions = Bench(rows, "entities", factors=5), literal.mentions(rows)
    for mention, scores in zip(mentions, bench.scores(len(mentions)), strict=True):
        expected = literal.fm_scores(mention, bench.arrays, bench.classes, 5)
        np.testing.assert_allclose(scores, expected, atol=1e-4)


@pytest.mark.parametrize("loss", ["softmax", "hinge"])
def test_a_loss_follows_its_definition(loss):
    bench = Bench([WEIGHTED], "relations", loss=loss)
    [scores], target = bench.scores(1), np.array([0, 0.75, 0, 0.25, 0])
    hinge = np.maximum(0, 1 - np.where(target, 1, -1) * scores).sum()
    expected = hinge if loss == "hinge" else -target @ log_softmax(scores)
    assert bench.step()[0] == pytest.approx(1.5 * expected, rel=1e-4)


@pytest.mark.parametrize("loss", ["softmax", "hinge"])
@pytest.mark.parametrize("dropout", [0.0, 0.3])
@pytest.mark.parametrize(
    ("kind", "table"),
    [("relations", name) for name in ("linear", "embedding", "tuning")]
    + [("entities", name) for name in ("linear", "interaction")],
)
def test_a_step_follows_the_gradient_by_finite_differences(kind, table, dropout, loss):
    noise = dict.fromkeys(["dropout", "vector_dropout", "type_dropout"], dropout)
    bench = Bench([WEIGHTED], kind, loss=loss, fine_tune=True, **noise)
    gradient, values = bench.step()[1][table], bench.weights[table]
    assert np.linalg.norm(gradient) > 0.05
    for seed in range(4):
        nudge = literal.random_weights(bench.weights, bench.classes, seed)[table] / 200
        above, below = (bench.step(**{table: values + sign * nudge})[0] for sign in (1, -1))
        slack = 0.01 * float(np.linalg.norm(gradient) * nudge.std())
        assert np.sum(gradient * nudge) == pytest.approx((above - below) / 2, abs=slack, rel=0.01)
