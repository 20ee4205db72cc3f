"""Check the driver and every executor, and name the fix for whatever is wrong.

It checks versions, the package, Horovod's native library, the task slots and an allreduce.

examples:
  sparkfcm doctor
  ./spark-submit.sh --master spark://master:7077 -- doctor
"""

import argparse

from sparkfcm.commands.console.rows import print_table
from sparkfcm.errors import SparkfcmError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """This job has only the shared options."""


def run(args: argparse.Namespace) -> None:
    from sparkfcm.install.prerequisites import require_java
    from sparkfcm.spark.health.doctor import check_everything
    from sparkfcm.spark.session import get_session

    require_java()
    findings = check_everything(get_session())
    rows = [[f.place, f.check, "FAILED" if f.fix else "ok", f.found] for f in findings]
    print_table(["where", "check", "result", "found"], rows)
    failed: dict[str, dict[str, None]] = {}
    for finding in findings:
        if finding.fix:
            failed.setdefault(finding.fix, {})[finding.check] = None
    if failed:
        fixes = "".join(f"\n  {', '.join(checks)}: {fix}" for fix, checks in failed.items())
        raise SparkfcmError(f"some checks failed. To mend them:{fixes}")
