"""`python -m sparkfcm JOB ARGS`."""

import sys

from sparkfcm.commands.cli import main

sys.exit(main())
