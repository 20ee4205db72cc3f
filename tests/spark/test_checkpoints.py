import os
from contextlib import suppress

import pytest

from sparkfcm.spark.barrier.checkpoints import MOST_ABANDONED, checkpoint_folder


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("SPARKFCM_CACHE", str(tmp_path))
    return tmp_path / "checkpoints"


def abandon(name):
    with suppress(KeyboardInterrupt), checkpoint_folder(name) as folder:
        (folder / "checkpoint.arrays").touch()
        raise KeyboardInterrupt
    return folder


def test_a_folder_waits_for_the_rerun_that_succeeds():
    abandon("one")
    with checkpoint_folder("one") as folder:
        assert (folder / "checkpoint.arrays").exists()
    assert not folder.exists()


def test_a_twin_training_leaves_the_folder_alone():
    with checkpoint_folder("one") as folder:
        with checkpoint_folder("one") as twin:
            assert twin is None
        assert folder.exists()


def test_abandoned_folders_do_not_pile_up_and_live_ones_stay(root):
    with checkpoint_folder("live") as live:
        os.utime(live, (0, 0))
        os.utime(abandon("ancient"), (0, 0))
        abandon("next")
        assert {folder.name for folder in root.iterdir()} == {"live", "next"}
        for number in range(MOST_ABANDONED * 2):
            abandon(f"run-{number}")
    with checkpoint_folder("last"):
        pass
    assert len(list(root.iterdir())) == MOST_ABANDONED
