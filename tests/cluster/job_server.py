"""A driver that runs one job for each line of its input, so that tests can share its executors."""

import json
import sys

from sparkfcm.commands.cli import main
from sparkfcm.commands.console.entry import become_driver

if __name__ == "__main__":
    become_driver(__file__)
    for line in sys.stdin:
        print(f"exit status {main(json.loads(line))}", flush=True)
