"""Three hosts on one machine, on a network of their own that leads nowhere else."""

import os
import shlex
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from cluster.standalone import SPARK_HOME, Host


@contextmanager
def separate_hosts(spark_home, hidden):
    """Yield the driver's host and two workers'.

    The workers find Spark in the empty folder `spark_home`, and nothing in the `hidden` folders.
    """
    if os.geteuid() != 0 or not shutil.which("ip"):
        pytest.skip("network namespaces need root, and `ip` from iproute2")
    mounts = [["mount", "--bind", str(SPARK_HOME), str(spark_home)]]
    outermost = [path for path in hidden if not set(path.parents) & set(hidden)]
    mounts += [["mount", "-t", "tmpfs", "none", str(path)] for path in outermost]
    script = " && ".join([*map(shlex.join, mounts), 'exec "$@"'])
    own_mounts = ("unshare", "--mount", "--propagation", "private", "sh", "-c", script, "sh")

    with ExitStack() as stack:
        hub, *spokes = (_namespace(stack, number) for number in range(3))
        _ip(f"-n {hub} link add eth0 type bridge")
        for number, spoke in enumerate(spokes):
            _ip(f"-n {hub} link add port{number} type veth peer name eth0 netns {spoke}")
            _ip(f"-n {hub} link set port{number} master eth0 up")
        hosts = []
        for number, name in enumerate([hub, *spokes], start=1):
            host = Host(f"10.77.0.{number}", ("ip", "netns", "exec", name))
            _ip(f"-n {name} address add {host.address}/24 dev eth0")
            _ip(f"-n {name} link set eth0 up")
            if name != hub:
                host = host._replace(prefix=host.prefix + own_mounts, spark_home=spark_home)
            hosts.append(host)
        yield hosts


def _namespace(stack, number):
    name = f"sparkfcm-{os.getpid()}-{number}"
    made = subprocess.run(["ip", "netns", "add", name], capture_output=True, text=True)
    if made.returncode:
        pytest.skip(f"cannot create a network namespace: {made.stderr.strip()}")
    stack.callback(_ip, f"netns delete {name}")
    _ip(f"-n {name} link set lo up")
    return name


def _ip(arguments):
    subprocess.run(["ip", *arguments.split()], check=True)
