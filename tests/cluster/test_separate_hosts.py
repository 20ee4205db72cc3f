"""Workers with addresses of their own, which see only Spark, the shared storage and the archive."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from cluster.namespaces import separate_hosts
from cluster.scratch import scratch_folder
from cluster.standalone import CHECKOUT, STORAGE, Cluster
from sparkfcm.cache import cache_folder
from sparkfcm.commands.cli import main

pytestmark = pytest.mark.spark


@pytest.fixture
def cluster():
    pythons = {Path(sys.prefix), Path(sys.base_prefix)} - {Path("/usr"), Path("/usr/local")}
    with scratch_folder() as folder:
        hidden = {CHECKOUT, *pythons, cache_folder(""), folder / "driver"}
        (folder / "spark").mkdir()
        with separate_hosts(folder / "spark", hidden) as hosts, Cluster(folder, hosts) as started:
            yield started


def test_from_raw_text_to_tables_with_a_packed_environment(cluster, capsys):
    archive = cluster.folder / "driver" / "environment.tar.gz"
    assert main(["pack", "--output", str(archive), "--compression", "0"]) == 0
    options = shlex.split(capsys.readouterr().out)
    mentions = [{"start": 0, "end": 3, "type": "PERSON"}, {"start": 11, "end": 15, "type": "ORG"}]
    raw = {"doc_id": "raw", "text": "Ada joined Acme last week.", "mentions": mentions}
    (cluster.shared / "raw.jsonl").write_text(json.dumps(raw))
    calls = f"""
        doctor
        ingest {STORAGE}/toy.jsonl --format jsonl --reparse --output {STORAGE}/train
        ingest {STORAGE}/raw.jsonl --format jsonl --output {STORAGE}/corpus
        train relations {STORAGE}/train --workers 2 --vectors vectors.txt --epochs 5 --output model
        extract {STORAGE}/corpus --relations model --output {STORAGE}/tables
        sql {STORAGE}/tables "SELECT subject_text, relation FROM relations" --format csv
    """
    with cluster.application(options) as run:
        for call in calls.strip().splitlines():
            done = run(*shlex.split(call))
            assert done.status == 0, done.output
    assert done.output.splitlines()[-1] == "Ada,works_for"
