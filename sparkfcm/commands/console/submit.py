"""What `spark-submit.sh` does once `.venv` is ready: check the call, then run spark-submit.

usage: python -m sparkfcm.commands.console.submit JOBS_FOLDER [SPARK-SUBMIT OPTIONS --] JOB ARGS
"""

import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from sparkfcm.commands import cli
from sparkfcm.commands.console.entry import DriverLine
from sparkfcm.commands.console.stopping import STOPPED, stop_line, stoppable
from sparkfcm.spark import jvm
from sparkfcm.spark.outages import lost_jvm

_NO_SCRATCH_FOLDER = 53  # the status of Spark's own DISK_STORE_FAILED_TO_CREATE_DIR


def submit(jobs_folder: Path, argv: list[str]) -> int:
    """Run a job through spark-submit. Help, a wrong call and `setup` start no JVM."""
    spark_options, call = split_call(argv)
    args = cli.parse(call)
    if not getattr(args.job_module, "needs_spark", lambda _: True)(args):
        return cli.main(call)
    if "cluster" not in spark_options:  # or else spark.pyspark.python would name the driver's too
        spark_options = ["--conf", f"spark.pyspark.driver.python={sys.executable}", *spark_options]
    environment = os.environ | jvm.launch_environment(verbose=args.verbose)
    launcher = Path(environment["SPARK_HOME"], "bin", "spark-submit")
    command = [str(launcher), *spark_options, str(jobs_folder / f"{args.job}.py"), *call[1:]]
    status = _supervise(command, environment)
    if status in STOPPED:  # The signal went to the JVM or the driver, and not to us.
        sys.stderr.write(stop_line(status))
    return status


def _supervise(command: list[str], environment: dict[str, str]) -> int:
    """Run spark-submit to its end, which comes early if we are told to stop."""
    with closing(DriverLine()) as driver:
        java = subprocess.Popen(
            command,
            env=environment | driver.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            # Ctrl-C reaches the whole group, and the driver needs the JVM to tidy up.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN),
        )
        try:
            jvm.relay_output(java.stdout or [])
        except KeyboardInterrupt:
            if not driver.ask_to_stop():
                java.terminate()
            java.communicate()
            raise
        status = java.wait()
        if status >= 0 and status != _NO_SCRATCH_FOLDER:
            return status
        if driver.wait():  # It has said that it lost the JVM.
            return cli.FAILED
        raise lost_jvm()


def split_call(argv: list[str]) -> tuple[list[str], list[str]]:
    """Separate spark-submit's options from the job's call, which may hold a `--` of its own."""
    if "--" in argv and argv[0].startswith("-"):
        end = argv.index("--")
        return argv[:end], argv[end + 1 :]
    return [], argv


if __name__ == "__main__":
    sys.exit(stoppable(lambda: cli.exit_status(lambda: submit(Path(sys.argv[1]), sys.argv[2:]))))
