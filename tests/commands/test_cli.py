import subprocess
import sys
from pathlib import Path

import pytest

from sparkfcm.commands.cli import find_jobs, main

JOBS_FOLDER = Path(__file__).parents[2] / "jobs"


@pytest.mark.parametrize("job", find_jobs())
def test_a_job_has_an_entry_file_and_an_example(job, capsys):
    assert (JOBS_FOLDER / f"{job}.py").exists()
    assert main([job, "--help"]) == 0
    assert f" {job}" in capsys.readouterr().out.partition("options:")[2]


@pytest.mark.parametrize("argv", [[], ["cli"], ["setup", "--fast"], ["setup", "--config", "none"]])
def test_a_wrong_call_is_one_line_and_status_2(argv, capsys):
    assert main(argv) == 2
    stdout, stderr = capsys.readouterr()
    assert (stdout, len(stderr.splitlines())) == ("", 1)


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "sparkfcm", "--help"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "argparse" in imported
    assert not imported & {"numpy", "pyarrow", "numba", "pyspark", "spacy", "torch"}
