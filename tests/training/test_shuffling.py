from types import SimpleNamespace

import numpy as np
import pytest

from sparkfcm.training.distributed.collective import SingleWorker
from sparkfcm.training.examples import split
from sparkfcm.training.sgd.learner import shuffled_rounds


@pytest.mark.parametrize(("count", "rounds"), [(0, 8), (3, 8), (5_000, 16), (600_001, 5)])
def test_an_epoch_has_each_example_once_in_even_rounds(count, rounds):
    examples = 2 * np.arange(count)
    parts = list(shuffled_rounds(examples, rounds, np.random.default_rng(0)))
    assert list(map(len, parts)) == list(map(len, np.array_split(examples, rounds)))
    np.testing.assert_array_equal(np.sort(np.concatenate(parts)), examples)


def test_a_split_of_many_examples_holds_out_the_lowest_keys(tmp_path):
    keys = np.random.default_rng(0).integers(2**62, size=600_000)
    shard = SimpleNamespace(
        split_keys=keys, sentence_keys=keys, weights=np.ones(len(keys)), negative=keys % 2
    )
    train, dev, given, *_ = split.choose_split(shard, SingleWorker(), tmp_path)
    assert not given
    assert len(dev) == pytest.approx(split.HELD_OUT_SHARE * len(keys), rel=0.01)
    assert keys[dev].max() < keys[train].min()
    np.testing.assert_array_equal(np.sort(np.append(train, dev)), np.arange(len(keys)))
