import signal

import pytest

from cluster.scratch import scratch_folder, time_limit


def test_every_test_here_has_a_time_limit():
    assert signal.getitimer(signal.ITIMER_REAL)[0] > 0


def test_a_test_that_hangs_fails_and_leaves_no_folder():
    with (
        pytest.raises(pytest.fail.Exception, match="not done"),
        scratch_folder() as folder,
        time_limit(1),
    ):
        signal.pause()
    assert not folder.exists()
