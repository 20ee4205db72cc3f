"""Runs the recipes of docs/scheduling.md as printed, but for their paths and the date."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
from builders import folder_of

PAGE = (Path(__file__).parents[1] / "docs/scheduling.md").read_text()


@pytest.fixture
def recipe(tmp_path):
    def in_language(language):
        [text] = re.findall(rf"(?ms)^```{language}\n(.*?)^```", PAGE)
        return re.sub("/data|/opt/sparkfcm", str(tmp_path), text)

    return in_language


@pytest.fixture
def shell(cli, tmp_path, monkeypatch, demo_entity_model, demo_relation_model):
    """Run a command on a date, and return each job's outcome.

    The launcher only notes its calls, which then run in the tests' session, to save a JVM each.
    """
    monkeypatch.chdir(tmp_path)
    Path("models").mkdir()
    Path("models/entities").symlink_to(folder_of(demo_entity_model))
    Path("models/relations").symlink_to(folder_of(demo_relation_model))
    Path("extract.toml").write_text('entities = "models/entities"\nrelations = "models/relations"')
    for name, body in {"spark-submit.sh": 'echo "$@" >> calls', "date": "echo $TODAY"}.items():
        Path(name).write_text(f"#!/bin/sh\n{body}\n")
        Path(name).chmod(0o755)

    def run(command, today):
        Path("calls").write_text("")
        changes = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TODAY": today}
        subprocess.run(["sh", "-c", command], env=os.environ | changes, check=True)
        return [cli(*shlex.split(call)) for call in Path("calls").read_text().splitlines()]

    return run


def arrive(day, text="Ada Byron joined Acme."):
    Path("news", day).mkdir(parents=True, exist_ok=True)
    Path("news", day, "a.txt").write_text(text)


def extracted(outcome):
    return [batch["batch"] for batch in json.loads(outcome.stdout)["extracted"]]


def test_cron_reads_ended_days_and_returns_to_failed_and_missed_ones(recipe, shell):
    Path("nightly.sh").write_text(recipe("sh"))
    command = recipe("crontab").split(maxsplit=5)[5]
    arrive("2027-01-01", "not\0text")
    for day in ("02", "03", "04", "05"):
        arrive(f"2027-01-{day}")
    *ingests, extract = shell(command, today="2027-01-03")
    assert [outcome.status for outcome in ingests] == [1, 0]
    assert extracted(extract) == ["2027-01-02"]

    arrive("2027-01-01")
    extract = shell(command, today="2027-01-05")[-1]
    assert extracted(extract) == ["2027-01-01", "2027-01-03", "2027-01-04"]


def test_airflow_reads_the_day_that_has_ended(recipe, shell, monkeypatch):
    dag, commands = {}, []

    class Task:
        def __init__(self, *, bash_command, **options):
            self.command = bash_command

        def __rshift__(self, following):
            commands.extend([self.command, following.command])

    airflow = SimpleNamespace(
        DAG=lambda dag_id, **options: nullcontext(dag.update(options)),
        BashOperator=Task,
        CronDataIntervalTimetable=lambda cron, timezone: "intervals",
    )
    for name in ("sdk", "providers.standard.operators.bash", "timetables.interval"):
        monkeypatch.setitem(sys.modules, f"airflow.{name}", airflow)
    exec(recipe("python"), {})

    # In Airflow 3, `ds` is the start of the data interval, or with none the day of the run.
    ended, today = "2027-01-02", "2027-01-03"
    ds = ended if dag["schedule"] == "intervals" else today
    arrive(ended)
    arrive(today)
    extract = shell(" && ".join(commands).replace("{{ ds }}", ds), today)[-1]
    assert extracted(extract) == [ended]
    assert dag["catchup"]
