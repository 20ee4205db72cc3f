"""Fixtures that the whole suite shares."""

import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from sparkfcm.commands.cli import main

TESTS = Path(__file__).parent

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark whatever uses the session, so that `-m "not spark"` never starts a JVM."""
    for item in items:
        if "spark" in item.fixturenames:
            item.add_marker(pytest.mark.spark)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """The jobs' own session, on two cores. Its workers can import the helpers in `tests/`."""
    from sparkfcm.spark.session import get_session

    warehouse = tmp_path_factory.mktemp("warehouse")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(TESTS), prepend=os.pathsep)
        patch.setenv(
            "PYSPARK_SUBMIT_ARGS",
            f"--master local[2] --conf 'spark.sql.warehouse.dir={warehouse}' pyspark-shell",
        )
        session = get_session()
    yield session
    session.stop()


@pytest.fixture
def cli(spark, capsys):
    """`cli("sql", tables, query)` runs a job in this process and returns its `Outcome`."""

    def run(*argv):
        capsys.readouterr()
        status = main([str(argument) for argument in argv])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def public_data():
    """The folder of public corpora, which are not ours to distribute."""
    folder = Path(os.environ.get("SPARKFCM_DATA") or TESTS.parent.parent / "shared" / "data")
    if not folder.is_dir():
        give_up = pytest.fail if os.environ.get("SPARKFCM_REQUIRE_DATA") else pytest.skip
        give_up(f"no public corpora in {folder}; set SPARKFCM_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def demo_documents():
    """The demo's labelled corpus, annotated by spaCy, as a documents table."""
    from sparkfcm.demo_corpus import labelled_records
    from sparkfcm.formats.local import read_documents

    return read_documents(labelled_records())


@pytest.fixture(scope="session")
def demo_entity_model(demo_documents, tmp_path_factory):
    """Trained here with the defaults. `builders.folder_of` gives its folder."""
    return _train_by_default("entities", demo_documents, tmp_path_factory)


@pytest.fixture(scope="session")
def demo_relation_model(demo_documents, tmp_path_factory):
    """Likewise, on the given mentions."""
    return _train_by_default("relations", demo_documents, tmp_path_factory)


@pytest.fixture(scope="session")
def demo_extractor(demo_documents, tmp_path_factory):
    """Likewise, for mentions and relations from words alone."""
    return _train_by_default("extractor", demo_documents, tmp_path_factory)


def _train_by_default(kind, documents, tmp_path_factory):
    from sparkfcm.models.recipe import make_recipe
    from sparkfcm.training.local import train_locally
    from sparkfcm.training.request import Request

    folder = tmp_path_factory.mktemp("demo") / kind
    return train_locally(Request(make_recipe(kind)), documents, folder)


@pytest.fixture(scope="session")
def toy_relation_model(tmp_path_factory):
    """Trained on `builders.toy_documents()` with tiny vectors, so it needs no spaCy."""
    from builders import toy_documents, train_tiny

    return train_tiny(tmp_path_factory.mktemp("toy"), toy_documents())


@pytest.fixture(scope="session")
def toy_entity_model(tmp_path_factory):
    """Likewise."""
    from builders import toy_documents, train_tiny

    return train_tiny(tmp_path_factory.mktemp("toy"), toy_documents(), "entities")
