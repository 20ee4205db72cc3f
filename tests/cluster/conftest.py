import pytest

from cluster.scratch import time_limit

SECONDS_FOR_A_TEST = 900


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    with time_limit(SECONDS_FOR_A_TEST):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    with time_limit(SECONDS_FOR_A_TEST):
        return (yield)
