"""An environment in which `sparkfcm setup` has installed neither torch nor Horovod."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from cluster.corpus import write_toy_jsonl

JOB_SERVER = Path(__file__).parents[1] / "cluster" / "job_server.py"


@pytest.fixture
def python(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not entry.name.startswith(("horovod", "torch")):
            (packages / entry.name).symlink_to(entry)
    return tmp_path / "venv" / "bin" / "python"


@pytest.mark.spark
def test_only_training_on_several_workers_needs_it(python, tmp_path):
    write_toy_jsonl(tmp_path / "toy.jsonl")
    calls = [
        "ingest toy.jsonl --format jsonl --output docs",
        "train relations docs --output model",
        "extract docs --relations model --output tables",
        "train relations docs --output model --workers 2",
    ]
    done = subprocess.run(
        [python, JOB_SERVER],
        input="".join(json.dumps(call.split()) + "\n" for call in calls),
        env=os.environ | {"PYSPARK_PYTHON": str(python)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    statuses = [line[-1] for line in done.stdout.splitlines() if line.startswith("exit status")]
    assert statuses == ["0", "0", "0", "1"], done.stderr
    assert "needs Horovod, which is not installed; run `sparkfcm setup`" in done.stderr
