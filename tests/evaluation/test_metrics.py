import re

import numpy as np
import pyarrow as pa
import pytest

from sparkfcm.evaluation.counts import BINS, Candidates, Gold, count_outcomes, judge
from sparkfcm.evaluation.metrics import calibration_error, summarize
from sparkfcm.features.gold import LABEL
from sparkfcm.models.labels import Classes
from sparkfcm.models.probabilities import TopLabels


def read_answers(path):
    """Each sentence's (label, reversed), unless it is Other."""
    answers = re.findall(r"^(\d+)\t([\w-]+)\((e\d)", path.read_text(), re.MULTILINE)
    return {int(number): (label, subject == "e2") for number, label, subject in answers}


def as_arrays(answers):
    labels = pa.array([(*answer, 1.0) for answer in answers.values()], LABEL)
    return np.array(list(answers)), pa.nulls(len(answers), pa.string()), labels


@pytest.mark.parametrize("number", [1, 2, 3, 5])
def test_macro_f1_is_the_official_semeval_score(public_data, number):
    folder = public_data / "semeval2010" / "scorer-examples"
    key, proposed = (
        read_answers(folder / f"{name}{number}.txt") for name in ("answer_key", "proposed_answer")
    )
    classes = Classes.of([*key.values(), *proposed.values()], ())
    keys, domains, labels = as_arrays(proposed)
    sure = np.ones(len(keys))
    candidates = Candidates(
        keys, domains, TopLabels(classes.number(labels), sure, 1 - sure), sure > 0
    )
    gold = Gold.of(*as_arrays(key), classes)
    scores = summarize(count_outcomes(candidates, gold, judge(candidates, gold), classes), 0.5)
    official = (folder / f"result_scores{number}.txt").read_text()
    assert f"macro-averaged F1 = {100 * scores['macro']['f1']:.2f}% >>>" in official


def test_calibration_error_is_the_mean_gap_between_probability_and_accuracy():
    sure, unsure = int(0.9 * BINS), int(0.6 * BINS)
    binned = [(sure, True, 50), (sure, False, 50), (unsure, True, 180), (unsure, False, 120)]
    assert calibration_error(binned) == pytest.approx(0.4 / 4, abs=1 / BINS)
