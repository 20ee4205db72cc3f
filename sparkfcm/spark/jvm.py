"""How Spark's JVM is launched, be it by spark-submit or by PySpark. Imports no pyspark itself."""

import hashlib
import os
import shlex
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path

from sparkfcm.cache import filled_folder
from sparkfcm.errors import SparkfcmError

OLDEST_JAVA = 17
CONF = Path(__file__).with_name("conf")

# Spark always loads an incubating module, and Java has no flag to silence this.
_NOISE = b"WARNING: Using incubator modules"


def find_java() -> str:
    """Return the `java` that Spark will run."""
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(os.path.join(home, "bin", "java") if home else "java")
    if java is None:
        where = f"in JAVA_HOME ({home})" if home else "on PATH"
        raise SparkfcmError(
            f"Spark needs Java {OLDEST_JAVA} or newer, and there is no `java` {where}"
        )
    return java


def launch_environment(*, verbose: bool) -> dict[str, str]:
    """Return the variables to launch Spark with. Spark ranks each below its own options."""
    options = [
        f"-Dlog4j2.configurationFile={(CONF / 'log4j2.properties').as_uri()}",
        f"-Dsparkfcm.logLevel={'info' if verbose else 'fatal'}",
        # PySpark's own launch turns this bar on before our defaults are read.
        "-Dspark.ui.showConsoleProgress=false",
    ]
    if (archive := class_archive()).exists():
        # Java ignores an archive that does not fit, and need not say so.
        options += [f"-XX:SharedArchiveFile={archive}", "-Xlog:cds*=off"]
    defaults = {
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_DRIVER_MEMORY": "4g",
        "SPARK_HOME": _spark_home(),
    }
    variables = {name: os.environ.get(name, value) for name, value in defaults.items()}
    if sys.platform == "linux" and sys.getfilesystemencoding() == "utf-8":
        # Under the C locale, or one that is not installed, Java turns a non-ASCII name into "?".
        variables["LC_ALL"] = "C.UTF-8"
    return variables | {
        "SPARK_SUBMIT_OPTS": f"{shlex.join(options)} {os.environ.get('SPARK_SUBMIT_OPTS', '')}"
    }


def class_archive() -> Path:
    """Where `setup` keeps the classes of this Spark, parsed for this Java."""
    parts = Path(find_java()).resolve(), Path(_spark_home(), "jars")
    stamp = repr([(part, part.exists() and part.stat().st_mtime_ns) for part in parts])
    return filled_folder("java") / f"{hashlib.sha256(stamp.encode()).hexdigest()[:16]}.jsa"


def _spark_home() -> str:
    """Spark's own search for its home fails on a path with a space."""
    return os.environ.get("SPARK_HOME", str(distribution("pyspark").locate_file("pyspark")))


def relay_output(lines: Iterable[bytes]) -> None:
    """Copy what the JVM prints to standard error, until it ends."""
    for line in lines:
        if not line.startswith(_NOISE):
            with suppress(OSError):  # Were we to stop reading, the JVM would block.
                os.write(2, line)
