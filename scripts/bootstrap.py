"""Create or update the checkout's `.venv`. Needs only the standard library to start."""

import logging
import os
import subprocess
import sys
from pathlib import Path

from sparkfcm.commands.cli import DONE, exit_status
from sparkfcm.commands.console.stopping import stoppable
from sparkfcm.install import prerequisites
from sparkfcm.install.steps import one_at_a_time, pip_install, run_quietly, step

ROOT = Path(__file__).resolve().parent.parent
PINS = ROOT / "constraints.txt"
VENV = ROOT / ".venv"
INSTALLED_PINS = VENV / "installed-pins.txt"


def bootstrap() -> int:
    pins, python = PINS.read_bytes(), str(VENV / "bin" / "python")
    with one_at_a_time(str(VENV)):
        if INSTALLED_PINS.exists() and INSTALLED_PINS.read_bytes() == pins:
            return DONE  # by the run that this one waited for
        prerequisites.require_java()
        prerequisites.require_compiler()
        os.environ["PIP_CONSTRAINT"] = PINS.as_uri()  # pip splits a plain path at its spaces
        if not (VENV / "bin" / "activate").exists():  # the last file that venv writes
            with step(f"Creating {VENV}"):
                run_quietly([sys.executable, "-m", "venv", str(VENV)])
        with step("Installing the pinned Python packages"):
            pip_install("--editable", f"{ROOT}[accurate,dev]", python=python)
        status = subprocess.call([python, "-m", "sparkfcm", "setup"])
        if status == DONE:
            INSTALLED_PINS.write_bytes(pins)
        return status


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    sys.exit(stoppable(lambda: exit_status(bootstrap)))
