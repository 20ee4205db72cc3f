import pytest

from sparkfcm.spark.health.doctor import examine, probe_driver


@pytest.fixture(scope="module")
def driver():
    return probe_driver(load_horovod=False)


def failures(facts, driver):
    return {one.check: f"{one.found}; {one.fix}" for one in examine("", facts, driver) if one.fix}


def test_an_executor_like_the_driver_passes(driver):
    assert failures(dict(driver), driver) == {}


def test_each_difference_names_its_fix(driver):
    versions = driver["versions"] | {"numpy": "1.0"}
    del versions["en_core_web_lg"]
    faults = {"source": "older", "horovod": "no library", "cache": "read-only"}
    found = failures(driver | faults | {"versions": versions}, driver)
    assert "SPARKFCM_CACHE" in found.pop("cache")
    assert list(found) == ["package", "libraries", "spacy", "horovod"]
    assert found["libraries"].startswith("numpy is 1.0, and the driver's is")
    assert all("sparkfcm pack" in message for message in found.values())


def test_the_stock_build_of_horovod_is_not_enough(driver):
    stock = driver | {"versions": driver["versions"] | {"horovod": "0.28.1"}}
    assert "wrong network interface" in failures(stock, driver)["horovod"]


def test_the_driver_is_sent_to_setup(driver):
    broken = driver | {"horovod": "no library"}
    assert failures(broken, broken)["horovod"].endswith("run `sparkfcm setup`")
