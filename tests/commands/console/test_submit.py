import os
import subprocess
import sys
from pathlib import Path

import pytest

from sparkfcm.commands.console.submit import split_call

JOBS_FOLDER = Path(__file__).parents[3] / "jobs"


def submit(*argv, **environment):
    command = [sys.executable, "-m", "sparkfcm.commands.console.submit", JOBS_FOLDER, *argv]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_only_a_leading_option_starts_spark_submits_own():
    assert split_call(["--master", "local", "--", "demo"]) == (["--master", "local"], ["demo"])
    assert split_call(["ingest", "--", "-a.txt"]) == ([], ["ingest", "--", "-a.txt"])


def test_help_and_wrong_calls_need_no_java(tmp_path):
    assert submit("ingest", "--help", JAVA_HOME=str(tmp_path)).stdout.startswith("usage: sparkfcm")
    assert submit("ingest", JAVA_HOME=str(tmp_path)).returncode == 2


@pytest.mark.spark
def test_a_failing_job_keeps_its_status_and_its_own_stderr(tmp_path):
    call = ["ingest", tmp_path / "absent.jsonl", "--format", "jsonl", "--output", tmp_path / "docs"]
    done = submit("--master", "local[1]", "--", *call)
    assert (done.returncode, done.stdout) == (1, "")
    [message] = done.stderr.splitlines()
    assert "absent.jsonl" in message
