import numpy as np

from sparkfcm.training.examples.counts import KeyCounter


def test_counts_stay_exact_as_the_table_grows_and_leave_zero_out():
    keys, counter = np.random.default_rng(0).integers(-100_000, 100_000, 300_000), KeyCounter()
    for part in np.array_split(keys, 7):
        counter.add(part)
    distinct, counts = np.unique(keys[keys != 0], return_counts=True)
    expected = np.column_stack([distinct, counts])[np.argsort(-counts, kind="stable")]
    np.testing.assert_array_equal(counter.commonest(len(keys)), expected)
