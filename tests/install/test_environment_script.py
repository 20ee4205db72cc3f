"""Which Python `spark-submit.sh` sets up with, in a checkout whose set-up only says so."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
BOOTSTRAP = """
import os, sys, time
from sparkfcm.commands.console.stopping import stoppable

def bootstrap():
    print("set up with", os.environ["VERSION"], flush=True)
    time.sleep(int(os.environ.get("SECONDS_TO_SET_UP", 0)))
    return 7

sys.exit(stoppable(bootstrap))
"""


@pytest.fixture
def root(tmp_path):
    for folder in ("scripts", "bin"):
        (tmp_path / folder).mkdir()
    for file in ("spark-submit.sh", "scripts/environment.sh", "constraints.txt"):
        shutil.copy(CHECKOUT / file, tmp_path / file)
    (tmp_path / "scripts" / "bootstrap.py").write_text(BOOTSTRAP)
    for tool in ("cmp", "dirname", "realpath"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    return tmp_path


def install(path, minor):
    """This Python, which gives another version when a `-c` program asks."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"""#!/bin/sh
export VERSION=3.{minor}
[ "$1" = -c ] || exec "{sys.executable}" "$@"
code="import sys, sysconfig; sysconfig.get_config_vars(); sys.version_info = (3, {minor})
$2"
shift 2
exec "{sys.executable}" -c "$code" "$@"
""")
    path.chmod(0o755)


def start(root, **variables):
    environment = {"PATH": str(root / "bin"), "PYTHONPATH": str(CHECKOUT), **variables}
    command = [root / "spark-submit.sh", "demo"]
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)


def outcome(process):
    [line] = process.communicate()[1].splitlines()
    return process.returncode, line


@pytest.mark.parametrize(("default", "chosen"), [(10, 12), (13, 13), (15, 12)])
def test_only_a_python_with_wheels_is_chosen(root, default, chosen):
    install(root / "bin" / "python3", default)
    install(root / "bin" / "python3.12", 12)
    assert outcome(start(root)) == (7, f"set up with 3.{chosen}")


@pytest.mark.parametrize(
    ("path", "variables", "remedy"),
    [
        ("bin/python3", {}, "install python3.14"),
        ("bin/mine", {"PYTHON": "mine"}, "PYTHON=mine is not one"),
        (".venv/bin/python", {}, "delete that folder"),
    ],
)
def test_a_python_without_wheels_is_refused_with_the_remedy(root, path, variables, remedy):
    install(root / path, 15)
    status, line = outcome(start(root, **variables))
    assert status == 1
    assert "3.11 to 3.14" in line
    assert remedy in line


@pytest.mark.parametrize(
    ("number", "word"), [(signal.SIGINT, "interrupted"), (signal.SIGTERM, "terminated")]
)
def test_a_signal_stops_the_first_set_up(root, number, word):
    install(root / "bin" / "python3", 12)
    launcher = start(root, SECONDS_TO_SET_UP="30")
    launcher.stderr.readline()
    launcher.send_signal(number)
    assert outcome(launcher) == (128 + number, f"sparkfcm: {word}")
