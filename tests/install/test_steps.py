import sys
import threading

import pytest

from sparkfcm.errors import SparkfcmError
from sparkfcm.install.steps import installing, is_unfinished, one_at_a_time, run_quietly


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SPARKFCM_CACHE", str(tmp_path))


def test_an_interrupted_part_stays_unfinished_until_it_is_installed_again():
    with pytest.raises(KeyboardInterrupt), installing("part"):
        raise KeyboardInterrupt
    assert is_unfinished("part")
    with installing("part"):
        pass
    assert not is_unfinished("part")


def test_a_second_set_up_waits_for_the_first():
    entered = threading.Event()

    def second():
        with one_at_a_time("setup"):
            entered.set()

    with one_at_a_time("setup"):
        threading.Thread(target=second).start()
        assert not entered.wait(0.2)
    assert entered.wait(60)


def test_a_failed_command_names_its_last_line_and_keeps_its_log(tmp_path):
    with pytest.raises(SparkfcmError, match="disk full") as failure:
        run_quietly([sys.executable, "-c", "print('copying', flush=True); exit('disk full')"])
    [log] = tmp_path.rglob("*.log")
    assert str(log) in str(failure.value)
    assert "copying" in log.read_text()
