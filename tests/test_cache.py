import os
import tempfile

import pytest

from sparkfcm.cache import cache_folder, filled_folder


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Where the cache goes for a user whose home is no folder."""
    monkeypatch.setenv("HOME", os.devnull)
    for name in ("SPARKFCM_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"sparkfcm-cache-{os.getuid()}"


def test_without_a_home_the_cache_is_a_private_temporary_folder(stand_in):
    assert cache_folder("kernels") == filled_folder("kernels") == stand_in / "kernels"
    assert stand_in.stat().st_mode & 0o777 == 0o700


def test_a_temporary_cache_that_others_can_write_to_is_refused(stand_in):
    stand_in.mkdir()
    stand_in.chmod(0o777)
    with pytest.raises(PermissionError, match="SPARKFCM_CACHE"):
        cache_folder("kernels")
