"""What `spark-submit.sh` does once `.venv` is ready: check the call, then run spark-submit.

usage: python -m sparkfcm.commands.console.submit JOBS_FOLDER [SPARK-SUBMIT OPTIONS --] JOB ARGS
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

from sparkfcm.commands import cli
from sparkfcm.commands.console.entry import lend_streams
from sparkfcm.spark import jvm


def submit(jobs_folder: Path, argv: list[str]) -> int:
    """Run a job through spark-submit. Help, a wrong call and `setup` start no JVM."""
    spark_options, call = split_call(argv)
    args = cli.parse(call)
    if not getattr(args.job_module, "needs_spark", lambda _: True)(args):
        return cli.main(call)
    if "cluster" not in spark_options:  # or else spark.pyspark.python would name the driver's too
        spark_options = ["--conf", f"spark.pyspark.driver.python={sys.executable}", *spark_options]
    with lend_streams() as streams:
        environment = {
            **os.environ,
            **jvm.launch_environment(verbose=args.verbose),
            **streams,
        }
        launcher = Path(environment["SPARK_HOME"], "bin", "spark-submit")
        driver = subprocess.Popen(
            [launcher, *spark_options, jobs_folder / f"{args.job}.py", *call[1:]],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda number, _: driver.send_signal(number))
        jvm.relay_output(driver.stdout or [])
        status = driver.wait()
    return status if status >= 0 else 128 - status


def split_call(argv: list[str]) -> tuple[list[str], list[str]]:
    """Separate spark-submit's options from the job's call, which may hold a `--` of its own."""
    if "--" in argv and argv[0].startswith("-"):
        end = argv.index("--")
        return argv[:end], argv[end + 1 :]
    return [], argv


if __name__ == "__main__":
    sys.exit(cli.exit_status(lambda: submit(Path(sys.argv[1]), sys.argv[2:])))
