import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from sparkfcm.commands.cli import find_jobs, main, parse
from sparkfcm.commands.console.submit import split_call
from sparkfcm.features.mention_types import BROWN, ENTITIES, GIVEN, NER, NONE, WORDNET
from sparkfcm.models.recipe import MODELS
from sparkfcm.settings import TrainingOptions

JOBS_FOLDER = Path(__file__).parents[2] / "jobs"


@pytest.mark.parametrize("job", find_jobs())
def test_a_job_has_an_entry_file(job):
    assert (JOBS_FOLDER / f"{job}.py").exists()


@pytest.mark.parametrize("job", ["", *find_jobs(), "train relations", "train entities"])
def test_help_has_examples_that_are_valid_calls(job, capsys):
    assert main([*job.split(), "--help"]) == 0
    examples = re.findall(
        r"^  (?:sparkfcm|\./spark-submit\.sh) (.*)", capsys.readouterr().out, re.M
    )
    assert any(job in example for example in examples)
    for example in examples:
        parse(split_call(shlex.split(re.sub(r" > \S+$", "", example)))[1])


@pytest.mark.parametrize("argv", [[], ["cli"], ["setup", "--fast"], ["setup", "--config", "none"]])
def test_a_wrong_call_is_one_line_and_status_2(argv, capsys):
    assert main(argv) == 2
    stdout, stderr = capsys.readouterr()
    assert (stdout, len(stderr.splitlines())) == ("", 1)


@pytest.mark.parametrize("flag", ["--dev-batch", "--dev-domain"])
def test_a_choice_of_dev_data_needs_dev_data(flag, capsys):
    assert main(["train", "relations", "docs", "--output", "model", flag, "news"]) == 2
    assert "--dev DOCS" in capsys.readouterr().err


def test_train_offers_every_model_and_source_of_types():
    offered = TrainingOptions.offered("relations")
    choices = [get_args(offered[name].annotation) for name in ("model", "types")]
    assert choices == [tuple(MODELS), (GIVEN, NER, WORDNET, BROWN, ENTITIES, NONE)]


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "sparkfcm", "--help"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "argparse" in imported
    assert not imported & {"numpy", "pyarrow", "numba", "pyspark", "spacy", "torch"}
