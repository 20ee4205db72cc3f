"""Runs the Python examples of each page, in order, as one script in a process of its own."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from builders import folder_of

from sparkfcm.demo_corpus import labelled_records

CHECKOUT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def scripts():
    for page in sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md")]):
        if script := "\n".join(EXAMPLE.findall(page.read_text(encoding="utf-8"))):
            marks = [pytest.mark.spark] if "SparkSession" in script else []
            if "from airflow" not in script:  # test_scheduling.py runs that one
                yield pytest.param(script, id=page.name, marks=marks)


@pytest.fixture
def folder(tmp_path, demo_relation_model, demo_entity_model, demo_extractor):
    """Has the files that the examples name."""
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "relations").symlink_to(folder_of(demo_relation_model))
    (tmp_path / "models" / "entities").symlink_to(folder_of(demo_entity_model))
    (tmp_path / "model").symlink_to(folder_of(demo_extractor))
    lines = [json.dumps(record) + "\n" for record in labelled_records()]
    (tmp_path / "labelled.jsonl").write_text("".join(lines))
    (tmp_path / "train.txt").write_text("Ada NNP B-NP B-PER\nsings VBZ B-VP O\n")
    return tmp_path


@pytest.mark.parametrize("script", list(scripts()))
def test_the_examples_run(script, folder):
    # A reader's own session, with none of the jobs' settings.
    plain = {
        "PYTHONPATH": str(CHECKOUT / "tests"),
        "PYSPARK_PYTHON": sys.executable,
        "PYSPARK_SUBMIT_ARGS": "--master local[2] pyspark-shell",
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | plain,
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
