"""The jobs on a master with two workers, with all storage on `viewfs:`."""

import json
import re
import subprocess
import sys

import pytest

from cluster.scratch import scratch_folder
from cluster.standalone import STORAGE, Cluster, Host, kill_tree

pytestmark = pytest.mark.spark

DOCS = f"{STORAGE}/docs"


@pytest.fixture(scope="module")
def cluster():
    with scratch_folder() as folder, Cluster(folder, [Host()] * 3) as started:
        yield started


@pytest.fixture(scope="module")
def run(cluster):
    """Runs a job in an application that has ingested `DOCS`."""
    with cluster.application() as run_job:
        done = run_job("ingest", f"{STORAGE}/toy.jsonl", "--format", "jsonl", "--output", DOCS)
        assert done.status == 0, done.output
        yield run_job


@pytest.fixture(scope="module")
def undisturbed(run):
    """The id of a model, which is a hash of all its weights."""
    return model_id(run(*training("undisturbed")))


def training(name, workers=2):
    # Enough epochs that training is still under way when a kill lands.
    epochs = ["--epochs", 60, "--patience", 60, "--no-refit"]
    options = ["--workers", workers, "--vectors", "vectors.txt", "--json", *epochs]
    return ["train", "relations", DOCS, "--output", f"{STORAGE}/{name}", *options]


def model_id(done):
    assert done.status == 0, done.output
    return json.loads(done.output.splitlines()[-1])["model_id"]


def after_epoch_five(action):
    pending = [action]

    def watch(line, driver):
        if line.startswith("  epoch 5:") and pending:
            pending.pop()(driver)

    return watch


def epochs_shown(done):
    return [int(number) for number in re.findall(r"^  epoch (\d+):", done.output, re.MULTILINE)]


def test_doctor_reaches_both_executors(run):
    done = run("doctor")
    assert done.status == 0, done.output
    assert len(re.findall(r"executor \d on \S+ +horovod +ok", done.output)) == 2
    assert "2 of 2 ranks took part" in done.output


def test_a_model_at_a_uri_fills_tables_at_a_uri(run, undisturbed):
    tables = f"{STORAGE}/tables"
    done = run("extract", DOCS, "--relations", f"{STORAGE}/undisturbed", "--output", tables)
    assert done.status == 0, done.output
    query = "SELECT relation, count(*), min(model_id) FROM relations GROUP BY 1 ORDER BY 1"
    assert run("sql", tables, query, "--format", "csv").output.splitlines()[-3:] == [
        f"based_in,40,{undisturbed}",
        f"spouse,40,{undisturbed}",
        f"works_for,80,{undisturbed}",
    ]


@pytest.mark.parametrize("victim", ["python worker", "executor"])
def test_training_outlives_a_kill_and_gives_the_same_model(cluster, run, undisturbed, victim):
    def kill(driver):
        executor = cluster.executors()[-1]
        workers = [worker for daemon in executor.children() for worker in daemon.children()]
        for process in [executor] if victim == "executor" else workers:
            process.kill()

    done = run(*training(victim.replace(" ", "-")), on_line=after_epoch_five(kill))
    assert model_id(done) == undisturbed
    assert "Lost a worker" in done.output
    assert epochs_shown(done).count(1) == 1


def test_a_killed_driver_resumes_on_rerun(cluster, run, undisturbed):
    checkpoints = cluster.driver_cache / "checkpoints"
    killed = cluster.submit(*training("rerun"), on_line=after_epoch_five(kill_tree))
    assert killed.status < 0, killed.output
    assert not (cluster.shared / "rerun").exists()
    assert len(list(checkpoints.glob("*/*/checkpoint.arrays"))) == 1

    done = run(*training("rerun"))
    assert model_id(done) == undisturbed
    assert epochs_shown(done)[0] > 3
    assert not list(checkpoints.iterdir())


def test_too_few_slots_name_the_setting(run):
    done = run(*training("crowded", workers=3))
    assert done.status == 1
    assert re.search(r"task slots for 2: .*spark\.cores\.max", done.output)


def test_dynamic_allocation_names_the_setting(cluster, run):
    options = ["--conf", "spark.dynamicAllocation.enabled=true"]
    done = cluster.submit(*training("dynamic"), options=options)
    assert done.status == 1
    assert "set spark.dynamicAllocation.enabled=false" in done.output


def test_executors_without_the_package_are_sent_to_pack(cluster, run):
    venv = cluster.folder / "bare"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    with cluster.application(["--conf", f"spark.pyspark.python={venv}/bin/python"]) as bare:
        examined, trained = bare("doctor"), bare(*training("bare"))
    assert len(re.findall(r"executor \d on \S+ +package +FAILED", examined.output)) == 2
    for done in (examined, trained):
        assert done.status == 1
        assert "has no sparkfcm" in done.output
        assert "sparkfcm pack" in done.output
