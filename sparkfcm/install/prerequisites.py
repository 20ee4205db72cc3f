"""What the machine must already have. Each check names what is missing in one line."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

from sparkfcm.errors import SparkfcmError
from sparkfcm.spark.jvm import OLDEST_JAVA, find_java


def require_java() -> None:
    java = find_java()
    banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    match = re.search(r'version "(?:1\.)?(\d+)', banner)
    if match is None or int(match[1]) < OLDEST_JAVA:
        found = f"is Java {match[1]}" if match else "does not run"
        raise SparkfcmError(
            f"Spark needs Java {OLDEST_JAVA} or newer, and {java} {found}; "
            "point JAVA_HOME at a newer one"
        )


def require_compiler() -> None:
    compiler = os.environ.get("CXX") or "c++"
    needs = {
        f"a C++ compiler (`{compiler}`); install g++ or clang": shutil.which(compiler.split()[0]),
        "`make`; install it": shutil.which("make"),
        "Python's headers; install python3-dev or your system's equivalent": Path(
            sysconfig.get_path("include"), "Python.h"
        ).exists(),
    }
    for need, found in needs.items():
        if not found:
            raise SparkfcmError(f"building Horovod needs {need}")
