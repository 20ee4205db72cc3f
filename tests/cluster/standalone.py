"""A standalone master with two workers, each a JVM of its own with its own working folder."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from cluster.corpus import write_toy_jsonl, write_toy_vectors
from sparkfcm.cache import cache_folder
from sparkfcm.spark.jvm import launch_environment

CHECKOUT = Path(__file__).parents[2]
SPARK_HOME = Path(launch_environment(verbose=False)["SPARK_HOME"])
STORAGE = "viewfs://test/shared"

_SECONDS_TO_START = 150


class Host(NamedTuple):
    address: str = "127.0.0.1"
    prefix: tuple = ()  # starts a command there
    spark_home: Path = SPARK_HOME


class Outcome(NamedTuple):
    status: int
    output: str


class Cluster:
    """Each worker has two cores, and each application takes one of them."""

    def __init__(self, folder, hosts):
        self.folder, self.shared = folder, folder / "shared"
        self.driver_cache = folder / "driver" / "cache"
        self.driver_cache.mkdir(parents=True)
        self.shared.mkdir()
        (self.driver_cache / "kernels").symlink_to(cache_folder("kernels"))
        write_toy_jsonl(self.shared / "toy.jsonl")
        write_toy_vectors(folder / "driver" / "vectors.txt")  # in the driver's working folder
        self._hosts, self._running = hosts, ExitStack()
        # These JVMs start quickly, and since they end by a kill, keep their files in our folder.
        (temporary := folder / "tmp").mkdir()
        self._java_options = (
            "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC "
            f"-XX:-UsePerfData -Djava.io.tmpdir={temporary}"
        )

    def __enter__(self):
        with self._running:
            self._daemon(self._hosts[0], "master", "master.Master")
            [self.url] = self._await_in_masters_log(r"Starting Spark master at (\S+)", 1)
            self.workers = [
                self._worker(host, f"worker-{number}")
                for number, host in enumerate(self._hosts[1:], start=1)
            ]
            self._await_in_masters_log("Registering worker", len(self.workers))
            self._running = self._running.pop_all()
        return self

    def __exit__(self, *_):
        self._running.close()

    def submit(self, *call, options=(), on_line=None):
        """Run one job as `spark-submit.sh` does. `on_line` is given each line and the process."""
        with self._launch(CHECKOUT / "jobs", options, call) as driver:
            output = "".join(_lines(driver, on_line))
            return Outcome(driver.wait(), output)

    @contextmanager
    def application(self, options=()):
        """Yield a function like `submit`, whose jobs all run in one application."""
        jobs = self.folder / "driver" / "jobs"
        jobs.mkdir(exist_ok=True)
        shutil.copy(Path(__file__).with_name("job_server.py"), jobs / "doctor.py")

        def run(*call, on_line=None):
            print(json.dumps(list(map(str, call))), file=driver.stdin, flush=True)
            output = ""
            try:
                for line in _lines(driver, on_line):
                    if line.startswith("exit status "):
                        return Outcome(int(line.split()[-1]), output)
                    output += line
            except BaseException:  # After a hang, the next test must not wait for this job.
                kill_tree(driver)
                raise
            raise AssertionError(f"the driver ended:\n{output}")

        with self._launch(jobs, options, ["doctor"]) as driver:
            yield run

    def executors(self):
        """Those of the oldest application that still runs."""
        children = [child for worker in self.workers for child in worker.children()]
        found = {child: name for child in children if (name := _application_of(child))}
        return [executor for executor, name in found.items() if name == min(found.values())]

    def _launch(self, jobs, options, call):
        settings = {
            "spark.master": self.url,
            "spark.cores.max": 2,
            "spark.executor.cores": 1,
            "spark.ui.enabled": "false",
            "spark.driver.extraJavaOptions": self._java_options,
            "spark.executor.extraJavaOptions": self._java_options,
            "spark.hadoop.fs.viewfs.mounttable.test.link./shared": self.shared.as_uri(),
        }
        flags = [part for key, value in settings.items() for part in ("--conf", f"{key}={value}")]
        launcher = [sys.executable, "-P", "-m", "sparkfcm.commands.console.submit", jobs]
        own = self.driver_cache.parent
        return _process(
            self._hosts[0],
            [*launcher, *flags, *options, "--", *call],
            {"SPARKFCM_CACHE": self.driver_cache, "TMPDIR": own, "SPARK_LOCAL_DIRS": own},
            cwd=own,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def _worker(self, host, name):
        resources = ["--cores", 2, "--memory", "4g", "--work-dir", self.folder / name]
        return self._daemon(host, name, "worker.Worker", *resources, self.url)

    def _daemon(self, host, name, main, *arguments):
        home = self.folder / name
        home.mkdir()
        command = [host.spark_home / "bin" / "spark-class", f"org.apache.spark.deploy.{main}"]
        command += ["--host", host.address, "--port", 0, "--webui-port", 0, *arguments]
        variables = {
            "SPARK_HOME": host.spark_home,
            "SPARK_LOCAL_DIRS": home,
            "TMPDIR": home,
            "SPARK_DAEMON_JAVA_OPTS": f"{self._java_options} -Dspark.master.rest.enabled=false",
        }
        with (home / "log").open("w") as log:
            return self._running.enter_context(
                _process(host, command, variables, cwd=home, stdout=log)
            )

    def _await_in_masters_log(self, pattern, count):
        log, deadline = self.folder / "master" / "log", time.monotonic() + _SECONDS_TO_START
        while len(found := re.findall(pattern, log.read_text())) < count:
            assert time.monotonic() < deadline, f"the cluster did not start:\n{log.read_text()}"
            time.sleep(0.1)
        return found


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


@contextmanager
def _process(host, command, variables, **options):
    local = {"SPARK_LOCAL_IP": host.address, "SPARK_LOCAL_HOSTNAME": host.address}
    environment = os.environ | local | {name: str(value) for name, value in variables.items()}
    command = list(map(str, [*host.prefix, *command]))
    with psutil.Popen(
        command, env=environment, stderr=subprocess.STDOUT, text=True, **options
    ) as p:
        try:
            yield p
        finally:
            kill_tree(p)


def _lines(driver, on_line):
    for line in driver.stdout:
        if on_line:
            on_line(line, driver)
        yield line


def _application_of(process):
    """None if it is not an executor, or no longer runs."""
    with suppress(psutil.NoSuchProcess, ValueError):
        arguments = process.cmdline()
        return arguments[arguments.index("--app-id") + 1]
    return None
