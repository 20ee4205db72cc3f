import literal
import numpy as np
import pytest
from builders import PATTERNS, corpus, random_documents, toy_documents, train_tiny
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from sparkfcm.extraction.relation_scorer import ModelScores
from sparkfcm.extraction.relations import PairPredictions
from sparkfcm.features.pairs import pair_blocks
from sparkfcm.models.attributions import word_attributions
from sparkfcm.models.kernels.conjunction import Types
from sparkfcm.models.manifest import Calibration
from sparkfcm.models.probabilities import top_labels
from sparkfcm.models.scorer import Scorer
from sparkfcm.primitives.hashing import hash_strings
from sparkfcm.primitives.lanes import padded

PAPER = {"features": "paper", "epochs": 1, "min_slot_count": 1}
# More classes than one run of lanes holds, and no multiple of four.
MANY_LABELS = [(*pattern[:3], (0, f"r{n}", 1)) for n, pattern in enumerate(PATTERNS * 3)]
MANY_LABELS += PATTERNS[4:]


def with_random_weights(model):
    arrays = model.arrays | literal.random_weights(model.arrays, len(model.classes), seed=1)
    return Scorer(type(model)(model.manifest, arrays, model.files.get("vectors"))), arrays


@pytest.fixture(
    scope="module",
    params=[(PATTERNS, False, True), (MANY_LABELS, True, True), (PATTERNS, True, False)],
    ids=["fixed", "fine-tuned", "untyped"],
)
def fcm(request, tmp_path_factory):
    patterns, fine_tune, typed = request.param
    rows, folder = toy_documents(54, patterns=patterns), tmp_path_factory.mktemp("fcm")
    types = "given" if typed else "none"
    model = train_tiny(folder, rows, model="fcm", fine_tune=fine_tune, types=types, **PAPER)
    return with_random_weights(model)


@settings(max_examples=30)
@given(random_documents())
def test_fcm_scores_and_word_shares_are_equation_2(fcm, rows):
    (scorer, arrays), documents = fcm, corpus(rows)
    types, expected = hash_strings(documents.given_mentions.types), literal.pairs(rows)
    for pairs in pair_blocks(documents.tokens, documents.given_mentions):
        pair_types = Types(types[pairs.first_mention], types[pairs.second_mention])
        given = pair_types if scorer.model.recipe.types == "given" else None
        scored, chosen = scorer.score(documents.tokens, pairs, given), np.arange(len(expected))
        block = PairPredictions(
            pairs, ModelScores(scorer.model, scored), chosen, 0, chosen[:0], None
        )
        offsets, shares = block.attributions()
        evidence = block.evidence_tokens() - pairs.first.sentence_start
        for p, own in enumerate(np.split(shares, offsets[1:-1])):
            by_word = literal.fcm_word_scores(*expected[p], arrays, scorer.model.vectors)
            by_word = by_word[:, 1:] - by_word[:, :1]
            margins, column = scored.margins[p, : by_word.shape[1]], scored.top.label[p] - 1
            np.testing.assert_allclose(margins, by_word.sum(axis=0), atol=1e-4)
            np.testing.assert_allclose(own, by_word[:, column], atol=1e-4)
            assert own.sum() == pytest.approx(margins[column], abs=1e-4)
            assert evidence[p] == own.argmax()


@pytest.fixture(scope="module", params=[0, 5])
def fm(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fm")
    model = train_tiny(folder, toy_documents(54), "entities", factors=request.param, **PAPER)
    return with_random_weights(model)


@settings(max_examples=30)
@given(random_documents())
def test_fm_scores_are_equation_1(fm, rows):
    (scorer, arrays), documents = fm, corpus(rows)
    classes, k = len(scorer.model.classes), scorer.model.recipe.factors
    margins = scorer.score(documents.tokens, documents.given_mentions.spans).margins
    scores = [literal.fm_scores(m, arrays, classes, k) for m in literal.mentions(rows)]
    expected = [[score - row[0] for score in row[1:]] for row in scores]
    np.testing.assert_allclose(
        margins[:, : classes - 1], np.reshape(expected, (-1, classes - 1)), atol=1e-4
    )


@example(3, 3, 0.0, 0.0)
@given(st.integers(2, 40), st.sampled_from([0.1, 3, 500]), st.floats(0, 3), st.floats(-5, 5))
def test_probabilities_are_a_softmax_whatever_the_padding_holds(
    classes, spread, inverse_temperature, bias
):
    shape = 20, padded(classes - 1)
    margins = np.random.default_rng(0).normal(0, spread, shape).astype(np.float32)
    top = top_labels(
        margins, classes, Calibration(inverse_temperature=inverse_temperature, bias=bias)
    )
    scores = np.column_stack([np.zeros(20), margins])
    expected = softmax(
        inverse_temperature * scores[:, :classes].astype(float) + bias * np.eye(classes)[0], 1
    )
    assert top.label.tolist() == (1 + scores[:, 1:classes].argmax(axis=1)).tolist()
    np.testing.assert_allclose(top.probability, expected[:, 1:].max(axis=1), atol=1e-4)
    np.testing.assert_allclose(top.nothing, expected[:, 0], atol=1e-4)


def test_the_first_of_equal_labels_is_the_best():
    margins = np.zeros((1, 32), np.float32)
    margins[0, [3, 5, 20]] = 1
    assert top_labels(margins, 30, Calibration()).label.tolist() == [4]


def test_word_shares_split_the_interactions_too(tmp_path):
    """Every context feature is about a word, so nothing is left over."""
    rows = toy_documents(30)
    model = train_tiny(tmp_path, rows, kind="entities", without=["letter_case"], **PAPER)
    (scorer, _), documents = with_random_weights(model), corpus(rows[:1])
    scored = scorer.score(documents.tokens, documents.given_mentions.spans)
    first, label = np.array([0]), scored.top.label[:1]
    shares = word_attributions(scored, first, label, first, len(documents.tokens.word))
    assert np.count_nonzero(shares) > 1
    assert shares.sum() == pytest.approx(scored.margins[0, label[0] - 1], abs=1e-5)
