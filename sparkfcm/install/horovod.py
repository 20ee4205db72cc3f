"""CPU torch, and Horovod built against it. The wheel is built once a user, Python and torch."""

import logging
import os
import shutil
import sys
import sysconfig
import tempfile
from importlib.metadata import version
from pathlib import Path

from sparkfcm.cache import cache_folder
from sparkfcm.errors import SparkfcmError
from sparkfcm.install.prerequisites import require_compiler
from sparkfcm.install.steps import pip_install, run_quietly
from sparkfcm.installed import HOROVOD_BUILD, has_horovod, torch_version

logger = logging.getLogger(__name__)

TORCH = "torch==2.13.0"
TORCH_CPU_INDEX = "https://download.pytorch.org/whl/cpu"

_HOROVOD_NEEDS = ["cffi", "cloudpickle", "packaging", "psutil", "pyyaml"]
_MOST_COMPILERS = 4  # each takes up to 2 GB


def install_torch() -> None:
    """On Linux the plain release is a CUDA build of several gigabytes, so ask for `+cpu`."""
    if sys.platform != "linux":
        pip_install(TORCH)
        return
    try:
        pip_install(f"{TORCH}+cpu")
    except SparkfcmError:
        pip_install(f"{TORCH}+cpu", "--extra-index-url", TORCH_CPU_INDEX)


def has_our_horovod() -> bool:
    return has_horovod() and version("horovod") == HOROVOD_BUILD


def install_horovod() -> None:
    pip_install(*_HOROVOD_NEEDS)
    folder = cache_folder(
        f"horovod/{HOROVOD_BUILD}/torch-{torch_version()}-{sysconfig.get_config_var('SOABI')}"
    )
    wheel = next(folder.glob("*.whl"), None) or _build_wheel(folder)
    pip_install("--no-deps", "--force-reinstall", str(wheel))
    run_quietly([sys.executable, "-c", "import horovod.torch as hvd; assert hvd.gloo_built()"])


def _build_wheel(folder: Path) -> Path:
    require_compiler()
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
    pip_install("setuptools", "wheel", *([] if shutil.which("cmake", path=path) else ["cmake"]))
    jobs = min(os.cpu_count() or 1, _MOST_COMPILERS)
    logger.info("  compiling it takes a few minutes, once")
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        run_quietly(
            ["sh", str(Path(__file__).with_name("build-horovod.sh")), HOROVOD_BUILD, staging],
            {"PATH": path, "PYTHON": sys.executable, "MAKEFLAGS": f"-j{jobs}"},
        )
        [wheel] = Path(staging).glob("*.whl")
        return wheel.rename(folder / wheel.name)
