"""Signals and full disks, met by real processes through both launchers."""

import fcntl
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

JOBS_FOLDER = Path(__file__).parents[2] / "jobs"
LAUNCHERS = {
    "sparkfcm": [sys.executable, "-m", "sparkfcm"],
    "spark-submit": [sys.executable, "-m", "sparkfcm.commands.console.submit", JOBS_FOLDER],
}
GIVE_UP_SECONDS = 120
PROGRESS = r"^Reading \d+ file| so far$| left$"
ENVIRONMENT = {"SPARK_SUBMIT_OPTS": "-XX:TieredStopAtLevel=1", "PYTHONUNBUFFERED": ""}


@pytest.fixture(params=LAUNCHERS)
def launcher(request):
    return LAUNCHERS[request.param]


def wait_until(condition):
    deadline = time.monotonic() + GIVE_UP_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def runs(process, text):
    with suppress(psutil.Error):
        return text in " ".join(process.cmdline())
    return False


def ingest(folder, output):
    return ["ingest", folder / "in.conllu", "--format", "conllu", "--output", output]


def write_documents(folder, count):
    words = (os.urandom(200).hex() for _ in range(count))  # which do not compress
    text = "".join(f"# newdoc\n1\t{word}\tx\tX\t_\t_\t0\troot\t_\t_\n\n" for word in words)
    (folder / "in.conllu").write_text(text)


@contextmanager
def started(launcher, folder, moment):
    """Yield an `ingest` and its descendants, once the JVM starts or once a worker works."""
    write_documents(folder, 20_000)
    job = psutil.Popen(
        [*launcher, *ingest(folder, folder / "docs")],
        env=os.environ | ENVIRONMENT,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    family = []

    def is_there():
        assert job.poll() is None, job.stderr.read()
        family[:] = job.children(recursive=True)
        if moment == "start-up":
            return any(runs(child, "-Xmx4g") for child in family)
        return sum(runs(child, "-m sparkfcm.spark.daemon") for child in family) > 1

    try:
        wait_until(is_there)
        yield job, family
    finally:
        for process in filter(is_alive, [job, *family]):
            process.kill()


def assert_all_is_over(family, folder):
    wait_until(lambda: not any(map(is_alive, family)))
    assert not list(folder.glob("docs/batch=*")), "the job went on to its end"
    for lock in folder.glob("docs/*/lock"):
        with lock.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@pytest.mark.spark
def test_nothing_outlives_a_killed_launcher(launcher, tmp_path):
    with started(launcher, tmp_path, "mid-job") as (job, family):
        assert list(tmp_path.glob("docs/*/lock"))
        job.kill()
        assert_all_is_over(family, tmp_path)


@pytest.mark.spark
@pytest.mark.parametrize(
    ("moment", "send", "number", "line"),
    [
        ("start-up", os.killpg, signal.SIGINT, "interrupted"),
        ("start-up", os.kill, signal.SIGTERM, "terminated"),
        ("mid-job", os.kill, signal.SIGINT, "interrupted"),
        ("mid-job", os.killpg, signal.SIGTERM, "terminated"),
    ],
)
def test_a_signal_gives_one_line_and_its_status(launcher, tmp_path, moment, send, number, line):
    with started(launcher, tmp_path, moment) as (job, family):
        send(job.pid, number)
        _, stderr = job.communicate(timeout=GIVE_UP_SECONDS)
        assert (job.returncode, messages(stderr)) == (128 + number, [f"sparkfcm: {line}"])
        assert_all_is_over(family, tmp_path)


@pytest.mark.spark
def test_a_killed_jvm_gives_one_line(launcher, tmp_path):
    with started(launcher, tmp_path, "mid-job") as (job, _):
        job.children()[0].kill()
        _, stderr = job.communicate(timeout=GIVE_UP_SECONDS)
    assert (job.returncode, len(messages(stderr))) == (1, 1), stderr
    assert "JVM ended unexpectedly" in stderr


def messages(stderr):
    """All but the lines of progress."""
    return [line for line in stderr.splitlines() if not re.search(PROGRESS, line)]


def run_with_disk(folder, options, command, prepare="true", **variables):
    """Run `command` where `folder` is a file system of its own, mounted with `options`."""
    folder.mkdir(exist_ok=True)
    script = f'mount -t tmpfs -o {options} none "$0" && (cd "$0" && {prepare}) && exec "$@"'
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder]
    if sys.platform != "linux" or subprocess.run([*private, "true"]).returncode:
        pytest.skip("cannot mount a small file system")
    environment = os.environ | ENVIRONMENT | {name: str(value) for name, value in variables.items()}
    return subprocess.run(
        [*private, *command],
        env=environment,
        capture_output=True,
        text=True,
        timeout=GIVE_UP_SECONDS,
    )


@pytest.mark.spark
def test_a_full_output_disk_gives_one_line(launcher, tmp_path):
    write_documents(tmp_path, 500)
    disk = tmp_path / "disk"
    done = run_with_disk(disk, "size=64k", [*launcher, *ingest(tmp_path, disk / "docs")])
    message = "sparkfcm: error: No space left on device. Free some on the disk of the output."
    assert (done.returncode, messages(done.stderr)) == (1, [message]), done.stderr


@pytest.mark.spark
@pytest.mark.parametrize("options", ["size=4k", "size=4k,nr_inodes=2"], ids=["files", "folders"])
def test_a_full_scratch_disk_gives_one_line(launcher, tmp_path, options):
    write_documents(tmp_path, 500)
    disk, call = tmp_path / "disk", [*launcher, *ingest(tmp_path, tmp_path / "docs")]
    done = run_with_disk(disk, options, call, "echo > filler", SPARK_LOCAL_DIRS=disk)
    assert (done.returncode, len(messages(done.stderr))) == (1, 1), done.stderr
    assert "No space left" in done.stderr
    assert "SPARK_LOCAL_DIRS" in done.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_standard_output_gives_one_line(launcher):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [*launcher, "sql", "--help"],
            env=os.environ | ENVIRONMENT,
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
        )
    message = "sparkfcm: error: Cannot write to standard output: No space left on device.\n"
    assert (done.returncode, done.stderr) == (1, message)


@pytest.mark.spark
@pytest.mark.parametrize("options", ["ro", "size=4k"], ids=["read-only", "full"])
def test_a_job_works_whatever_the_home_can_hold(tmp_path, options):
    write_documents(tmp_path, 3)
    home, launcher = tmp_path / "home", LAUNCHERS["spark-submit" if options == "ro" else "sparkfcm"]
    places = {"HOME": home, "TMPDIR": tmp_path, "SPARKFCM_CACHE": "", "XDG_CACHE_HOME": ""}
    done = run_with_disk(home, options, [*launcher, *ingest(tmp_path, tmp_path / "docs")], **places)
    assert (done.returncode, messages(done.stderr)) == (0, [])
    assert list(tmp_path.glob("docs/batch=*"))


@pytest.mark.spark
def test_an_output_may_have_any_name_under_the_c_locale(launcher, tmp_path):
    write_documents(tmp_path, 3)
    call = [*launcher, *ingest(tmp_path, tmp_path / "dökümanlar")]
    subprocess.run(call, env=os.environ | ENVIRONMENT | {"LC_ALL": "C"}, check=True)
    assert list(tmp_path.glob("dökümanlar/batch=*/*.parquet"))
